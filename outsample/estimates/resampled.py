"""Metrics on resamples of the test rows, for those that are no mean over rows."""

from collections.abc import Sequence

import numpy as np

from outsample.core.arrays import Floats, Ints, stable_order
from outsample.metrics.catalog import Metric
from outsample.metrics.segments import Predictions, Truth

RESAMPLES = 200
# Larger test sets are resampled this many units at a time, and the spread is scaled back.
MOST_UNITS = 1_000


def resampled(
    metrics: Sequence[Metric], truth: Truth, predictions: Predictions, unit: Ints
) -> dict[str, Floats]:
    """Values whose spread is each metric's standard error. Equal units give equal resamples."""
    order = stable_order(unit)
    sizes = np.unique(unit, return_counts=True)[1]
    starts, units = np.cumsum(sizes) - sizes, len(sizes)
    draws = min(units, MOST_UNITS)
    rng = np.random.default_rng(truth.seed)
    at_once = int(np.clip(200_000 // (draws * sizes.mean() * max(truth.classes, 1)), 1, RESAMPLES))
    values = np.empty((len(metrics), RESAMPLES))
    for done in range(0, RESAMPLES, at_once):
        count = min(at_once, RESAMPLES - done)
        drawn = rng.integers(units, size=count * draws)
        size = sizes[drawn]
        entries = np.arange(size.sum()) + (starts[drawn] - (np.cumsum(size) - size)).repeat(size)
        segment = np.arange(count).repeat(draws).repeat(size)
        segments = truth.segments(predictions.take(order[entries]), segment, count)
        for row, metric in zip(values, metrics, strict=True):
            row[done : done + count] = metric.compute(segments)
    values *= np.sqrt(draws / max(units - 1, 1))
    return {metric.name: row for metric, row in zip(metrics, values, strict=True)}


def standard_error(values: Floats) -> float:
    defined = values[~np.isnan(values)]
    return float(defined.std(ddof=1)) if len(defined) > 1 else np.nan
