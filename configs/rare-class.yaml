# A rare class: 10 malignant rows among 200, taken from the Wisconsin diagnostic breast cancer table
# that scikit-learn ships (Wolberg, Street and Mangasarian; UCI, CC BY 4.0).
#
# With this seed, as with about one in ten, the unstratified hold-out tests no more than one of
# them, so its recall can only be 0 or 1. Sub-sampling averages 30 hold-outs, and the stratified
# k-fold tests every malignant row, one in each fold.
data:
  path: rare-class.csv
  target: diagnosis
models: [logistic]
methods:
  stratified-kfold: {kind: kfold}
  subsample: {kind: subsample, stratify: false}
  holdout: {kind: holdout, stratify: false}
metrics: [recall, balanced_accuracy, accuracy]
seed: 5
