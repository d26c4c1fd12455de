"""Metrics of predicted probabilities."""

import numpy as np

from outsample.arrays import Bools, Floats
from outsample.metrics.sample import Sample, ratio

EPSILON = float(np.finfo(float).eps)
LOG_LOSS_CEILING = -float(np.log(EPSILON))


def true_class_probability(sample: Sample) -> Floats:
    if sample.truth.classes == 2:  # scikit-learn's scorers read only the second column
        return np.where(sample.y == 1, sample.proba[:, 1], 1 - sample.proba[:, 1])
    return sample.proba[np.arange(len(sample.y)), sample.y]


def drawn_correct(sample: Sample) -> Floats:
    """Whether a label drawn from the predicted probabilities is right.

    The draw is a hash of seed, split and row (SplitMix64), so batching cannot change it.
    """
    state = np.full(len(sample.y), sample.truth.seed, dtype=np.uint64)
    for part in (sample.predictions.split, sample.predictions.row):
        state = state + (part.astype(np.uint64) + 1) * np.uint64(0x9E3779B97F4A7C15)
        state = (state ^ (state >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
        state = (state ^ (state >> 27)) * np.uint64(0x94D049BB133111EB)
        state ^= state >> 31
    return np.asarray((state >> 11) / 2**53 < true_class_probability(sample), dtype=float)


def log_loss(sample: Sample) -> Floats:
    return np.asarray(-np.log(np.clip(true_class_probability(sample), EPSILON, 1 - EPSILON)))


def brier(sample: Sample) -> Floats:
    """As scikit-learn: from 0 to 1 for two classes, from 0 to 2 for more."""
    if sample.truth.classes == 2:
        return np.asarray((sample.proba[:, 1] - sample.y) ** 2)
    errors = sample.proba.copy()
    errors[np.arange(len(sample.y)), sample.y] -= 1
    return np.asarray((errors**2).sum(axis=1))


def calibration_slope(sample: Sample) -> Floats:
    """Cox (1958): the slope of a logistic regression of the outcome on the predicted log odds."""
    return np.asarray(np.mean([_slope(sample, *each) for each in _log_odds(sample)], axis=0))


def calibration_intercept(sample: Sample) -> Floats:
    """Calibration in the large: the intercept of that regression with its slope held at 1."""
    return np.asarray(np.mean([_intercept(sample, *each) for each in _log_odds(sample)], axis=0))


def _log_odds(sample: Sample) -> list[tuple[Floats, Bools]]:
    clipped = np.clip(sample.proba, EPSILON, 1 - EPSILON)
    return [(np.log(clipped[:, k] / (1 - clipped[:, k])), sample.y == k) for k in sample.judged]


def _probability(log_odds: Floats) -> Floats:
    return np.asarray((1 + np.tanh(log_odds / 2)) / 2)


def _slope(sample: Sample, x: Floats, event: Bools) -> Floats:
    (low1, high1), (low0, high0) = sample.extremes(x, event), sample.extremes(x, ~event)
    # Without overlap between the classes the likelihood has no maximum.
    slope = np.where((low1 < high0) & (low0 < high1), 0.0, np.nan)
    intercept = np.zeros(sample.count)
    x = x - sample.mean(x)[sample.segment]
    for _ in range(100):
        p = _probability(intercept[sample.segment] + slope[sample.segment] * x)
        w = p * (1 - p)
        g0, g1 = sample.sum(event - p), sample.sum((event - p) * x)
        h00, h01, h11 = sample.sum(w), sample.sum(w * x), sample.sum(w * x * x)
        step = ratio(h00 * g1 - h01 * g0, h00 * h11 - h01**2)
        intercept, slope = intercept + ratio(g0 - h01 * step, h00), slope + step
        moving = np.abs(step) > 1e-9 * (1 + np.abs(slope))
        if not moving.any():
            break
    return np.where(moving, np.nan, slope)


def _intercept(sample: Sample, x: Floats, event: Bools) -> Floats:
    """The shift that makes predicted and observed events equal in number, by bisection."""
    events = sample.sum(event)
    shift, step = np.zeros(sample.count), 2 * LOG_LOSS_CEILING
    while step > 1e-10:
        step /= 2
        shift += step * np.sign(events - sample.sum(_probability(x + shift[sample.segment])))
    return np.where((events > 0) & (events < sample.size), shift, np.nan)
