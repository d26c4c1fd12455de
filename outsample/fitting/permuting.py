"""Permutation importance (Breiman 2001), taken while a fitted model exists."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from outsample.core.arrays import Array, Bools, Features, Floats, Ints
from outsample.fitting.workspace import Workspace
from outsample.metrics.segments import Predictions
from outsample.models.feeding import Encoding, Fit
from outsample.models.model import Model
from outsample.models.outputs import Output, at_threshold, from_log
from outsample.models.shortcuts.baseline import baseline_values
from outsample.models.training import Training
from outsample.models.traits import traits
from outsample.splits.block import SplitBlock

SHUFFLES = 5
CELLS_AT_ONCE = 2_000_000


def permute_columns(
    space: Workspace,
    training: Training,
    model: Model,
    fit: Fit,
    threshold: float | None,
    split: SplitBlock,
) -> Floats:
    """For each column of the model: how much worse the metric gets, and the variance of that."""
    rows, metric, truth = training.asked, space.plan.inspected_metric, space.truth
    encoding = "raw" if fit.encoding == "original" else fit.encoding
    reference = baseline_values(space.for_skill, split, split)
    unit = np.unique(space.dataset.layout.unit[rows], return_inverse=True)[1]

    def scored(output: Output) -> tuple[Floats, Array]:
        """The merit on each copy of the rows, and each unit's influence on it."""
        copies, value = len(output.value) // len(rows), output.value
        if model.view.log_target:
            value = from_log(value)
        if threshold is not None and output.proba is not None and truth.positive is not None:
            value = at_threshold(output.proba, truth.positive, threshold)
        copy = np.arange(copies).repeat(len(rows))
        baseline = None if reference is None else np.tile(reference, copies)
        made = Predictions(np.tile(rows, copies), copy, value, *output[1:], baseline)
        segments = truth.segments(made, copy, copies)
        moves = np.nan_to_num(metric.influence(segments)) / len(rows)
        by_unit = np.bincount(copy * (unit.max() + 1) + np.tile(unit, copies), moves)
        return metric.merit(metric.compute(segments)), by_unit.reshape(copies, -1)

    X = training.encode(model, encoding, rows)
    (merit,), (moves,) = scored(_read(training, model, fit, X))
    donors = training.encode(model, encoding, _donors(space, rows))
    found = []
    for output in _shuffled(training, model, fit, encoding, X, donors):
        merits, shuffled = scored(output)
        change = moves - shuffled.reshape(-1, SHUFFLES, len(moves)).mean(axis=1)
        found.append([merit - merits.reshape(-1, SHUFFLES).mean(axis=1), (change**2).sum(axis=1)])
    return np.hstack(found)


def _donors(space: Workspace, rows: Ints) -> Ints:
    """The rows that lend their values, for each shuffle.

    A test set may hold a single group or a short period, within which some columns hardly vary. So
    with groups or time they come from the whole table.
    """
    dataset, rng = space.dataset, np.random.default_rng([space.seed, rows[0]])
    if dataset.groups is not None or dataset.time is not None:
        return rng.integers(len(dataset), size=SHUFFLES * len(rows))
    return np.concatenate([rng.permutation(rows) for _ in range(SHUFFLES)])


def _shuffled(
    training: Training, model: Model, fit: Fit, encoding: Encoding, X: Features, donors: Features
) -> Iterator[Output]:
    """Predictions by column, shuffle and row, for a few columns at a time."""
    source, count = training.sources(encoding), training.dataset.X.shape[1]
    every = np.tile(np.arange(X.shape[0]), SHUFFLES)
    X = X.take(every) if isinstance(X, pd.DataFrame) else X[every]
    linear = encoding == "one_hot" and _is_linear(fit, len(training.dataset.classes))
    step = max(1, CELLS_AT_ONCE // (X.shape[0] * (20 if linear else X.shape[1] or 1)))
    if linear:  # a column only adds its own term, so the rest need not be summed again
        slopes, change = np.ravel(fit.estimator.coef_), donors - X
        before = X @ slopes + np.ravel(fit.estimator.intercept_)
    for first in range(0, count, step):
        masks = source == np.arange(first, min(first + step, count))[:, None]
        if linear:
            scores = (np.asarray(change @ (masks * slopes).T).T + before).ravel()
            yield Output.of_log_odds(scores) if training.dataset.classes else Output(scores)
        else:
            yield _read(training, model, fit, _stacked([_mixed(X, donors, each) for each in masks]))


def _is_linear(fit: Fit, classes: int) -> bool:
    in_order = not classes or (classes == 2 and fit.seen.tolist() == [0, 1])
    return traits(fit.estimator).linear and in_order


def _mixed(X: Features, donors: Features, taken: Bools) -> Features:
    if sparse.issparse(X):
        return X.multiply(~taken).tocsr() + donors.multiply(taken).tocsr()
    if not isinstance(X, pd.DataFrame):
        return np.where(taken, donors, X)
    X = X.copy(deep=False)
    for i in np.flatnonzero(taken):
        X.isetitem(i, donors.iloc[:, i].array)
    return X


def _stacked(parts: list[Any]) -> Features:
    if sparse.issparse(parts[0]):
        return sparse.vstack(parts, format="csr")
    return (
        pd.concat(parts, ignore_index=True)
        if isinstance(parts[0], pd.DataFrame)
        else np.vstack(parts)
    )


def _read(training: Training, model: Model, fit: Fit, X: Features) -> Output:
    origin = training.dataset.origin
    return training.read(
        model, fit, origin.restore(X) if origin and fit.encoding == "original" else X
    )
