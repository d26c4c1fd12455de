"""Predictions for a block of splits: by a shortcut where that is safe, else by real fits."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import CancelledError
from typing import Any

import numpy as np

from outsample.core.arrays import Bools, Floats, Ints
from outsample.core.errors import one_line
from outsample.data.dataset import take_rows
from outsample.fitting.warning_log import noted
from outsample.fitting.workspace import Workspace
from outsample.metrics.segments import Predictions
from outsample.models.model import Model
from outsample.models.outputs import Output, at_threshold
from outsample.models.shortcuts.solving import Solver
from outsample.models.shortcuts.sufficient import Solved
from outsample.models.training import Training
from outsample.splits.block import SplitBlock


class Outcome:
    """One model's predictions for the asked rows of a block, filled in as they come."""

    def __init__(self, space: Workspace, model: Model, asked: SplitBlock) -> None:
        size, splits = len(asked.tested), len(asked)
        self.model, self._positive = model, space.dataset.positive
        self.output = Output(
            np.zeros(size, dtype=np.intp if space.classes else float),
            np.zeros((size, space.classes)) if model.has_proba else None,
            np.zeros(size) if model.has_score else None,
        )
        self.choices: dict[Model, Bools] = {model: np.ones(splits, dtype=bool)}
        self.exact = np.zeros(splits, dtype=bool)
        self.separated = np.zeros(splits, dtype=bool)
        self.errors: dict[int, str] = {}
        self.warnings: Counter[str] = Counter()
        self.scored = {
            (part, metric.name): np.full(splits, np.nan)
            for metric in space.scorers
            for part in ("test", "train")
        }

    def put(
        self, where: Bools | slice, output: Output, source: Bools | slice = slice(None)
    ) -> None:
        for mine, given in zip(self.output, output, strict=True):
            if mine is not None and given is not None:
                mine[where] = given[source]

    def predictions(self, asked: SplitBlock, start: int, reference: Floats | None) -> Predictions:
        value, proba, score = self.output
        threshold = self.model.config.threshold
        if threshold is not None and proba is not None and self._positive is not None:
            value = at_threshold(proba, self._positive, threshold)
        return Predictions(asked.tested, asked.owner + start, value, proba, score, reference)


def predict(
    space: Workspace,
    outcomes: Sequence[Outcome],
    block: SplitBlock,
    asked: SplitBlock,
    bootstrap: bool = False,
) -> None:
    """Fill in the outcomes. Each names the model or candidate to use on each split."""
    solver = Solver(space.dataset, lambda: space.basis, block, asked)
    todo: dict[int, list[tuple[Outcome, Model]]] = {}
    for outcome in outcomes:
        for model, splits in outcome.choices.items():
            if shortcut := space.shortcut(model, -(-len(asked.tested) // len(asked))):
                solved = solver.solve(shortcut)
                _accept(outcome, solved, splits & solved.safe, asked)
            for i in np.flatnonzero(splits & ~outcome.exact).tolist():
                todo.setdefault(i, []).append((outcome, model))
    for i, fits in sorted(todo.items()):
        training = Training(
            space.dataset,
            space.plan.table,
            block.train(i),
            asked.test(i),
            space.truth.seed,
            0,
            bootstrap,
        )
        for outcome, model in fits:
            if space.stopped:
                raise CancelledError
            with noted() as warned:
                try:
                    _refit(space, outcome, model, training, i, block, asked)
                except Exception as error:
                    outcome.errors[i] = one_line(error)
            # Separable classes have a finding that says more than the solver's complaints do.
            if not (outcome.separated[i] and model.unpenalised):
                outcome.warnings.update(sorted(warned))


def _accept(outcome: Outcome, solved: Solved, splits: Bools, asked: SplitBlock) -> None:
    entries = slice(None) if splits.all() else splits[asked.owner]
    outcome.put(entries, solved.output, entries)
    outcome.exact |= splits
    if solved.separated is not None:
        outcome.separated |= splits & solved.separated


def _refit(
    space: Workspace,
    outcome: Outcome,
    model: Model,
    training: Training,
    i: int,
    block: SplitBlock,
    asked: SplitBlock,
) -> None:
    X_train, X_asked = training.features(model)
    estimator = training.fit(model, X_train)
    outcome.put(slice(*asked.bounds[i : i + 2]), training.predict(model, estimator, X_asked))
    outcome.separated[i] = training.separates(estimator, X_train)
    if space.scorers:
        parts = {"test": block.test(i)} | ({} if asked is block else {"train": training.rows})
        for part, rows in parts.items():
            _run_scorers(outcome, training.as_fitted(model, estimator), space, part, i, rows)


def _run_scorers(
    outcome: Outcome, fitted: Any, space: Workspace, part: str, i: int, rows: Ints
) -> None:
    y = space.dataset.y[rows]
    X, y = take_rows(space.dataset.X, rows), fitted.classes_[y] if space.classes else y
    for metric in space.scorers if len(rows) else ():
        try:
            outcome.scored[part, metric.name][i] = metric.scorer(fitted, X, y)
        except Exception as error:  # the split's other metrics still stand
            outcome.warnings[f"{metric.name} is undefined there: {one_line(error)}"] += 1
