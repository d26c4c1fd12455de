"""Scoring every split of a block at once."""

from collections.abc import Sequence

import numpy as np

from outsample.core.arrays import Floats
from outsample.fitting.predicting import Outcome
from outsample.fitting.workspace import Workspace
from outsample.metrics.catalog import Metric
from outsample.metrics.segments import Predictions


def succeeded(predictions: Predictions, outcome: Outcome, start: int) -> Predictions:
    if not outcome.errors:
        return predictions
    return predictions.take(~np.isin(predictions.split - start, list(outcome.errors)))


def split_values(
    space: Workspace,
    outcome: Outcome,
    metrics: Sequence[Metric],
    part: str,
    predictions: Predictions,
    start: int,
) -> dict[str, Floats]:
    """Each metric on each split, from the predictions for one part of its rows."""
    segments = space.truth.segments(predictions, predictions.split - start, len(outcome.exact))
    values = {}
    for metric in metrics:
        if (part, metric.name) in outcome.scored:
            values[metric.name] = outcome.scored[part, metric.name]
        elif metric.needs != "estimator" and outcome.model.gives(metric):
            values[metric.name] = metric.compute(segments)
    return values
