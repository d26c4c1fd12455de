"""Metrics of how well scores order the rows."""

import numpy as np

from outsample.arrays import Floats, Ints, stable_order
from outsample.metrics.sample import Sample, ratio


def roc_auc(sample: Sample) -> Floats:
    """The chance that a positive row outranks a negative one, ties counting a half."""
    areas = []
    # With two classes the area is the same for either; scikit-learn ranks by the second.
    for label in [1] if sample.truth.classes == 2 else sample.judged:
        segment, positives, negatives = _ties(sample, label)
        below, all_negatives = _earlier(segment, negatives, sample.count)
        wins = np.bincount(segment, positives * (below + negatives / 2), sample.count)
        areas.append(ratio(wins, (sample.size - all_negatives) * all_negatives))
    return np.asarray(np.mean(areas, axis=0))


def average_precision(sample: Sample) -> Floats:
    """The precision at each threshold, weighted by the recall that it adds."""
    averages = []
    for label in sample.judged:
        segment, positives, negatives = _ties(sample, label)
        missed, all_positives = _earlier(segment, positives, sample.count)
        below, _ = _earlier(segment, positives + negatives, sample.count)
        precision = (all_positives[segment] - missed) / (sample.size[segment] - below)
        total = np.bincount(segment, positives * precision, sample.count)
        # Without negatives there is nothing to rank, and any model would score 1.
        averages.append(ratio(total, all_positives * (all_positives < sample.size)))
    return np.asarray(np.mean(averages, axis=0))


def _ties(sample: Sample, label: int) -> tuple[Ints, Floats, Floats]:
    """For each run of equal scores, lowest first: its segment, positives and negatives."""
    score = sample.predictions.score
    score = sample.proba[:, label] if score is None else score if label else -score
    order = np.argsort(score)
    order = order[stable_order(sample.segment[order])]
    score, segment = score[order], sample.segment[order]
    new = np.ones(len(score), dtype=bool)
    new[1:] = (score[1:] != score[:-1]) | (segment[1:] != segment[:-1])
    run = np.cumsum(new) - 1
    positives = np.bincount(run, sample.y[order] == label).astype(float, copy=False)
    return segment[new], positives, np.bincount(run) - positives


def _earlier(segment: Ints, counts: Floats, segments: int) -> tuple[Floats, Floats]:
    """The count in the same segment before each run, and each segment's total."""
    totals = np.bincount(segment, counts, segments).astype(float, copy=False)
    return np.cumsum(counts) - counts - (np.cumsum(totals) - totals)[segment], totals
