"""A metric's value when targets and predictions are unrelated (Efron and Tibshirani 1997).

For a loss per row it is the mean over all pairs of a target and a prediction. None of these
functions forms the n x n pairs.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from outsample.core.arrays import Floats
from outsample.metrics.segments import Segments, mean_defined, ratio


def by_class(per_row: Callable[[Segments], Floats], segments: Segments) -> float:
    shares = np.bincount(segments.y) / len(segments.y)
    return float(
        sum(
            share * per_row(replace(segments, y=np.full_like(segments.y, label))).mean()
            for label, share in enumerate(shares)
        )
    )


def squared_error(segments: Segments) -> float:
    value = segments.predictions.value
    return float(segments.y.var() + value.var() + (segments.y.mean() - value.mean()) ** 2)


def absolute_error(segments: Segments) -> float:
    return float(_mean_distances(segments).mean())


def relative_error(segments: Segments) -> float:
    return float(ratio(_mean_distances(segments), np.abs(segments.y)).mean())


def _mean_distances(segments: Segments) -> Floats:
    """For each target, its mean distance to the predictions."""
    centre = segments.y.mean()
    y, value = segments.y - centre, np.sort(segments.predictions.value - centre)
    sums = np.concatenate([[0], np.cumsum(value)])
    below = np.searchsorted(value, y)
    return np.asarray((y * (2 * below - len(y)) + sums[-1] - 2 * sums[below]) / len(y))


def by_permutation(compute: Callable[[Segments], Floats], segments: Segments) -> float:
    n = len(segments.y)
    rounds = int(np.clip(100_000 // n, 5, 200))
    order = np.tile(np.arange(n), (rounds, 1))
    order = np.random.default_rng(segments.truth.seed).permuted(order, axis=1).ravel()
    shuffled = replace(
        segments.predictions.take(order), row=np.tile(segments.predictions.row, rounds)
    )
    return mean_defined(
        compute(segments.truth.segments(shuffled, np.arange(rounds).repeat(n), rounds))
    )
