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
    shares = np.bincount(segments.y, segments.weights) / segments.size
    losses = (
        _mean(segments, per_row(replace(segments, y=np.full_like(segments.y, label))))
        for label in range(len(shares))
    )
    return float(shares @ list(losses))


def squared_error(segments: Segments) -> float:
    y, value = segments.y, segments.predictions.value
    spreads = sum(_mean(segments, segments.centred(each) ** 2) for each in (y, value))
    return spreads + _mean(segments, y - value) ** 2


def absolute_error(segments: Segments) -> float:
    return _mean(segments, _mean_distances(segments))


def relative_error(segments: Segments) -> float:
    return _mean(segments, ratio(_mean_distances(segments), np.abs(segments.y)))


def _mean(segments: Segments, values: Floats) -> float:
    return float(segments.mean(values)[0])


def _mean_distances(segments: Segments) -> Floats:
    """For each target, its mean distance to the predictions."""
    centre, order = segments.y.mean(), np.argsort(segments.predictions.value)
    y, value = segments.y - centre, segments.predictions.value[order] - centre
    share = segments.weighted(np.ones(len(y)))[order] / segments.size
    shares, sums = (np.concatenate([[0], np.cumsum(each)]) for each in (share, share * value))
    below = np.searchsorted(value, y)
    return np.asarray(y * (2 * shares[below] - 1) + sums[-1] - 2 * sums[below])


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
