"""Metrics of predicted labels."""

from collections.abc import Callable

import numpy as np

from outsample.arrays import Floats
from outsample.metrics.sample import Sample, ratio

# Numerators and denominators, segments x classes.
Fractions = tuple[Floats, Floats]


def correct(sample: Sample) -> Floats:
    return np.asarray(sample.y == sample.predictions.value, dtype=float)


def _against_rest(sample: Sample) -> tuple[Floats, Floats, Floats, Floats]:
    hits, actual, called = (counts[:, sample.judged] for counts in sample.confusion)
    return hits, called - hits, actual - hits, sample.size[:, None] - actual - called + hits


def precision(sample: Sample) -> Fractions:
    tp, fp, _, _ = _against_rest(sample)
    return tp, tp + fp


def recall(sample: Sample) -> Fractions:
    tp, _, fn, _ = _against_rest(sample)
    return tp, tp + fn


def specificity(sample: Sample) -> Fractions:
    _, fp, _, tn = _against_rest(sample)
    return tn, tn + fp


def npv(sample: Sample) -> Fractions:
    _, _, fn, tn = _against_rest(sample)
    return tn, tn + fn


def f1(sample: Sample) -> Fractions:
    tp, fp, fn, _ = _against_rest(sample)
    return tp, tp + (fp + fn) / 2


def recall_of_each(sample: Sample) -> Fractions:
    hits, actual, _ = sample.confusion
    return hits, actual


def macro(fractions: Callable[[Sample], Fractions], sample: Sample) -> Floats:
    return np.asarray(ratio(*fractions(sample)).mean(axis=1))


def _agreement_beyond_chance(sample: Sample) -> Floats:
    hits, actual, called = sample.confusion
    return np.asarray(hits.sum(axis=1) * sample.size - (actual * called).sum(axis=1))


def mcc(sample: Sample) -> Floats:
    """Gorodkin (2004), which for two classes is Matthews' coefficient."""
    _, actual, called = sample.confusion
    spreads = [sample.size**2 - (counts**2).sum(axis=1) for counts in (actual, called)]
    return ratio(_agreement_beyond_chance(sample), np.sqrt(spreads[0] * spreads[1]))


def kappa(sample: Sample) -> Floats:
    """Cohen (1960)."""
    _, actual, called = sample.confusion
    return ratio(_agreement_beyond_chance(sample), sample.size**2 - (actual * called).sum(axis=1))
