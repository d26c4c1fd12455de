"""Metrics of predicted numbers."""

from collections.abc import Callable

import numpy as np
from scipy.special import kl_div

from outsample.core.arrays import Floats
from outsample.metrics.segments import Segments, ratio, ratio_influence


def squared_error(segments: Segments) -> Floats:
    return np.asarray((segments.y - segments.predictions.value) ** 2)


def absolute_error(segments: Segments) -> Floats:
    return np.asarray(np.abs(segments.y - segments.predictions.value))


def relative_error(segments: Segments) -> Floats:
    return ratio(absolute_error(segments), np.abs(segments.y))


def squared_log_error(segments: Segments) -> Floats:
    """A prediction below zero counts as zero."""
    predicted = np.maximum(segments.predictions.value, 0)
    return np.asarray((np.log1p(segments.y) - np.log1p(predicted)) ** 2)


def poisson_deviance(segments: Segments) -> Floats:
    """Undefined for a prediction that is not above zero."""
    value = segments.predictions.value
    return np.asarray(2 * kl_div(segments.y, np.where(value > 0, value, np.nan)))


def pinball(quantile: float, segments: Segments) -> Floats:
    error = segments.y - segments.predictions.value
    return np.asarray(np.maximum(quantile * error, (quantile - 1) * error))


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


def root_influence(per_row: Callable[[Segments], Floats], segments: Segments) -> Floats:
    """For the square root of a mean."""
    squares = per_row(segments)
    root = np.sqrt(segments.mean(squares))
    return segments.centred(squares) / segments.each(np.where(root > 0, 2 * root, 1))


def r2_influence(segments: Segments) -> Floats:
    return -ratio_influence(segments, squared_error(segments), segments.centred(segments.y) ** 2)


def skill_influence(segments: Segments) -> Floats:
    return -ratio_influence(segments, absolute_error(segments), _baseline_error(segments))
