"""Metrics of predicted numbers."""

import numpy as np

from outsample.arrays import Floats
from outsample.metrics.sample import Sample, ratio


def squared_error(sample: Sample) -> Floats:
    return np.asarray((sample.y - sample.predictions.value) ** 2)


def absolute_error(sample: Sample) -> Floats:
    return np.asarray(np.abs(sample.y - sample.predictions.value))


def relative_error(sample: Sample) -> Floats:
    return ratio(absolute_error(sample), np.abs(sample.y))


def r2(sample: Sample) -> Floats:
    """1 - SSE / SST, about the segment's own mean."""
    low, high = sample.extremes(sample.y)
    total = sample.sum((sample.y - sample.mean(sample.y)[sample.segment]) ** 2)
    return 1 - ratio(sample.sum(squared_error(sample)), np.where(low < high, total, 0))


def skill(sample: Sample) -> Floats:
    """1 - MAE / the baseline's MAE."""
    baseline = sample.sum(np.abs(sample.y - sample.predictions.reference))
    return 1 - ratio(sample.sum(absolute_error(sample)), baseline)
