"""Reading a fitted estimator: labels, probabilities and scores from as few calls as possible."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit
from sklearn.pipeline import Pipeline

from outsample.core.arrays import Array, Features, Floats, Ints
from outsample.models.traits import traits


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


def unchecked(estimator: Any, X: Features) -> tuple[Features, dict[str, Any]]:
    """X and options with which a tree skips its input checks: half its time on a small table."""
    if (
        traits(estimator).skips_checks
        and estimator.criterion != "poisson"
        and isinstance(X, np.ndarray)
        and X.dtype == float
        and np.abs(X).max(initial=0) < np.finfo(np.float32).max
    ):
        return X.astype(np.float32), {"check_input": False}
    return X, {}


def read(
    estimator: Any,
    X: Features,
    seen: Ints,
    classes: int,
    proba: bool,
    score: bool,
    given: Array | None = None,
) -> Output:
    """Predict, in terms of all the table's `classes`.

    `seen` holds the training set's classes in the estimator's order, and `given` the label or
    code that stands for each of the table's classes: by default, the class's own number.
    """
    while type(estimator) is Pipeline:
        for _, step in estimator.steps[:-1]:
            X = X if step in (None, "passthrough") else step.transform(X)
        estimator = estimator.steps[-1][1]
    rows = X.shape[0] if hasattr(X, "shape") else len(X)
    X, options = unchecked(estimator, X)
    if not classes:
        return Output(np.asarray(estimator.predict(X, **options), dtype=float).reshape(rows))
    known = traits(estimator)
    if known.sigmoid and len(seen) == classes == 2 and seen[0] == 0:
        return Output.of_log_odds(estimator.decision_function(X))
    aligned = None
    if proba or known.most_probable:
        own = np.ones((rows, 1)) if len(seen) == 1 else estimator.predict_proba(X, **options)
        aligned = np.zeros((rows, classes))
        aligned[:, seen] = own
    if known.most_probable:
        value = seen[np.asarray(own).argmax(axis=1)]
    else:
        predicted = np.asarray(estimator.predict(X)).reshape(rows)
        value = classes_of(predicted, np.arange(classes) if given is None else given)
    decision = None
    if score:
        decision = in_class_order(np.asarray(estimator.decision_function(X), float), seen).reshape(
            rows
        )
    return Output(value, aligned, decision)


def classes_of(predicted: Array, given: Array) -> Ints:
    """From the labels or codes that an estimator uses to the table's classes."""
    matches = predicted[:, None] == given
    if not matches.any(axis=1).all():
        raise ValueError("the model predicted something that is not a class")
    return np.asarray(matches.argmax(axis=1))


def in_class_order(decision: Floats, seen: Ints) -> Floats:
    """Decision values as if the estimator had the classes in the table's order."""
    if (np.diff(seen) > 0).all():
        return decision
    return -decision if len(seen) == 2 else decision[:, np.argsort(seen)]


def at_threshold(proba: Floats, positive: int, threshold: float | Floats) -> Ints:
    """The positive class from the threshold upwards, as in `FixedThresholdClassifier`."""
    return np.where(proba[:, positive] >= threshold, positive, 1 - positive)


def from_log(value: Floats) -> Floats:
    """The reverse of log1p. It stays small enough to be squared."""
    return np.expm1(np.minimum(value, 300))
