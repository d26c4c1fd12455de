"""Metrics of predicted probabilities."""

import numpy as np

from outsample.core.arrays import Bools, Floats
from outsample.metrics.segments import Segments, ratio

EPSILON = float(np.finfo(float).eps)
LOG_LOSS_CEILING = -float(np.log(EPSILON))


def true_class_probability(segments: Segments) -> Floats:
    if segments.truth.classes == 2:  # scikit-learn's scorers read only the second column
        return np.where(segments.y == 1, segments.proba[:, 1], 1 - segments.proba[:, 1])
    return segments.proba[np.arange(len(segments.y)), segments.y]


def drawn_correct(segments: Segments) -> Floats:
    """Whether a label drawn from the predicted probabilities is right.

    The draw is a hash of seed, split and row (SplitMix64), so batching cannot change it.
    """
    state = np.full(len(segments.y), segments.truth.seed, dtype=np.uint64)
    for part in (segments.predictions.split, segments.predictions.row):
        state = state + (part.astype(np.uint64) + 1) * np.uint64(0x9E3779B97F4A7C15)
        state = (state ^ (state >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
        state = (state ^ (state >> 27)) * np.uint64(0x94D049BB133111EB)
        state ^= state >> 31
    return np.asarray((state >> 11) / 2**53 < true_class_probability(segments), dtype=float)


def log_loss(segments: Segments) -> Floats:
    return np.asarray(-np.log(np.clip(true_class_probability(segments), EPSILON, 1 - EPSILON)))


def brier(segments: Segments) -> Floats:
    """As scikit-learn: from 0 to 1 for two classes, from 0 to 2 for more."""
    if segments.truth.classes == 2:
        return np.asarray((segments.proba[:, 1] - segments.y) ** 2)
    errors = segments.proba.copy()
    errors[np.arange(len(segments.y)), segments.y] -= 1
    return np.asarray((errors**2).sum(axis=1))


def calibration_slope(segments: Segments) -> Floats:
    """Cox (1958): the slope of a logistic regression of the outcome on the predicted log odds."""
    return np.asarray(np.mean([_slope(segments, *each) for each in _log_odds(segments)], axis=0))


def calibration_intercept(segments: Segments) -> Floats:
    """Calibration in the large: the intercept of that regression with its slope held at 1."""
    return np.asarray(
        np.mean([_intercept(segments, *each) for each in _log_odds(segments)], axis=0)
    )


def _log_odds(segments: Segments) -> list[tuple[Floats, Bools]]:
    clipped = np.clip(segments.proba, EPSILON, 1 - EPSILON)
    return [(np.log(clipped[:, k] / (1 - clipped[:, k])), segments.y == k) for k in segments.judged]


def _probability(log_odds: Floats) -> Floats:
    return np.asarray((1 + np.tanh(log_odds / 2)) / 2)


def _slope(segments: Segments, x: Floats, event: Bools) -> Floats:
    (low1, high1), (low0, high0) = segments.extremes(x, event), segments.extremes(x, ~event)
    # Without overlap between the classes the likelihood has no maximum.
    slope = np.where((low1 < high0) & (low0 < high1), 0.0, np.nan)
    intercept = np.zeros(segments.count)
    x = x - segments.mean(x)[segments.segment]
    for _ in range(100):
        p = _probability(intercept[segments.segment] + slope[segments.segment] * x)
        w = p * (1 - p)
        g0, g1 = segments.sum(event - p), segments.sum((event - p) * x)
        h00, h01, h11 = segments.sum(w), segments.sum(w * x), segments.sum(w * x * x)
        step = ratio(h00 * g1 - h01 * g0, h00 * h11 - h01**2)
        intercept, slope = intercept + ratio(g0 - h01 * step, h00), slope + step
        moving = np.abs(step) > 1e-9 * (1 + np.abs(slope))
        if not moving.any():
            break
    return np.where(moving, np.nan, slope)


def _intercept(segments: Segments, x: Floats, event: Bools) -> Floats:
    """The shift that makes predicted and observed events equal in number, by bisection."""
    events = segments.sum(event)
    shift, step = np.zeros(segments.count), 2 * LOG_LOSS_CEILING
    while step > 1e-10:
        step /= 2
        shift += step * np.sign(events - segments.sum(_probability(x + shift[segments.segment])))
    return np.where((events > 0) & (events < segments.size), shift, np.nan)
