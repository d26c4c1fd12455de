"""Nested tuning: a grid search inside one training set."""

from dataclasses import dataclass

import numpy as np

from outsample.core.arrays import Floats, Ints
from outsample.core.errors import InputError, one_line
from outsample.fitting.fits import Fits
from outsample.fitting.predicting import Order, predict
from outsample.fitting.scoring import predictions_of, split_values
from outsample.fitting.workspace import Workspace
from outsample.metrics.catalog import Metric
from outsample.models.model import Model
from outsample.models.shortcuts.baseline import baseline_values
from outsample.splits.derived import inner_folds

CANDIDATES_AT_ONCE = 32


@dataclass(frozen=True)
class Choice:
    candidate: Model | None
    value: float = np.nan  # its first metric, averaged over the inner folds
    error: str = ""


def choose(space: Workspace, model: Model, train: Ints) -> Choice:
    """The best candidate by the first metric; the earliest if several tie."""
    metric = space.plan.metrics[0]
    try:
        folds = inner_folds(space.dataset.layout.take(train), space.seed, space.method.gap)
    except InputError as error:
        return Choice(None, error=one_line(error))
    block = folds.within(train, len(space.dataset))
    reference, every_fold = baseline_values(space.dataset, block, block), np.ones(len(block), bool)
    by_fold: dict[Model, Floats] = {}
    cause = f"{metric.name} is undefined on every inner fold"
    for first in range(0, len(model.candidates), CANDIDATES_AT_ONCE):
        orders = [
            Order(candidate, every_fold, Fits.empty(candidate, space.classes, block))
            for candidate in model.candidates[first : first + CANDIDATES_AT_ONCE]
        ]
        predict(space, orders, block, block)
        for candidate, _, fits in orders:
            if fits.errors:  # as in GridSearchCV, a candidate that fails on any fold is out
                cause = next(iter(fits.errors.values()))
                continue
            predictions = predictions_of(space, candidate, fits, block, 0, reference)
            values = split_values(space, candidate, fits, [metric], "test", predictions, 0)
            by_fold[candidate] = values[metric.name]
    table = np.array(list(by_fold.values()))
    if np.isnan(table).all():
        return Choice(None, error=f"cannot tune: {cause}")
    best, value = _best(metric, table)
    return Choice(list(by_fold)[best], value)


def _best(metric: Metric, table: Floats) -> tuple[int, float]:
    """The best row of candidates x folds, and its mean. An undefined fold never helps.

    A fold that no candidate defines is left out. On any other, undefined counts as the metric's
    worst value; if it has none, the candidates with the fewest such folds go first.
    """
    table = table[:, ~np.isnan(table).all(axis=0)]
    worst = min(metric.range, key=metric.merit)
    if np.isfinite(worst):
        table = np.where(np.isnan(table), worst, table)
    undefined = np.isnan(table).sum(axis=1)
    rows = np.flatnonzero(undefined == undefined.min())
    means = np.nanmean(table[rows], axis=1)
    merit = metric.merit(means)
    # Candidates that tie in theory differ by rounding, which must not choose among them.
    best = int(np.argmax(np.isclose(merit, merit.max(), rtol=1e-11, atol=0)))
    return int(rows[best]), float(means[best])
