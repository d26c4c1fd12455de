"""A metric's value when targets and predictions are unrelated (Efron and Tibshirani 1997).

For a loss per row it is the mean over all pairs of a target and a prediction. None of these
functions forms the n x n pairs.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from outsample.arrays import Floats
from outsample.metrics.sample import Sample, mean_defined, ratio


def by_class(per_row: Callable[[Sample], Floats], sample: Sample) -> float:
    shares = np.bincount(sample.y) / len(sample.y)
    return float(
        sum(
            share * per_row(replace(sample, y=np.full_like(sample.y, label))).mean()
            for label, share in enumerate(shares)
        )
    )


def squared_error(sample: Sample) -> float:
    value = sample.predictions.value
    return float(sample.y.var() + value.var() + (sample.y.mean() - value.mean()) ** 2)


def absolute_error(sample: Sample) -> float:
    return float(_mean_distances(sample).mean())


def relative_error(sample: Sample) -> float:
    return float(ratio(_mean_distances(sample), np.abs(sample.y)).mean())


def _mean_distances(sample: Sample) -> Floats:
    """For each target, its mean distance to the predictions."""
    centre = sample.y.mean()
    y, value = sample.y - centre, np.sort(sample.predictions.value - centre)
    sums = np.concatenate([[0], np.cumsum(value)])
    below = np.searchsorted(value, y)
    return np.asarray((y * (2 * below - len(y)) + sums[-1] - 2 * sums[below]) / len(y))


def by_permutation(compute: Callable[[Sample], Floats], sample: Sample) -> float:
    n = len(sample.y)
    rounds = int(np.clip(100_000 // n, 5, 200))
    order = np.tile(np.arange(n), (rounds, 1))
    order = np.random.default_rng(sample.truth.seed).permuted(order, axis=1).ravel()
    shuffled = replace(sample.predictions.take(order), row=np.tile(sample.predictions.row, rounds))
    return mean_defined(compute(sample.truth.sample(shuffled, np.arange(rounds).repeat(n), rounds)))
