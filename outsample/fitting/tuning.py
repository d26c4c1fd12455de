"""Nested tuning: a grid search inside one training set."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from outsample.core.arrays import Ints
from outsample.core.errors import InputError, one_line
from outsample.fitting.predicting import Outcome, predict
from outsample.fitting.scoring import split_values
from outsample.fitting.workspace import Workspace
from outsample.metrics.segments import mean_defined
from outsample.models.model import Model
from outsample.models.shortcuts.baseline import baseline_values
from outsample.splits.derived import inner_folds
from outsample.splits.methods import Method

CANDIDATES_AT_ONCE = 32


@dataclass(frozen=True)
class Choice:
    candidate: Model | None
    value: float = np.nan  # its first metric, averaged over the inner folds
    error: str = ""


def choose(
    space: Workspace, models: Sequence[Model], train: Ints, outer: Method | None
) -> list[Choice]:
    """Each model's best candidate by the first metric; the earliest if several tie."""
    metric = space.plan.metrics[0]
    try:
        folds = inner_folds(space.layout.take(train), space.truth.seed, getattr(outer, "gap", 0))
    except InputError as error:
        return [Choice(None, error=one_line(error))] * len(models)
    block = folds.within(train, len(space.dataset))
    reference = baseline_values(space.dataset, block, block)
    candidates = [candidate for model in models for candidate in model.candidates]
    values: dict[Model, float] = {}
    errors: dict[str, str] = {}
    for first in range(0, len(candidates), CANDIDATES_AT_ONCE):
        outcomes = [
            Outcome(space, c, block) for c in candidates[first : first + CANDIDATES_AT_ONCE]
        ]
        predict(space, outcomes, block, block)
        for outcome in outcomes:
            predictions = outcome.predictions(block, 0, reference)
            by_fold = split_values(space, outcome, [metric], "test", predictions, 0)[metric.name]
            # As in GridSearchCV, a candidate that fails on any fold is out.
            if outcome.errors:
                errors[outcome.model.name] = next(iter(outcome.errors.values()))
            elif not np.isnan(value := mean_defined(by_fold)):
                values[outcome.model] = value
    choices = []
    for model in models:
        if scored := [candidate for candidate in model.candidates if candidate in values]:
            best = max(scored, key=lambda candidate: metric.merit(values[candidate]))
            choices.append(Choice(best, values[best]))
        else:
            cause = errors.get(model.name, f"{metric.name} is undefined on every inner fold")
            choices.append(Choice(None, error=f"cannot tune: {cause}"))
    return choices
