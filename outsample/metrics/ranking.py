"""Metrics of how well scores order the rows."""

import numpy as np

from outsample.core.arrays import Floats, Ints, stable_order
from outsample.metrics.segments import Segments, ratio


def roc_auc(segments: Segments) -> Floats:
    """The chance that a positive row outranks a negative one, ties counting a half."""
    areas = []
    # With two classes the area is the same for either; scikit-learn ranks by the second.
    for label in [1] if segments.truth.classes == 2 else segments.judged:
        segment, positives, negatives = _ties(segments, label)
        below, all_negatives = _earlier(segment, negatives, segments.count)
        wins = np.bincount(segment, positives * (below + negatives / 2), segments.count)
        areas.append(ratio(wins, (segments.size - all_negatives) * all_negatives))
    return np.asarray(np.mean(areas, axis=0))


def average_precision(segments: Segments) -> Floats:
    """The precision at each threshold, weighted by the recall that it adds."""
    averages = []
    for label in segments.judged:
        segment, positives, negatives = _ties(segments, label)
        missed, all_positives = _earlier(segment, positives, segments.count)
        below, _ = _earlier(segment, positives + negatives, segments.count)
        precision = (all_positives[segment] - missed) / (segments.size[segment] - below)
        total = np.bincount(segment, positives * precision, segments.count)
        # Without negatives there is nothing to rank, and any model would score 1.
        averages.append(ratio(total, all_positives * (all_positives < segments.size)))
    return np.asarray(np.mean(averages, axis=0))


def _ties(segments: Segments, label: int) -> tuple[Ints, Floats, Floats]:
    """For each run of equal scores, lowest first: its segment, positives and negatives."""
    score = segments.predictions.score
    score = segments.proba[:, label] if score is None else score if label else -score
    order = np.argsort(score)
    order = order[stable_order(segments.segment[order])]
    score, segment = score[order], segments.segment[order]
    new = np.ones(len(score), dtype=bool)
    new[1:] = (score[1:] != score[:-1]) | (segment[1:] != segment[:-1])
    run = np.cumsum(new) - 1
    positives = np.bincount(run, segments.y[order] == label).astype(float, copy=False)
    return segment[new], positives, np.bincount(run) - positives


def _earlier(segment: Ints, counts: Floats, segments: int) -> tuple[Floats, Floats]:
    """The count in the same segment before each run, and each segment's total."""
    totals = np.bincount(segment, counts, segments).astype(float, copy=False)
    return np.cumsum(counts) - counts - (np.cumsum(totals) - totals)[segment], totals
