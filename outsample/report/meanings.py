"""What each metric means, in a line for a reader who has not met it."""

from outsample.metrics.catalog import declared_metric, family_of
from outsample.results.metadata import DataSummary

# Each continues "NAME is ...". {positive} stands for the class that counts, and {target} likewise.
MEANINGS = {
    "accuracy": "the share of rows that get the right class",
    "expected_accuracy": "the mean probability that is given to the right class",
    "sampled_accuracy": "the share of rows that are right if a class is drawn by its probability",
    "balanced_accuracy": "the share that is right within each class, averaged over the classes",
    "precision": "the share of rows predicted as {positive} that really are",
    "recall": "the share of rows of {positive} that are found",
    "specificity": "the share of rows outside {positive} that are not taken for it",
    "npv": "the share of rows predicted as outside {positive} that really are",
    "f1": "a balance of how many rows of {positive} are found, and how many alarms are true",
    "mcc": "the correlation of predicted and actual classes: 0 is guessing, 1 is perfect",
    "kappa": "the agreement with the actual classes beyond chance: 0 is guessing, 1 is perfect",
    "roc_auc": (
        "the chance that a row of {positive} is ranked above a row of another class: 0.5 is "
        "guessing, 1 is perfect"
    ),
    "average_precision": (
        "the share of true alarms, averaged over thresholds: guessing gets the share of "
        "{positive}, 1 is perfect"
    ),
    "log_loss": "the error of the probabilities, hard on confident mistakes: 0 is perfect",
    "brier": "the mean squared error of the probabilities: 0 is perfect",
    "calibration_slope": "1 if probabilities are as bold as they should be, and less if too bold",
    "calibration_intercept": "0 if probabilities are right on average, and negative if too high",
    "observed_over_expected": "the actual total over the predicted one: 1 is right on average",
    "cost": "the mean cost of a row, at the prices in its name",
    "precision_at": "the share of {positive} among the top {option:.4g}% of rows",
    "lift_at": "how many times as common {positive} is in the top {option:.4g}% as in all rows",
    "net_benefit": (
        "the true alarms for each row, less the false ones at the price that acting from a risk of "
        "{option:.4g}% implies: 0 is doing nothing"
    ),
    "rmsle": "the typical error in log(1 + {target}): 0.1 is about a tenth",
    "poisson_deviance": "the error for counts, which allows more for a larger one: 0 is perfect",
    "pinball": "the error of a prediction that {option:.4g}% of the actual values should lie below",
    "rmse": "the typical error in units of {target}, with large errors counting extra",
    "mse": "the mean of the squared errors",
    "mae": "the average error, in units of {target}",
    "mape": "the average error as a share of the actual value",
    "r2": "the share of the variation in {target} that is predicted: 0 is none, 1 is perfect",
    "skill": "the share of the baseline's average error that is avoided: 0 is none, 1 is perfect",
}
_SCORER = "a scorer's value, for which higher is better"


def meaning(metric: str, data: DataSummary) -> str:
    """A sentence. A name that is not listed was a scorer's."""
    positive = "a class" if data.positive is None else f'class "{data.positive}"'
    family = family_of(metric)
    option = 100 * float(metric.rpartition("_")[2]) if family not in (metric, "cost") else None
    text = MEANINGS.get(family, _SCORER) if declared_metric(metric) else _SCORER
    text = text.format(positive=positive, target=data.target, option=option)
    return f"{metric} is {text}."
