"""Metrics of predicted labels."""

from collections.abc import Callable

import numpy as np

from outsample.core.arrays import Floats
from outsample.metrics.segments import Segments, ratio

# Numerators and denominators, segments x classes.
Fractions = tuple[Floats, Floats]


def correct(segments: Segments) -> Floats:
    return np.asarray(segments.y == segments.predictions.value, dtype=float)


def _against_rest(segments: Segments) -> tuple[Floats, Floats, Floats, Floats]:
    hits, actual, called = (counts[:, segments.judged] for counts in segments.confusion)
    return hits, called - hits, actual - hits, segments.size[:, None] - actual - called + hits


def precision(segments: Segments) -> Fractions:
    tp, fp, _, _ = _against_rest(segments)
    return tp, tp + fp


def recall(segments: Segments) -> Fractions:
    tp, _, fn, _ = _against_rest(segments)
    return tp, tp + fn


def specificity(segments: Segments) -> Fractions:
    _, fp, _, tn = _against_rest(segments)
    return tn, tn + fp


def npv(segments: Segments) -> Fractions:
    _, _, fn, tn = _against_rest(segments)
    return tn, tn + fn


def f1(segments: Segments) -> Fractions:
    tp, fp, fn, _ = _against_rest(segments)
    return tp, tp + (fp + fn) / 2


def recall_of_each(segments: Segments) -> Fractions:
    hits, actual, _ = segments.confusion
    return hits, actual


def macro(fractions: Callable[[Segments], Fractions], segments: Segments) -> Floats:
    return np.asarray(ratio(*fractions(segments)).mean(axis=1))


def _agreement_beyond_chance(segments: Segments) -> Floats:
    hits, actual, called = segments.confusion
    return np.asarray(hits.sum(axis=1) * segments.size - (actual * called).sum(axis=1))


def mcc(segments: Segments) -> Floats:
    """Gorodkin (2004), which for two classes is Matthews' coefficient."""
    _, actual, called = segments.confusion
    spreads = [segments.size**2 - (counts**2).sum(axis=1) for counts in (actual, called)]
    return ratio(_agreement_beyond_chance(segments), np.sqrt(spreads[0] * spreads[1]))


def kappa(segments: Segments) -> Floats:
    """Cohen (1960)."""
    _, actual, called = segments.confusion
    return ratio(
        _agreement_beyond_chance(segments), segments.size**2 - (actual * called).sum(axis=1)
    )
