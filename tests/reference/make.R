# Writes the resamples and R's estimates that tests/test_reference.py compares with. Only a change
# to this script needs R:
#
#   apt-get install --no-install-recommends r-base-core r-cran-boot r-cran-caret r-cran-ipred
#   cd tests/reference && Rscript make.R
#
# The files here were written by R 4.2.2, boot 1.3-28, caret 6.0-93, ipred 0.9-13 and MASS 7.3-58.
suppressMessages({library(boot); library(caret); library(ipred); library(MASS)})
set.seed(1974)

expected <- NULL
record <- function(case, method, metric, rule, value, source) {
  row <- data.frame(case, method, metric, rule, value = signif(unname(unlist(value)), 12), source)
  expected <<- rbind(expected, row)
}

# One line for each split, with its training rows counted from 0.
saved <- function(splits, file) {
  writeLines(sapply(splits, function(rows) paste(sort(rows) - 1, collapse = " ")), file)
  setNames(splits, sprintf("split%03d", seq_along(splits)))
}
folds <- saved(createMultiFolds(factor(mtcars$am), k = 4, times = 3), "mtcars-folds.txt")
rounds <- saved(createResample(mtcars$mpg, 100), "mtcars-bootstrap.txt")
iris_rounds <- saved(replicate(40, sample(150, replace = TRUE), FALSE), "iris-bootstrap.txt")

# Least squares on mtcars.
linear <- mpg ~ wt + hp
by_caret <- function(...) {
  train(linear, mtcars, method = "lm", trControl = trainControl(..., savePredictions = TRUE))
}
errors <- c("rmse", "mae")
pooled <- function(held_out) postResample(held_out$pred, held_out$obs)[c("RMSE", "MAE")]

record("linear", "loo", "mse", "pooled", cv.glm(mtcars, glm(linear, data = mtcars))$delta[1],
       "boot::cv.glm")
record("linear", "loo", errors, "pooled", pooled(by_caret("LOOCV")$pred), "caret LOOCV")
record("linear", "folds", errors, "mean", by_caret("cv", index = folds)$results[c("RMSE", "MAE")],
       "caret cv")
record("linear", "bootstrap", errors, "oob",
       by_caret("boot", index = rounds)$results[c("RMSE", "MAE")], "caret boot")
record("linear", "bootstrap", errors, "optimism",
       by_caret("optimism_boot", index = rounds)$results[c("RMSE", "MAE")], "caret optimism_boot")
by_ipred <- function(formula, data, splits, estimator, ...) {
  control <- control.errorest(list.tindx = splits)
  errorest(formula, data, estimator = estimator, est.para = control, ...)$error
}
record("linear", "bootstrap", "rmse", "loo_boot",
       by_ipred(linear, mtcars, rounds, "boot", model = lm), "ipred boot")

# The groups are the numbers of carburettors, and the order of the rows stands in for time.
# caret warns that a group of one car has no R squared, which is not used here.
other_groups <- lapply(split(1:32, mtcars$carb), function(rows) setdiff(1:32, rows))
record("grouped", "loo", errors, "pooled", pooled(by_caret("cv", index = other_groups)$pred),
       "caret cv")
slices <- by_caret("timeslice", initialWindow = 16, horizon = 4, skip = 3, fixedWindow = FALSE)
record("timed", "rolling", errors, "mean", slices$results[c("RMSE", "MAE")], "caret timeslice")

# Logistic regression on mtcars.
costs <- list(
  accuracy = function(y, p) mean((p > 0.5) == y),
  expected_accuracy = function(y, p) mean(ifelse(y == 1, p, 1 - p)),
  brier = function(y, p) mean((y - p)^2),
  log_loss = function(y, p) -mean(log(ifelse(y == 1, p, 1 - p)))
)
fit <- glm(am ~ mpg + cyl + disp, binomial, mtcars)
record("logistic", "loo", names(costs), "pooled",
       lapply(costs, function(cost) cv.glm(mtcars, fit, cost)$delta[1]), "boot::cv.glm")

# With one feature no training set is separable, so every fit has one right answer.
on_all_rows <- sapply(rounds, function(rows) {
  fit <- glm(am ~ mpg, binomial, mtcars[rows, ], control = list(epsilon = 1e-12))
  stopifnot(fit$converged, fit$deviance > 1)
  sapply(costs, function(cost) cost(mtcars$am, predict(fit, mtcars, type = "response")))
})
record("one feature", "bootstrap", names(costs), "simple", rowMeans(on_all_rows), "glm")
cars <- transform(mtcars, am = factor(am, labels = c("automatic", "manual")))
control <- trainControl("cv", index = folds, classProbs = TRUE, summaryFunction = function(...) {
  c(defaultSummary(...), twoClassSummary(...))
})
scores <- train(am ~ mpg, cars, method = "glm", trControl = control)$results
record("one feature", "folds", c("accuracy", "kappa", "roc_auc"), "mean",
       scores[c("Accuracy", "Kappa", "ROC")], "caret cv")

# The .632 rules. The nearest neighbour never errs on its training rows, which sets .632+ far apart.
rules_632 <- function(case, formula, data, splits, model, predict, ...) {
  error <- function(estimator) {
    by_ipred(formula, data, splits, estimator, model = model, predict = predict, ...)
  }
  left_out <- error("boot")
  apparent <- mean(predict(model(formula, data, ...), data) != data[[all.vars(formula)[1]]])
  record(case, "bootstrap", "accuracy", c("loo_boot", "b632", "b632plus"),
         1 - c(left_out, 0.368 * apparent + 0.632 * left_out, error("632plus")),
         c("ipred boot", "ipred boot and Efron's weights", "ipred 632plus"))
}
# scikit-learn's LDA divides the covariance by n, as "mle" does.
rules_632("lda", Species ~ Sepal.Length + Sepal.Width, iris, iris_rounds, lda,
          function(fit, newdata) predict(fit, newdata)$class, method = "mle")
rules_632("nearest", am ~ qsec + drat, cars, rounds, ipredknn,
          function(fit, newdata) predict(fit, newdata, type = "class"), k = 1)

write.csv(expected, "expected.csv", row.names = FALSE, quote = FALSE)
