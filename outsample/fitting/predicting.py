"""Predictions for a block of splits: by a shortcut where that is safe, else by real fits."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import CancelledError
from typing import Any

import numpy as np

from outsample.arrays import Bools, Floats, Ints
from outsample.data.dataset import take_rows
from outsample.errors import one_line
from outsample.fitting.training import Training
from outsample.fitting.warning_log import noted
from outsample.fitting.workspace import Workspace
from outsample.metrics.sample import Predictions
from outsample.models.model import Model
from outsample.models.outputs import Output, at_threshold, sklearn_name
from outsample.shortcuts.baseline import baseline, training_means
from outsample.shortcuts.matching import Shortcut
from outsample.shortcuts.sets import Solved, TrainingSets
from outsample.splits.block import Block


class Outcome:
    """One model's predictions for the asked rows of a block, filled in as they come."""

    def __init__(self, space: Workspace, model: Model, asked: Block) -> None:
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

    def predictions(self, asked: Block, start: int, reference: Floats | None) -> Predictions:
        value, proba, score = self.output
        threshold = self.model.config.threshold
        if threshold is not None and proba is not None and self._positive is not None:
            value = at_threshold(proba, self._positive, threshold)
        return Predictions(asked.tested, asked.owner + start, value, proba, score, reference)


def baseline_values(space: Workspace, block: Block, asked: Block) -> Floats | None:
    """What the baseline predicts for each asked row of a numeric target."""
    y = space.dataset.y
    if space.classes:
        return None
    if space.dataset.time is None:
        return training_means(block, y)[asked.owner]
    return np.asarray(y[[block.train(i)[-1] for i in range(len(block))]][asked.owner])


def predict(
    space: Workspace,
    outcomes: Sequence[Outcome],
    block: Block,
    asked: Block,
    bootstrap: bool = False,
) -> None:
    """Fill in the outcomes. Each names the model or candidate to use on each split."""
    sets = None
    todo: dict[int, list[tuple[Outcome, Model]]] = {}
    for outcome in outcomes:
        for model, splits in outcome.choices.items():
            if shortcut := space.shortcut(model, -(-len(asked.tested) // len(asked))):
                if shortcut.solve is None:
                    solved = baseline(block, asked, space.dataset.y, space.classes)
                else:
                    sets = sets or TrainingSets(space.basis, block, asked)
                    solved = _solve(shortcut, sets, model)
                _accept(outcome, solved, splits & solved.safe, asked)
            for i in np.flatnonzero(splits & ~outcome.exact).tolist():
                todo.setdefault(i, []).append((outcome, model))
    for i, fits in sorted(todo.items()):
        training = Training(space, block.train(i), asked.test(i), bootstrap)
        for outcome, model in fits:
            if space.stopped:
                raise CancelledError
            with noted() as warned:
                try:
                    _refit(outcome, model, training, i, block, asked)
                except Exception as error:
                    outcome.errors[i] = one_line(error)
            # Separable classes have a finding that says more than the solver's complaints do.
            if not (outcome.separated[i] and model.unpenalised):
                outcome.warnings.update(sorted(warned))


def _solve(shortcut: Shortcut, sets: TrainingSets, model: Model) -> Solved:
    """Splits with a prediction that is not finite, or too close to call, are not safe."""
    assert shortcut.solve
    with np.errstate(all="ignore"):
        solved = shortcut.solve(sets, shortcut.estimator, shortcut.scaled)
        value, proba, _ = solved.output
        if proba is None:
            clear = np.isfinite(value)
        elif not shortcut.rounds:
            return solved
        elif proba.shape[1] == 2:
            threshold = model.config.threshold or 0.5
            clear = (np.abs(proba[:, 1] - threshold) > 1e-7) & (
                np.abs(proba[:, 0] - threshold) > 1e-7
            )
        else:
            top = np.partition(proba, -2, axis=1)
            clear = top[:, -1] - top[:, -2] > 1e-7
    solved.safe[sets.asked.owner[~clear]] = False
    return solved


def _accept(outcome: Outcome, solved: Solved, splits: Bools, asked: Block) -> None:
    entries = slice(None) if splits.all() else splits[asked.owner]
    outcome.put(entries, solved.output, entries)
    outcome.exact |= splits
    if solved.separated is not None:
        outcome.separated |= splits & solved.separated


def _refit(
    outcome: Outcome, model: Model, training: Training, i: int, block: Block, asked: Block
) -> None:
    space = training.space
    X_train, X_asked = training.features(model)
    estimator = training.fit(model, X_train)
    outcome.put(slice(*asked.bounds[i : i + 2]), training.predict(model, estimator, X_asked))
    if sklearn_name(estimator) == "LogisticRegression":
        fitted = (X_train @ estimator.coef_.T) + estimator.intercept_
        called = np.asarray(fitted).argmax(1) if fitted.shape[1] > 1 else np.ravel(fitted > 0) * 1
        outcome.separated[i] = (training.seen[called] == space.dataset.y[training.rows]).all()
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
