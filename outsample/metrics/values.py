"""Metrics of predicted numbers."""

import numpy as np

from outsample.core.arrays import Floats
from outsample.metrics.segments import Segments, ratio, ratio_influence


def squared_error(segments: Segments) -> Floats:
    return np.asarray((segments.y - segments.predictions.value) ** 2)


def absolute_error(segments: Segments) -> Floats:
    return np.asarray(np.abs(segments.y - segments.predictions.value))


def relative_error(segments: Segments) -> Floats:
    return ratio(absolute_error(segments), np.abs(segments.y))


def r2(segments: Segments) -> Floats:
    """1 - SSE / SST, about the segment's own mean."""
    low, high = segments.extremes(segments.y)
    total = segments.sum(segments.centred(segments.y) ** 2)
    return 1 - ratio(segments.sum(squared_error(segments)), np.where(low < high, total, 0))


def skill(segments: Segments) -> Floats:
    """1 - MAE / the baseline's MAE."""
    baseline = segments.sum(_baseline_error(segments))
    return 1 - ratio(segments.sum(absolute_error(segments)), baseline)


def _baseline_error(segments: Segments) -> Floats:
    return np.asarray(np.abs(segments.y - segments.predictions.reference))


def rmse_influence(segments: Segments) -> Floats:
    squares = squared_error(segments)
    root = np.sqrt(segments.mean(squares))
    return segments.centred(squares) / segments.each(np.where(root > 0, 2 * root, 1))


def r2_influence(segments: Segments) -> Floats:
    return -ratio_influence(segments, squared_error(segments), segments.centred(segments.y) ** 2)


def skill_influence(segments: Segments) -> Floats:
    return -ratio_influence(segments, absolute_error(segments), _baseline_error(segments))
