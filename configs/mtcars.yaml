# Five ways to estimate one model's accuracy on 32 cars.
# mtcars.csv is from Motor Trend (1974), through Henderson and Velleman (1981) and R.
name: mtcars
data:
  path: mtcars.csv
  target: am
  features: [mpg, cyl, disp]
models:
  glm: {kind: logistic, params: {C: .inf}}  # no penalty, as in R's glm
methods:
  10-fold: {kind: kfold, folds: 10}
  holdout: {kind: holdout}
  subsample: {kind: subsample}
  loo: {kind: loo}
  bootstrap: {kind: bootstrap, repeats: 500}
# expected_accuracy is the mean probability given to the true class. sampled_accuracy draws each
# prediction from those probabilities, once.
metrics: [accuracy, expected_accuracy, sampled_accuracy]
