"""Metrics of predicted numbers."""

import numpy as np

from outsample.core.arrays import Floats
from outsample.metrics.segments import Segments, ratio


def squared_error(segments: Segments) -> Floats:
    return np.asarray((segments.y - segments.predictions.value) ** 2)


def absolute_error(segments: Segments) -> Floats:
    return np.asarray(np.abs(segments.y - segments.predictions.value))


def relative_error(segments: Segments) -> Floats:
    return ratio(absolute_error(segments), np.abs(segments.y))


def r2(segments: Segments) -> Floats:
    """1 - SSE / SST, about the segment's own mean."""
    low, high = segments.extremes(segments.y)
    total = segments.sum((segments.y - segments.mean(segments.y)[segments.segment]) ** 2)
    return 1 - ratio(segments.sum(squared_error(segments)), np.where(low < high, total, 0))


def skill(segments: Segments) -> Floats:
    """1 - MAE / the baseline's MAE."""
    baseline = segments.sum(np.abs(segments.y - segments.predictions.reference))
    return 1 - ratio(segments.sum(absolute_error(segments)), baseline)
