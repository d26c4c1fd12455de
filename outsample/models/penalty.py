"""The penalty of a logistic regression, under either of scikit-learn's names for it."""

from math import inf
from typing import Any


def logistic_penalty(estimator: Any) -> float:
    """Its strength. scikit-learn 1.10 calls it alpha, and still takes its inverse, C."""
    inverse = getattr(estimator, "C", "deprecated")
    if isinstance(inverse, str):
        return float(estimator.alpha)
    return float(1 / inverse) if inverse else inf
