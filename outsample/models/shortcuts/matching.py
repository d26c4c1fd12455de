"""Which shortcut, if any, gives exactly what refitting a model would."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.pipeline import Pipeline

from outsample.core.arrays import Floats
from outsample.data.dataset import Dataset
from outsample.models.encoding import FeatureTable
from outsample.models.model import Model
from outsample.models.shortcuts.gaussian import lda, naive_bayes
from outsample.models.shortcuts.least_squares import least_squares
from outsample.models.shortcuts.logistic import is_weak, logistic
from outsample.models.shortcuts.neighbours import neighbours
from outsample.models.shortcuts.sufficient import Solved, SufficientStatistics
from outsample.models.traits import ShortcutName, traits

# Past these, a refit is as fast, or needs less memory.
MAX_WIDTH = 300
MAX_BASIS_CELLS = 20_000_000
# Distances per split, unless one row is tested. Where ties are likely, so is a wasted attempt.
MAX_DISTANCES, MAX_DISTANCES_WITH_TIES = 300_000, 30_000


@dataclass(frozen=True)
class Shortcut:
    # None for the baseline, which needs no basis.
    solve: Callable[[SufficientStatistics, Any, bool], Solved] | None
    estimator: Any
    scaled: bool = True

    @property
    def rounds(self) -> bool:
        """Whether its probabilities differ from a refit's by rounding. Shares of votes do not."""
        return self.solve is not neighbours

    def cells(self, rows: int, width: int, classes: int, asked: int, every_row: bool) -> int:
        """About how many numbers one split takes, which sizes the batches."""
        cells = asked * max(classes, 1)
        if self.solve is naive_bayes or not every_row:
            cells += asked * width
        if self.solve is neighbours:
            return cells + (asked + 1) * rows
        if self.solve is logistic:
            return cells + 3 * rows * (classes if classes > 2 else 1)
        return cells + width * (width + 4 * classes)


def find_shortcut(
    model: Model, dataset: Dataset, table: FeatureTable, asked: int
) -> Shortcut | None:
    """The shortcut for splits that each predict about `asked` rows."""
    estimator, n = model.estimator, len(dataset)
    if _declared(estimator) == "baseline":
        return Shortcut(None, estimator)
    if sparse.issparse(dataset.X) or dataset.X.ndim != 2:
        return None
    if model.preprocess:
        shortcut = _for_preprocessed(estimator, dataset, table, asked)
    else:
        shortcut = _for_own_regression(estimator, dataset)
    if shortcut and dataset.weights is not None and not _weighs(shortcut, dataset.weights, model):
        return None
    if shortcut and table.encoded.width <= min(MAX_WIDTH, MAX_BASIS_CELLS / n):
        return shortcut
    return None


def _weighs(shortcut: Shortcut, weights: Floats, model: Model) -> bool:
    """Its limits assume weights of moderate size. A user's imputer would ignore them."""
    if shortcut.solve is logistic and is_weak(model.estimator, max(len(weights), weights.sum())):
        return False
    moderate = 1e-3 < weights.mean() < 1e6 and weights.max() < 1e4 * weights.mean()
    return bool(moderate and model.preprocess and shortcut.solve in (least_squares, logistic))


def _for_preprocessed(
    estimator: Any, dataset: Dataset, table: FeatureTable, asked: int
) -> Shortcut | None:
    n, declared = len(dataset), _declared(estimator)
    if _is_least_squares(estimator, declared):
        return Shortcut(least_squares, estimator)
    if (
        declared == "logistic"
        and _converges(estimator)
        and (len(dataset.classes) == 2 or not is_weak(estimator, n))
    ):
        return Shortcut(logistic, estimator)
    if declared == "naive_bayes" and estimator.var_smoothing:
        return Shortcut(naive_bayes, estimator)
    if declared == "lda":
        return Shortcut(lda, estimator)
    if declared == "neighbours":
        continuous = any(len(np.unique(each)) > 0.8 * n for each in table.encoded.numbers.T)
        if asked == 1 or asked * n < (MAX_DISTANCES if continuous else MAX_DISTANCES_WITH_TIES):
            return Shortcut(neighbours, estimator)
    return None


def plain_neighbours(model: Model) -> int | None:
    """Their number, if the model is nearest neighbours with no other parameter changed."""
    plain = (
        model.preprocess and not model.takes_sparse and _declared(model.estimator) == "neighbours"
    )
    return model.estimator.n_neighbors if plain else None


def _declared(estimator: Any) -> ShortcutName | None:
    """Its class's shortcut, if all but the free parameters have their defaults."""
    known = traits(estimator)
    if known.shortcut and all(
        key in known.free or repr(getattr(estimator, key)) == repr(default)
        for key, default in _defaults(estimator.__class__).items()
    ):
        return known.shortcut
    return None


@cache
def _defaults(kind: type) -> dict[str, Any]:
    return dict(vars(kind()))


def _is_least_squares(estimator: Any, declared: ShortcutName | None) -> bool:
    """With no penalty at all, or with one that is positive."""
    alpha = getattr(estimator, "alpha", None)
    return declared == "least_squares" and (alpha is None or (np.ndim(alpha) == 0 and alpha > 0))


def _converges(estimator: Any) -> bool:
    return bool(
        estimator.solver.startswith("newton")
        and estimator.tol <= 1e-10
        and estimator.class_weight in (None, "balanced")
    )


def _for_own_regression(estimator: Any, dataset: Dataset) -> Shortcut | None:
    """Least squares on untouched columns: bare, or behind a mean imputer and a StandardScaler."""
    steps = [step for _, step in estimator.steps] if type(estimator) is Pipeline else [estimator]
    *before, last = steps
    imputed = bool(before) and _declared(before[0]) == "mean_imputer"
    scaled = bool(before) and _declared(before[-1]) == "standard_scaler"
    X = dataset.X
    dtypes = X.dtypes if isinstance(X, pd.DataFrame) else [X.dtype]
    if (
        len(before) == imputed + scaled
        and _is_least_squares(last, _declared(last))
        and all(isinstance(t, np.dtype) and (t.kind in "iu" or t == np.float64) for t in dtypes)
        and (imputed or not np.isnan(np.asarray(X, dtype=float)).any())
    ):
        return Shortcut(least_squares, last, scaled)
    return None
