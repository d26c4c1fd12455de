"""Nearest neighbours on a narrow table, without the checks that are half of a small fit."""

import numpy as np
from sklearn.neighbors import KDTree

from outsample.core.arrays import Array, Floats
from outsample.models.outputs import Output

MOST_COLUMNS = 15  # past this, scikit-learn searches by brute force
LEAF_SIZE = 30


def uses_a_tree(k: int, X: Floats) -> bool:
    """Whether scikit-learn's estimator would, with its default parameters."""
    return 0 < X.shape[1] <= MOST_COLUMNS and k < len(X) // 2


def by_tree(k: int, X: Floats, y: Array, asked: Floats, classes: int) -> Output:
    """It is the estimator's very tree, so equally near rows are taken in the same order."""
    nearest = y[KDTree(X, LEAF_SIZE, metric="euclidean").query(asked, k, return_distance=False)]
    if not classes:
        return Output(nearest.mean(axis=1))
    return Output.of_proba((nearest[:, :, None] == np.arange(classes)).sum(axis=1) / k)
