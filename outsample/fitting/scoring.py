"""From a batch's predictions to each split's metrics. Nothing here fits."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from outsample.core.arrays import Bools, Floats, Ints
from outsample.fitting.batches import Batch
from outsample.fitting.fits import Fits
from outsample.fitting.workspace import Workspace
from outsample.metrics.metric import Metric
from outsample.metrics.segments import Predictions
from outsample.models.fitted import FittedModel
from outsample.models.model import Model
from outsample.models.outputs import at_threshold
from outsample.models.shortcuts.baseline import baseline_values
from outsample.splits.block import SplitBlock


@dataclass(frozen=True, eq=False)
class ScoredBatch:
    """Dictionaries by split use the method's split numbers."""

    batch: Batch
    values: Mapping[str, Mapping[str, Floats]]  # by part (test, train, all), metric and split
    held_out: Predictions
    train_rows: Ints
    test_rows: Ints
    exact: Bools
    separated: Bools
    errors: Mapping[int, str]
    tuned: Mapping[int, tuple[str, float]]
    warnings: Counter[str]
    model: FittedModel | None
    importance: Mapping[int, Floats]


def score_batch(
    space: Workspace, batch: Batch, block: SplitBlock, asked: SplitBlock, fits: Fits
) -> ScoredBatch:
    model, start = space.plan.models[batch.model], 0 if batch.heat else batch.start
    reference = baseline_values(space.for_skill, block, asked)
    predictions = predictions_of(space, model, fits, asked, start, reference)
    by_part = {}
    for part, entries in _parts(space, block, asked).items():
        by_part[part] = each = predictions.take(entries)
        if fits.errors:
            by_part[part] = each.take(~np.isin(each.split - start, list(fits.errors)))
        elif model.given:
            by_part[part] = each.take(
                model.given.scored[model.given.positions(space.dataset)[each.row]]
            )
    values = {
        part: split_values(
            space,
            model,
            fits,
            space.metrics if part == "test" else space.plan.metrics,
            part,
            each,
            start,
        )
        for part, each in by_part.items()
        if not batch.heat  # its race scores it, on the rows that are fair for each choice
    }
    return ScoredBatch(
        batch,
        values,
        by_part["test"],
        block.train_sizes,
        block.test_sizes,
        fits.exact,
        fits.separated,
        {start + i: error for i, error in sorted(fits.errors.items())},
        {start + i: choice for i, choice in fits.tuned.items()},
        fits.warnings,
        fits.model,
        {start + i: found for i, found in fits.importance.items()},
    )


def predictions_of(
    space: Workspace,
    model: Model,
    fits: Fits,
    asked: SplitBlock,
    start: int,
    reference: Floats | None,
) -> Predictions:
    """The threshold is applied only here, so that another one needs no new fit."""
    value, proba, score = fits.output
    threshold, positive = model.threshold, space.dataset.positive
    if threshold is not None and proba is not None and positive is not None:
        value = at_threshold(proba, positive, threshold)
    return Predictions(asked.tested, asked.owner + start, value, proba, score, reference)


def split_values(
    space: Workspace,
    model: Model,
    fits: Fits,
    metrics: Sequence[Metric],
    part: str,
    predictions: Predictions,
    start: int,
) -> dict[str, Floats]:
    """Each metric on each split, from the predictions for one part of its rows."""
    count = len(fits.exact)
    segments = space.truth.segments(predictions, predictions.split - start, count)
    values = {}
    for metric in metrics:
        if metric.needs == "estimator":
            values[metric.name] = fits.scored.get(f"{part} {metric.name}", np.full(count, np.nan))
        elif model.gives(metric):
            values[metric.name] = metric.compute(segments)
    return values


def _parts(space: Workspace, block: SplitBlock, asked: SplitBlock) -> dict[str, Ints | slice]:
    """Where each split's test and training rows are, among its predictions."""
    if asked is block:
        return {"test": slice(None)}
    train = np.concatenate([i * block.n + block.train(i) for i in range(len(block))])
    parts: dict[str, Ints | slice] = {"test": block.owner * block.n + block.tested, "train": train}
    if space.method.splits.traits.with_replacement:
        parts["all"] = slice(None)
    return parts
