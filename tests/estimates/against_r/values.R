# Writes rows.csv, and R's answers on them to values.csv. Run it in this folder; it needs pROC.
suppressMessages(library(pROC))
set.seed(1)
n <- 240
z <- rnorm(n)
y <- rbinom(n, 1, plogis(1.3 * z - 0.7))
# The second model's probabilities are coarse, so that they tie.
rows <- data.frame(
  y = y,
  fine = round(plogis(1.8 * z + 0.6 * rnorm(n)), 6),
  coarse = round(0.1 + 0.8 * plogis(z + rnorm(n)), 1)
)
write.csv(rows, "rows.csv", row.names = FALSE, quote = FALSE)

curve <- function(p) roc(y, p, direction = "<", quiet = TRUE)
values <- NULL
add <- function(model, metric, value, low, high, p = NA) {
  values <<- rbind(values, data.frame(model, metric, value, low, high, p))
}
for (model in c("fine", "coarse")) {
  area <- ci.auc(curve(rows[[model]]), method = "delong")
  add(model, "roc_auc", area[2], area[1], area[3])
  x <- qlogis(rows[[model]])
  exact <- glm.control(epsilon = 1e-14)
  fit <- glm(y ~ x, binomial, control = exact)
  add(model, "calibration_slope", coef(fit)[2], confint.default(fit)[2, 1], confint.default(fit)[2, 2])
  fit <- glm(y ~ 1, binomial, offset = x, control = exact)
  add(model, "calibration_intercept", coef(fit), confint.default(fit)[1], confint.default(fit)[2])
}
test <- roc.test(curve(rows$fine), curve(rows$coarse), method = "delong", paired = TRUE)
add("difference", "roc_auc", -diff(test$estimate), test$conf.int[1], test$conf.int[2], test$p.value)
write.csv(values, "values.csv", row.names = FALSE, quote = FALSE)
