"""Nearest neighbours, from one product that gives every split's distances in its own scale."""

from typing import Any

import numpy as np

from outsample.core.arrays import Floats
from outsample.models.outputs import Output
from outsample.models.shortcuts.sufficient import Solved, SufficientStatistics


def neighbours(sets: SufficientStatistics, estimator: Any, scaled: bool) -> Solved:
    basis, owner, k = sets.basis, sets.asked.owner, estimator.n_neighbors
    distance, tolerance = _distances(sets, scaled)
    weights = sets.block.weights
    distance += np.where(weights > 0, 0, np.inf)[owner]

    # A few rows past the k-th are looked at too, to see where a tie with it ends.
    looked_at = min(k + 8, distance.shape[1])
    near = np.argpartition(distance, looked_at - 1, axis=1)[:, :looked_at]
    distance = np.take_along_axis(distance, near, axis=1)
    order = np.argsort(distance, axis=1)
    near, distance = np.take_along_axis(near, order, 1), np.take_along_axis(distance, order, 1)
    copies, y = weights[owner[:, None], near], basis.y[near]
    votes = np.clip(k - (np.cumsum(copies, axis=1) - copies), 0, copies)

    # Only a real fit knows which of several equally near rows it takes, if their targets differ.
    last = (np.cumsum(copies, axis=1) >= k).argmax(axis=1)[:, None]
    tied = np.abs(distance - np.take_along_axis(distance, last, axis=1)) <= tolerance[:, None]
    partly_taken = (tied & (votes < copies)).any(axis=1)
    disagree = (tied & (y != np.take_along_axis(y, last, axis=1))).any(axis=1)
    unclear = (partly_taken & disagree) | tied[:, -1] | (votes.sum(axis=1) < k)
    if not basis.classes and (y != np.round(y)).any():
        # A sum of fractions rounds by its order, which is open among equally near rows.
        level = np.diff(distance, axis=1) <= tolerance[:, None]
        unclear |= (level & (np.diff(y, axis=1) != 0) & (votes[:, 1:] > 0)).any(axis=1)
    safe = sets.sound & (np.bincount(owner, unclear, len(weights)) == 0)

    if not basis.classes:
        # The mean of k targets, nearest first, has the bits of scikit-learn's.
        votes[:, 0] += k - votes.sum(axis=1)  # an unclear row may be short of votes
        nearest = y.ravel().repeat(votes.ravel().astype(np.intp)).reshape(-1, k)
        return Solved(Output(nearest.mean(axis=1)), safe)
    cells = np.arange(len(y))[:, None] * basis.classes + y
    counts = np.bincount(cells.ravel(), votes.ravel(), len(y) * basis.classes)
    return Solved(Output.of_proba(counts.reshape(len(y), -1) / k), safe)


def _distances(sets: SufficientStatistics, scaled: bool) -> tuple[Floats, Floats]:
    """Asked rows x rows: squared distances, less a constant for each asked row; and their error."""
    basis, owner, x = sets.basis, sets.asked.owner, sets.asked_features
    stretch = (1 / sets.units(scaled))[owner]
    fill = sets.imputation.fill[owner]
    # (a - x)^2 = a^2 - 2ax + x^2, where a is the row's value, its one or zero, or the fill.
    linear = stretch * (1 - 2 * x)
    linear[:, basis.numbers] -= stretch[:, basis.numbers]
    filled = stretch[:, basis.gaps] * fill * (fill - 2 * x[:, basis.gaps])
    terms = np.hstack([linear, filled, stretch[:, basis.numbers]])
    return terms @ basis.powers[0].T, 1e-9 * (stretch * (1 + x**2)).sum(axis=1)
