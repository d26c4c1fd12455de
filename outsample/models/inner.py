"""Splitting that an estimator does by itself.

Random inner splits would put copies of a bootstrap row, or rows of one group, on both sides, and
would train on the future. Inner folds are replaced by ones that do not, and early stopping, which
takes no splits, is switched off.
"""

from typing import Any

from outsample.models.outputs import sklearn_name

# These hand every training row on, in order, so folds of those rows fit their parts too.
_PASS_ROWS_ON = {
    "ColumnTransformer",
    "FeatureUnion",
    "Pipeline",
    "TransformedTargetRegressor",
    "VotingClassifier",
    "VotingRegressor",
}
# These want every row held out once, which folds in time order cannot do.
_NEED_PARTITION = {"StackingClassifier", "StackingRegressor", "TargetEncoder"}
# The values that switch early stopping off.
OFF = {"early_stopping": False, "n_iter_no_change": None}


def own_splitting(estimator: Any, rows: int, ordered: bool) -> list[str]:
    """The names of its parameters, at any depth, that split rows or ask for that."""
    params = {"": estimator, **estimator.get_params()}
    names = []
    for name, value in params.items():
        *path, own_name = name.split("__")
        *outer, owner = (params.get("__".join(path[:depth])) for depth in range(len(path) + 1))
        kind = sklearn_name(owner) or ""
        if own_name == "early_stopping":
            splits = value is True or (value == "auto" and rows > 10_000)
        elif own_name == "n_iter_no_change":
            splits = value is not None and kind.startswith("GradientBoosting")
        else:
            splits = (
                own_name == "cv"
                and (isinstance(value, int | None) or hasattr(value, "get_n_splits"))
                and all(sklearn_name(each) in _PASS_ROWS_ON for each in outer)
                and not (ordered and _keeps_its_folds_in_time(owner, value))
            )
        names += [name] * splits
    return names


def _keeps_its_folds_in_time(owner: Any, cv: Any) -> bool:
    return (
        sklearn_name(cv) == "TimeSeriesSplit"
        or sklearn_name(owner) in _NEED_PARTITION
        or getattr(owner, "ensemble", None) is False
    )
