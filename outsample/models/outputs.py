"""Reading a fitted estimator: labels, probabilities and scores from as few calls as possible."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit
from sklearn.pipeline import Pipeline

from outsample.core.arrays import Array, Features, Floats, Ints

# scikit-learn's classifiers whose probability, for two classes, is the sigmoid of their score,
_SIGMOID = {"LogisticRegression", "LinearDiscriminantAnalysis", "HistGradientBoostingClassifier"}
# those whose probabilities are shares of votes,
_VOTING = {
    "DecisionTreeClassifier",
    "ExtraTreesClassifier",
    "KNeighborsClassifier",
    "RandomForestClassifier",
}
# and all those that predict their most probable class.
_MOST_PROBABLE = _SIGMOID | _VOTING | {"GaussianNB"}
# Estimators that hardly change when a few training rows do.
_STABLE = {
    "DummyClassifier",
    "DummyRegressor",
    "GaussianNB",
    "LinearDiscriminantAnalysis",
    "LinearRegression",
    "LogisticRegression",
    "Ridge",
}


class Output(NamedTuple):
    value: Array
    proba: Floats | None = None
    score: Floats | None = None

    @classmethod
    def of_proba(cls, proba: Floats) -> "Output":
        return cls(proba.argmax(axis=1), proba)

    @classmethod
    def of_log_odds(cls, score: Floats) -> "Output":
        proba = np.empty((len(score), 2))
        proba[:, 1] = expit(score)
        proba[:, 0] = 1 - proba[:, 1]
        return cls((score > 0).astype(np.intp), proba, score)


def sklearn_name(estimator: Any) -> str | None:
    """The class's name if it is scikit-learn's own. A subclass may behave in any way."""
    kind = type(estimator)
    return kind.__name__ if kind.__module__.startswith("sklearn.") else None


def is_stable(estimator: Any) -> bool:
    return sklearn_name(estimator) in _STABLE


def counts_votes(estimator: Any) -> bool:
    """Whether it can give the true class a probability of exactly 0."""
    if isinstance(estimator, Pipeline):
        return counts_votes(estimator[-1])
    return sklearn_name(estimator) in _VOTING


def unchecked(estimator: Any, X: Features) -> tuple[Features, dict[str, bool]]:
    """X and options with which a tree skips its input checks: half its time on a small table."""
    if (
        sklearn_name(estimator) in ("DecisionTreeClassifier", "DecisionTreeRegressor")
        and estimator.criterion != "poisson"
        and isinstance(X, np.ndarray)
        and X.dtype == float
        and np.abs(X).max(initial=0) < np.finfo(np.float32).max
    ):
        return X.astype(np.float32), {"check_input": False}
    return X, {}


def read(estimator: Any, X: Features, seen: Ints, classes: int, proba: bool, score: bool) -> Output:
    """Predict. `seen` holds the training set's classes; probabilities cover all `classes`."""
    while type(estimator) is Pipeline:
        for _, step in estimator.steps[:-1]:
            X = X if step in (None, "passthrough") else step.transform(X)
        estimator = estimator.steps[-1][1]
    rows = X.shape[0] if hasattr(X, "shape") else len(X)
    X, options = unchecked(estimator, X)
    if not classes:
        return Output(np.asarray(estimator.predict(X, **options), dtype=float).reshape(rows))
    name = sklearn_name(estimator)
    if name in _SIGMOID and len(seen) == classes == 2:
        return Output.of_log_odds(estimator.decision_function(X))
    aligned = None
    if proba or name in _MOST_PROBABLE:
        aligned = np.zeros((rows, classes))
        aligned[:, seen] = 1 if len(seen) == 1 else estimator.predict_proba(X, **options)
    if aligned is not None and name in _MOST_PROBABLE:
        value = aligned.argmax(axis=1)
    else:
        value = np.asarray(estimator.predict(X)).reshape(rows)
        if not np.isin(value, np.arange(classes)).all():
            raise ValueError("the model predicted something that is not a class")
    decision = np.asarray(estimator.decision_function(X), float).reshape(rows) if score else None
    return Output(value.astype(np.intp), aligned, decision)


def at_threshold(proba: Floats, positive: int, threshold: float) -> Ints:
    """The positive class from the threshold upwards, as in `FixedThresholdClassifier`."""
    return np.where(proba[:, positive] >= threshold, positive, 1 - positive)
