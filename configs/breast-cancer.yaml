# Does any model really beat another? The best one is then scored once, on rows set aside first.
data:
  path: sklearn:breast_cancer
  target: target
  positive: malignant
  test: 0.2
models:
  baseline: baseline
  logistic: {kind: logistic, tune: {C: [0.01, 0.1, 1, 10]}}
  knn: knn
  tree: tree
metrics: [roc_auc, accuracy, recall]
