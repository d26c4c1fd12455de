"""Paths: one fit that serves every candidate that differs only in one parameter.

Each path gives what separate fits would, and leaves them any candidate that it is unsure of.
"""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.pipeline import Pipeline

from outsample.core.arrays import Features, Floats, Ints
from outsample.models.feeding import Fit
from outsample.models.model import Model
from outsample.models.outputs import Output
from outsample.models.parts import last_step
from outsample.models.training import Training
from outsample.models.traits import Path, traits

# Neighbours whose distances differ by less than this share may come in either order.
_TIED = 1e-9

Served = Iterator[tuple[Model, Fit]]


def follow(training: Training, models: Sequence[Model], needs_estimators: bool) -> dict[Model, Fit]:
    """Fits, with their predictions, for those candidates of one path that it is sure of."""
    path = _path_of(models[0])
    if needs_estimators and not path.shorten:
        return {}
    walk = {"stages": _stages, "neighbours": _neighbours, "penalty": _penalty}[path.along]
    try:
        return dict(walk(training, sorted(models, key=_value)))
    except (Exception, SystemExit):
        return {}  # separate fits will tell which of the candidates fail


def rounds(model: Model) -> bool:
    """Whether its path's predictions differ from a separate fit's by rounding."""
    return model.place is not None and _path_of(model).along == "penalty"


def _path_of(model: Model) -> Path:
    path = traits(last_step(model.estimator)).path
    assert path
    return path


def _value(model: Model) -> Any:
    assert model.place
    return model.place.value


def _stages(training: Training, models: Sequence[Model]) -> Served:
    """The first rounds or trees of a long fit are those of a short one."""
    path = _path_of(models[-1])
    assert path.shorten
    X, X_asked = training.features(models[-1])
    whole = training.fit(models[-1], X)
    for model in models:
        last = copy(last_step(whole.estimator))
        setattr(last, path.parameter, _value(model))
        path.shorten(last, _value(model))
        yield model, _with_last_step(training, model, whole, last, X_asked)


def _neighbours(training: Training, models: Sequence[Model]) -> Served:
    """One search for the most neighbours holds every smaller number of them."""
    # From half of the rows on, scikit-learn searches in another way, which rounds differently.
    models = [model for model in models if _value(model) < len(training.rows) // 2]
    if len(models) < 2 or not _has_one_encoding(models[0]):
        return
    X, X_asked = training.features(models[-1])
    whole = training.fit(models[-1], X)
    searcher, queries = last_step(whole.estimator), X_asked
    if searcher is not whole.estimator and len(whole.estimator) > 1:
        queries = whole.estimator[:-1].transform(X_asked)
    distances, rows = searcher.kneighbors(queries)
    tied = np.diff(distances, axis=1) <= _TIED * distances[:, 1:]
    # Sums of numbers or of weights round by their order, which is open among equally near rows.
    sums = not training.dataset.classes or searcher.weights != "uniform"
    reordered = tied & (np.diff(training.dataset.y[training.rows][rows], axis=1) != 0)
    for model in models:
        k = _value(model)
        if k < _value(models[-1]) and (tied[:, k - 1].any() or (sums and reordered[:, :k].any())):
            continue
        last = copy(searcher)
        last.n_neighbors = k
        last.kneighbors = partial(_found, distances[:, :k].copy(), rows[:, :k].copy())
        yield model, _with_last_step(training, model, whole, last, X_asked)


def _found(distances: Floats, rows: Ints, X: Features, return_distance: bool = True) -> Any:
    """Stands in for `kneighbors`, so that the votes are still counted by scikit-learn."""
    return (distances, rows) if return_distance else rows


def _with_last_step(training: Training, model: Model, whole: Fit, last: Any, X: Features) -> Fit:
    estimator = last
    if type(whole.estimator) is Pipeline:
        estimator = copy(whole.estimator)
        estimator.steps = [*estimator.steps[:-1], (estimator.steps[-1][0], last)]
    fit = whole._replace(estimator=estimator, output=None)
    return fit._replace(output=training.predict(model, fit, X))


def _penalty(training: Training, models: Sequence[Model]) -> Served:
    """Coordinate descent needs only the inner products of X and y, which one QR factor holds.

    Each penalty starts from zero, as its own fit does. A warm start would stop elsewhere within
    the tolerance. So predictions differ from a separate fit's by rounding alone.
    """
    first = models[0]
    if not _has_one_encoding(first) or training.dataset.weights is not None:
        return
    solver, y = last_step(first.estimator), training.dataset.y[training.rows]
    X, X_asked = training.features(first)
    if solver is not first.estimator and len(first.estimator) > 1:
        before = training.unfitted(first)[:-1]
        X, X_asked = before.fit_transform(X, y), before.transform(X_asked)
    if not (_is_double(X) and _is_double(X_asked)):
        return
    table = np.empty((len(y), X.shape[1] + 1), order="F")
    table[:, :-1], table[:, -1] = X, y
    means = table.mean(axis=0) if solver.fit_intercept else np.zeros(table.shape[1])
    table -= means
    if not np.isfinite(table).all():
        return
    if len(table) > table.shape[1]:
        table = np.asfortranarray(np.linalg.qr(table, mode="r"))
    descend: Callable[..., Any] = partial(
        solver.path,
        table[:, :-1],
        table[:, -1],
        precompute=False,
        check_input=False,
        **{name: getattr(solver, name) for name in ("l1_ratio", "positive", "tol", "max_iter")},
    )
    per_row = len(y) / len(table)  # scikit-learn multiplies alpha by the number of rows
    with config_context(skip_parameter_validation=True):
        slopes = np.hstack([descend(alphas=[_value(each) * per_row])[1] for each in models]).T
    predicted = slopes @ np.asarray(X_asked, float).T + (means[-1] - slopes @ means[:-1])[:, None]
    if np.isfinite(predicted).all():
        no_classes = np.arange(0)
        for model, values in zip(models, predicted, strict=True):
            yield model, Fit(None, first.feeds[0].encoding, no_classes, no_classes, Output(values))


def _has_one_encoding(model: Model) -> bool:
    return len({feed.encoding for feed in model.feeds}) == 1


def _is_double(X: Features) -> bool:
    """Whether it is dense, and scikit-learn would work on it in double precision."""
    if sparse.issparse(X):
        return False
    dtype = np.asarray(X).dtype
    return bool(dtype == np.float64 or dtype.kind in "iu")
