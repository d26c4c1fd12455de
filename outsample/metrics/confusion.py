"""Metrics of predicted labels, as functions of the counts in a confusion matrix."""

from collections.abc import Callable

import numpy as np

from outsample.core.arrays import Floats
from outsample.metrics.segments import Counts, Segments, ratio

# Numerators and denominators, segments x classes.
Fractions = tuple[Floats, Floats]
OfCounts = Callable[[Counts], Floats]


def correct(segments: Segments) -> Floats:
    return np.asarray(segments.y == segments.predictions.value, dtype=float)


def cost(prices: Floats, segments: Segments) -> Floats:
    """`prices` is by whether the row is positive, and then by whether it is called so."""
    positive = segments.truth.positive
    event, called = segments.y == positive, segments.predictions.value == positive
    return np.asarray(prices[event.astype(np.intp), called.astype(np.intp)])


def _against_rest(counts: Counts) -> tuple[Floats, Floats, Floats, Floats]:
    hits, actual, called = (each[:, counts.judged] for each in counts[:3])
    return hits, called - hits, actual - hits, counts.size[:, None] - actual - called + hits


def precision(counts: Counts) -> Fractions:
    tp, fp, _, _ = _against_rest(counts)
    return tp, tp + fp


def recall(counts: Counts) -> Fractions:
    tp, _, fn, _ = _against_rest(counts)
    return tp, tp + fn


def specificity(counts: Counts) -> Fractions:
    _, fp, _, tn = _against_rest(counts)
    return tn, tn + fp


def npv(counts: Counts) -> Fractions:
    _, _, fn, tn = _against_rest(counts)
    return tn, tn + fn


def f1(counts: Counts) -> Fractions:
    tp, fp, fn, _ = _against_rest(counts)
    return tp, tp + (fp + fn) / 2


def recall_of_each(counts: Counts) -> Fractions:
    return counts.hits, counts.actual


def macro(fractions: Callable[[Counts], Fractions], counts: Counts) -> Floats:
    return np.asarray(ratio(*fractions(counts)).mean(axis=1))


def _expected_hits(counts: Counts) -> Floats:
    """By chance, times the number of rows."""
    return np.asarray((counts.actual * counts.called).sum(axis=1))


def _agreement_beyond_chance(counts: Counts) -> Floats:
    return np.asarray(counts.hits.sum(axis=1) * counts.size - _expected_hits(counts))


def mcc(counts: Counts) -> Floats:
    """Gorodkin (2004), which for two classes is Matthews' coefficient."""
    spreads = [counts.size**2 - (each**2).sum(axis=1) for each in (counts.actual, counts.called)]
    return ratio(_agreement_beyond_chance(counts), np.sqrt(spreads[0] * spreads[1]))


def kappa(counts: Counts) -> Floats:
    """Cohen (1960)."""
    return ratio(_agreement_beyond_chance(counts), counts.size**2 - _expected_hits(counts))


def influence(of_counts: OfCounts, segments: Segments) -> Floats:
    """The delta method on each segment's counts.

    The derivatives are taken by a complex step (Squire and Trapp 1998), which is exact to rounding.
    """
    counts, classes, step = segments.confusion, segments.truth.classes, 1e-20
    moved = np.hstack(counts[:3])[:, None] + 1j * step * np.eye(3 * classes)
    hits, actual, called = np.hsplit(moved.reshape(-1, 3 * classes), 3)
    with np.errstate(invalid="ignore"):  # a segment that does not define the metric
        slopes = np.imag(of_counts(Counts(hits, actual, called, counts.judged))) / step
    slopes = slopes.reshape(-1, 3, classes) * segments.size[:, None, None]
    by_hit, by_actual, by_call = slopes.swapaxes(0, 1).reshape(3, -1)
    first = segments.segment * classes
    y, value = first + segments.y, first + segments.predictions.value
    return segments.centred(by_hit[y] * (y == value) + by_actual[y] + by_call[value])
