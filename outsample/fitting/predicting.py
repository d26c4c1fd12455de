"""Predictions for a block of splits: by a shortcut where that is safe, else by real fits."""

from collections.abc import Sequence
from concurrent.futures import CancelledError
from typing import NamedTuple

import numpy as np

from outsample.core.arrays import Bools
from outsample.core.errors import one_line
from outsample.fitting.conditions import noted_warnings
from outsample.fitting.fits import Fits
from outsample.fitting.permuting import permute_columns
from outsample.fitting.scorers import run_scorers
from outsample.fitting.workspace import Workspace
from outsample.models.model import Model
from outsample.models.paths import follow
from outsample.models.shortcuts.matching import Shortcut, plain_neighbours
from outsample.models.shortcuts.solving import Solver, clear_of
from outsample.models.training import Training
from outsample.splits.block import SplitBlock


class Order(NamedTuple):
    """A model or candidate, the splits to fit it on, and where its predictions go."""

    model: Model
    splits: Bools
    fits: Fits


def predict(
    space: Workspace,
    orders: Sequence[Order],
    block: SplitBlock,
    asked: SplitBlock,
    alone: bool,
    searching: bool = False,
) -> None:
    """Orders share each split's preprocessing, and the sums that shortcuts start from.

    When `searching`, the splits are inner folds, and candidates on one path share a fit too.
    """
    if not orders:
        return
    method, own = space.method, space.material(orders[0].model.view)
    solver, weights = Solver(own.dataset, own.basis, block, asked), own.dataset.weights
    refits: dict[int, list[Order]] = {}
    for order in orders:
        if shortcut := space.shortcut(order.model, -(-len(asked.tested) // len(asked))):
            _solve(solver, shortcut, order)
        for i in np.flatnonzero(order.splits & ~order.fits.exact).tolist():
            refits.setdefault(i, []).append(order)
    for i, waiting in sorted(refits.items()):
        train = block.train(i)
        training = Training(
            own.dataset,
            own.table,
            train if weights is None else train[weights[train] > 0],
            asked.test(i),
            space.seed,
            method.gap,
            method.splits.traits.with_replacement,
            alone,
        )
        if searching:
            waiting = _follow_paths(space, waiting, training, i, asked)
        for order in waiting:
            if space.stopped.is_set():
                raise CancelledError
            with noted_warnings() as warned:
                try:
                    _refit(space, order, training, i, block, asked, searching)
                except (Exception, SystemExit) as error:
                    order.fits.errors[i] = one_line(error)
            # Separable classes have a finding that says more than the solver's complaints do.
            if not (order.fits.separated[i] and order.model.unpenalised):
                order.fits.warnings.update(sorted(warned))


def _solve(solver: Solver, shortcut: Shortcut, order: Order) -> None:
    solved, asked, fits = solver.solve(shortcut), solver.asked, order.fits
    safe, threshold = order.splits & solved.safe, order.model.threshold
    if shortcut.solve and shortcut.rounds:
        # Rounding could move a row across the threshold, so a split with one near it is refitted.
        fits.rounded = True
        if threshold is not None and solved.output.proba is not None:
            close = asked.owner[
                ~clear_of(threshold, solved.output.proba[:, solver.dataset.positive])
            ]
            if safe[close].any():
                safe[close], fits.threshold = False, threshold
    entries = slice(None) if safe.all() else safe[asked.owner]
    fits.put(entries, solved.output, entries)
    fits.exact |= safe
    if solved.separated is not None:
        fits.separated |= safe & solved.separated


def _follow_paths(
    space: Workspace, orders: list[Order], training: Training, i: int, asked: SplitBlock
) -> list[Order]:
    """Returns the orders that are left to separate fits."""
    paths: dict[int, list[Model]] = {}
    for order in orders:
        if order.model.place:
            paths.setdefault(order.model.place.path, []).append(order.model)
    waiting = {order.model: order for order in orders}
    entries, by_scorer = slice(*asked.bounds[i : i + 2]), _ranks_by_scorer(space)
    for models in (models for models in paths.values() if len(models) > 1):
        if space.stopped.is_set():
            raise CancelledError
        for model, fit in follow(training, models, by_scorer).items():
            fits = waiting.pop(model).fits
            assert fit.output is not None
            fits.put(entries, fit.output)
            if by_scorer:
                run_scorers(
                    space,
                    training.as_fitted(model, fit, model.threshold),
                    {"test": training.asked},
                    fits,
                    i,
                )
    return list(waiting.values())


def _ranks_by_scorer(space: Workspace) -> bool:
    return space.plan.metrics[0].needs == "estimator"


def _refit(
    space: Workspace,
    order: Order,
    training: Training,
    i: int,
    block: SplitBlock,
    asked: SplitBlock,
    searching: bool,
) -> None:
    model, fits = order.model, order.fits
    X_train, X_asked = training.features(model)
    entries = slice(*asked.bounds[i : i + 2])
    if not space.needs_estimators and (k := plain_neighbours(model)):
        from outsample.models.kd_tree import by_tree, uses_a_tree

        if uses_a_tree(k, X_train):
            y = training.dataset.y[training.rows]
            fits.put(entries, by_tree(k, X_train, y, X_asked, space.classes))
            return
    estimator = training.fit(model, X_train)
    fits.put(entries, training.predict(model, estimator, X_asked))
    fits.separated[i] = training.separates(estimator, X_train)
    if searching and not _ranks_by_scorer(space):
        return
    threshold, purpose = fits.thresholds.get(i, model.threshold), space.method.purpose
    if purpose == "final" and not searching:
        fits.model = training.as_fitted(model, estimator, threshold)
    elif purpose == "importance" and not searching:
        fits.importance[i] = permute_columns(
            space, training, model, estimator, threshold, block.cut(i, i + 1)
        )
    elif space.scorers:
        parts = {"test": block.test(i)} | ({} if asked is block else {"train": training.rows})
        run_scorers(space, training.as_fitted(model, estimator, threshold), parts, fits, i)
