"""What each metric means, in a line for a reader who has not met it."""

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
    text = MEANINGS.get(metric, _SCORER).format(positive=positive, target=data.target)
    return f"{metric} is {text}."
