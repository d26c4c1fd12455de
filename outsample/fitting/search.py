"""Nested tuning: a search inside one training set."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from zlib import crc32

import numpy as np

from outsample.core.arrays import Floats, Ints
from outsample.core.errors import InputError, one_line
from outsample.fitting.batches import Choice
from outsample.fitting.fits import Fits
from outsample.fitting.predicting import Order, predict
from outsample.fitting.scoring import predictions_of, split_values
from outsample.fitting.workspace import Workspace
from outsample.metrics.metric import Metric
from outsample.models.model import Model
from outsample.models.paths import rounds
from outsample.models.shortcuts.baseline import baseline_values
from outsample.splits.block import SplitBlock
from outsample.splits.derived import inner_folds

CANDIDATES_AT_ONCE = 32
# Scores that differ by less than this share could change places through rounding.
TOO_CLOSE = 1e-9


@dataclass(frozen=True)
class _Trial:
    """One candidate on the inner folds."""

    by_fold: Floats | None
    digest: int | None = None  # of its predictions, if its path rounds them
    error: str = ""


def choose(space: Workspace, model: Model, train: Ints) -> Choice:
    """The best candidate by the first metric; the earliest if several tie."""
    metric = space.plan.metrics[0]
    try:
        folds = inner_folds(space.dataset.layout.take(train), space.seed, space.method.gap)
    except InputError as error:
        return Choice(None, error=one_line(error))
    block = folds.within(train, len(space.dataset))
    # Candidates on one path are neighbours in this order, so that they are fitted together.
    trials = _try(space, sorted(model.candidates, key=lambda each: each.place or ()), block)
    choice = _choice(metric, model, trials)
    if rivals := _too_close_to_call(model, trials, choice):
        for rival in rivals:  # one at a time, so that they share no path
            trials |= _try(space, [rival], block)
        choice = _choice(metric, model, trials)
    return choice


def _try(space: Workspace, candidates: Sequence[Model], block: SplitBlock) -> dict[Model, _Trial]:
    metric, trials = space.plan.metrics[0], {}
    reference, every_fold = (
        baseline_values(space.for_skill, block, block),
        np.ones(len(block), bool),
    )
    for first in range(0, len(candidates), CANDIDATES_AT_ONCE):
        orders = [
            Order(candidate, every_fold, Fits.empty(candidate, space.classes, block))
            for candidate in candidates[first : first + CANDIDATES_AT_ONCE]
        ]
        predict(space, orders, block, block, space.method.alone, searching=True)
        for candidate, _, fits in orders:
            if fits.errors:  # as in GridSearchCV, a candidate that fails on any fold is out
                trials[candidate] = _Trial(None, error=next(iter(fits.errors.values())))
                continue
            predictions = predictions_of(space, candidate, fits, block, 0, reference)
            values = split_values(space, candidate, fits, [metric], "test", predictions, 0)
            digest = crc32(fits.output.value.data) if rounds(candidate) else None
            trials[candidate] = _Trial(values[metric.name], digest)
    return trials


def _choice(metric: Metric, model: Model, trials: Mapping[Model, _Trial]) -> Choice:
    found = [trials[each] for each in model.candidates]
    values = {number: each.by_fold for number, each in enumerate(found) if not each.error}
    return best_candidate(metric, values, [each.error for each in found if each.error])


def best_candidate(metric: Metric, by_fold: Mapping[int, Any], errors: Sequence[str]) -> Choice:
    """From the values of the candidates that are left, by their numbers."""
    table = np.array(list(by_fold.values()))
    if np.isnan(table).all():
        cause = errors[-1] if errors else f"{metric.name} is undefined on every inner fold"
        return Choice(None, error=f"cannot tune: {cause}")
    best, value = _best(metric, table)
    return Choice(list(by_fold)[best], value)


def _too_close_to_call(tuned: Model, trials: Mapping[Model, _Trial], choice: Choice) -> list[Model]:
    """The candidates that need separate fits, because a path's rounding may have ordered them."""
    if choice.candidate is None or all(each.digest is None for each in trials.values()):
        return []
    scored = {model: each.by_fold for model, each in trials.items() if each.by_fold is not None}
    best = scored[tuned.candidates[choice.candidate]]
    gaps = np.nansum(np.array(list(scored.values())) - best, axis=1)
    close = np.abs(gaps) <= TOO_CLOSE * np.nansum(np.abs(best))
    rivals = [model for model, is_close in zip(scored, close, strict=True) if is_close]
    # Penalties that leave no feature predict the same to the last bit, and tie in any fit.
    if len({trials[rival].digest for rival in rivals}) < 2:
        return []
    return [rival for rival in rivals if trials[rival].digest is not None]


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
