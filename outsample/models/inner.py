"""Splitting that an estimator does by itself.

Random inner splits would put copies of a bootstrap row, or rows of one group, on both sides, and
would train on the future. Inner folds are replaced by ones that do not, and early stopping, which
takes no splits, is switched off.
"""

from typing import Any

from sklearn.pipeline import Pipeline

from outsample.models.outputs import sklearn_name

# These want every row held out once, which folds in time order cannot do.
_NEED_PARTITION = {"StackingClassifier", "StackingRegressor", "TargetEncoder"}


def own_splitting(estimator: Any, rows: int, ordered: bool, prefix: str = "") -> list[str]:
    """The names of its `cv` and `early_stopping` parameters that are at work.

    A `cv` counts only where the estimator gets exactly the training rows.
    """
    if isinstance(estimator, Pipeline):
        return [
            name
            for label, step in estimator.steps
            if hasattr(step, "get_params")
            for name in own_splitting(step, rows, ordered, f"{prefix}{label}__")
        ]
    params = estimator.get_params()
    names = [
        name
        for name, value in params.items()
        if name.rpartition("__")[2] == "early_stopping"
        and (value is True or (value == "auto" and rows > 10_000))
    ]
    if isinstance(params.get("cv", ""), int | None) and not (
        ordered and sklearn_name(estimator) in _NEED_PARTITION
    ):
        names.append("cv")
    return [prefix + name for name in names]
