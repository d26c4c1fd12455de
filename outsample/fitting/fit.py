"""The one function that fits: a batch in, a record out, whatever process runs it."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from outsample.config.describing import describe
from outsample.core.arrays import Bools, Floats, Ints
from outsample.fitting.batches import Batch
from outsample.fitting.predicting import Outcome, predict
from outsample.fitting.scoring import split_values, succeeded
from outsample.fitting.threads import fitting_conditions
from outsample.fitting.tuning import choose
from outsample.fitting.workspace import Workspace
from outsample.metrics.segments import Predictions
from outsample.models.shortcuts.baseline import baseline_values
from outsample.splits.block import SplitBlock
from outsample.splits.methods import Method


@dataclass(frozen=True, eq=False)
class BatchScores:
    """One model on one batch. Dictionaries by split use the method's split numbers."""

    values: Mapping[str, Mapping[str, Floats]]  # by part (test, train, all), metric and split
    held_out: Predictions
    exact: Bools
    separated: Bools
    errors: Mapping[int, str]
    tuned: Mapping[int, tuple[str, float]]  # the chosen parameters as JSON, and their inner value
    warnings: Counter[str]


@dataclass(frozen=True, eq=False)
class Record:
    batch: Batch
    metrics: tuple[str, ...]  # those that the user asked for
    train_rows: Ints
    test_rows: Ints
    scores: Mapping[str, BatchScores]

    def series(self) -> Iterator[tuple[str, str, int, Floats]]:
        """(model, metric, first split, held-out values), for the splits that users see."""
        for model, scores in () if self.batch.extra else self.scores.items():
            for metric, values in scores.values["test"].items():
                if metric in self.metrics:
                    yield model, metric, self.batch.start, values


def fit_batch(space: Workspace, batch: Batch) -> Record:
    plan, start = space.plan, batch.start
    method = plan.methods[batch.method]
    splits = method.extra if batch.extra and method.extra else method.splits
    block = splits.block(start, batch.stop)
    asked = block.testing_all() if batch.every_row else block
    outcomes = [Outcome(space, plan.models[label], asked) for label in batch.models]
    with fitting_conditions(space, batch.alone):
        tuned = _tune(space, outcomes, block, method.config)
        predict(space, outcomes, block, asked, method.splits.design == "bootstrap")
        parts = _parts(block, splits.design == "bootstrap") if batch.every_row else {}
        scores, reference = {}, baseline_values(space.dataset, block, asked)
        for outcome in outcomes:
            predictions = outcome.predictions(asked, start, reference)
            by_part = {
                part: succeeded(predictions.take(entries), outcome, start)
                for part, entries in (parts or {"test": slice(None)}).items()
            }
            scores[outcome.model.name] = BatchScores(
                {
                    part: split_values(
                        space,
                        outcome,
                        space.metrics if part == "test" else plan.metrics,
                        part,
                        each,
                        start,
                    )
                    for part, each in by_part.items()
                },
                by_part["test"],
                outcome.exact,
                outcome.separated,
                {start + i: error for i, error in sorted(outcome.errors.items())},
                {start + i: choice for i, choice in tuned.get(outcome, {}).items()},
                outcome.warnings,
            )
    names = tuple(metric.name for metric in plan.metrics)
    return Record(batch, names, block.train_sizes, block.test_sizes, scores)


def _parts(block: SplitBlock, with_all: bool) -> dict[str, Ints | slice]:
    """Where each split's test and training rows are, among its predictions for every row."""
    train = np.concatenate([i * block.n + block.train(i) for i in range(len(block))])
    parts: dict[str, Ints | slice] = {"test": block.owner * block.n + block.tested, "train": train}
    return parts | {"all": slice(None)} if with_all else parts


def _tune(
    space: Workspace, outcomes: list[Outcome], block: SplitBlock, method: Method
) -> dict[Outcome, dict[int, tuple[str, float]]]:
    """Point each tuned model's outcome at the candidate that each split chooses."""
    tuned: dict[Outcome, dict[int, tuple[str, float]]] = {
        outcome: {} for outcome in outcomes if outcome.model.candidates
    }
    for outcome in tuned:
        outcome.choices.clear()
    for i in range(len(block)) if tuned else ():
        choices = choose(space, [outcome.model for outcome in tuned], block.train(i), method)
        for outcome, choice in zip(tuned, choices, strict=True):
            if choice.candidate is None:
                outcome.errors[i] = choice.error
            else:
                outcome.choices.setdefault(choice.candidate, np.zeros(len(block), bool))[i] = True
                tuned[outcome][i] = json.dumps(describe(choice.candidate.chosen)), choice.value
    return tuned
