# A regression. train_scores shows how far the tree overfits.
data:
  path: sklearn:diabetes
  target: target
models:
  baseline: baseline
  ridge: {kind: ridge, tune: {alpha: [0.1, 1, 10, 100]}}
  tree: {kind: tree, params: {min_samples_leaf: 5}}
metrics: [rmse, mae, r2]
train_scores: true
