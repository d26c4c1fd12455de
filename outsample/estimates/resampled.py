"""A metric on resamples of the test rows, for metrics that are no mean over rows."""

import numpy as np

from outsample.arrays import Floats, Ints
from outsample.metrics.catalog import Metric
from outsample.metrics.sample import Predictions, Truth

RESAMPLES = 200
# Larger test sets are resampled this many units at a time, and the spread is scaled back.
MOST_UNITS = 1_000


def resampled_deviations(
    metric: Metric, truth: Truth, predictions: Predictions, unit: Ints
) -> Floats:
    """How the metric varies between resamples of the units. Equal units give equal resamples."""
    order = np.argsort(unit, kind="stable")
    sizes = np.unique(unit, return_counts=True)[1]
    starts, units = np.cumsum(sizes) - sizes, len(sizes)
    draws = min(units, MOST_UNITS)
    rng = np.random.default_rng(truth.seed)
    at_once = int(np.clip(200_000 // (draws * sizes.mean() * max(truth.classes, 1)), 1, RESAMPLES))
    values = []
    for done in range(0, RESAMPLES, at_once):
        count = min(at_once, RESAMPLES - done)
        drawn = rng.integers(units, size=count * draws)
        size = sizes[drawn]
        entries = np.arange(size.sum()) + (starts[drawn] - (np.cumsum(size) - size)).repeat(size)
        segment = np.arange(count).repeat(draws).repeat(size)
        values.append(
            metric.compute(truth.sample(predictions.take(order[entries]), segment, count))
        )
    return np.asarray(np.concatenate(values) * np.sqrt(draws / max(units - 1, 1)))
