"""Calibration that is pooled over groups cancels their errors. This is how far they spread."""

import numpy as np

from outsample.estimates.tested import Tested
from outsample.metrics.metric import Metric

BETWEEN_GROUPS = "between_groups"
FEWEST_OF_A_CLASS = 5  # in a group, for it to have a figure of its own


def spread_between_groups(metric: Metric, tested: Tested) -> float:
    """The standard deviation of the groups' values beyond chance (DerSimonian and Laird 1986)."""
    assert tested.groups is not None
    truth, kept = tested.truth, tested.predictions
    kept = kept.take(np.sort(np.unique(kept.row, return_index=True)[1]))  # each row once
    group = np.unique(tested.groups[kept.row], return_inverse=True)[1]
    classes = max(truth.classes, 1)
    cell = group * classes + (truth.y[kept.row] if truth.classes else 0)
    counts = np.bincount(cell, minlength=(group.max() + 1) * classes).reshape(-1, classes)
    large = counts.min(axis=1) >= FEWEST_OF_A_CLASS
    if np.count_nonzero(large) < 2:
        return np.nan
    segments = truth.segments(kept.take(large[group]), group[large[group]], len(large))
    values, squares = (
        metric.compute(segments),
        np.bincount(segments.segment, metric.influence(segments) ** 2, len(large)),
    )
    if np.count_nonzero(defined := ~np.isnan(values) & (squares > 0)) < 2:
        return np.nan
    values, weights = values[defined], segments.rows[defined] ** 2 / squares[defined]
    excess = weights @ (values - np.average(values, weights=weights)) ** 2 - (len(values) - 1)
    return float(np.sqrt(max(excess, 0) / (weights.sum() - weights @ weights / weights.sum())))
