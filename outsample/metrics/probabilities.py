"""Metrics of predicted probabilities."""

import numpy as np

from outsample.core.arrays import Floats
from outsample.metrics.segments import Segments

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


def net_benefit(threshold: float, segments: Segments) -> Floats:
    """Vickers and Elkin (2006): a false alarm costs the threshold's odds of what a hit gains."""
    positive = segments.judged[0]
    gain = np.where(segments.y == positive, 1, -threshold / (1 - threshold))
    return np.asarray(gain * (segments.proba[:, positive] >= threshold))
