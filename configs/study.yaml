# For `outsample study`: which method comes closest to the truth from 100 rows of this table?
data:
  path: sklearn:breast_cancer
  target: target
models: [logistic, naive_bayes]
study: {sample_size: 100, repeats: 50}
