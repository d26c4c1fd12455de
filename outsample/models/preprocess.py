"""Preprocessing, learned from training rows alone.

Numbers get the training mean where missing and are standardised. Categories follow them, one-hot
in sorted order; missing is a level, and an unseen level is all zeros. Dates become numbers.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from outsample.core.arrays import Array, Bools, Features, Floats, Ints
from outsample.core.limits import MAX_LEVELS, MAX_ONE_HOT_CELLS
from outsample.models.encoding import MISSING, Columns, Encoded


def level_cap(rows: int, levels: Sequence[int]) -> int:
    """How many of a column's most frequent levels are kept, so that one-hot fits in memory."""
    caps = np.arange(1, MAX_LEVELS + 1)
    cells = np.minimum(np.array(levels, dtype=int)[:, None], caps).sum(axis=0) * rows
    return max(20, int((cells <= MAX_ONE_HOT_CELLS).sum()))


@dataclass(frozen=True, eq=False)
class Scaling:
    """Means, scales and levels learned from one training set."""

    observed: Bools  # number columns that are wholly missing in training are dropped
    fill: Floats
    mean: Floats
    scale: Floats
    column: Ints  # each level's one-hot column, or -1; the last entry serves unknown levels

    @classmethod
    def learn(cls, train: Encoded, weights: Floats | None = None) -> "Scaling":
        def total(values: Array) -> Floats:
            sums = values.sum(axis=0) if weights is None else weights @ values / weights.mean()
            return np.asarray(sums)

        numbers, n = train.numbers, len(train.numbers)
        missing = np.isnan(numbers)
        observed, counts = np.ones(numbers.shape[1], bool), np.full(numbers.shape[1], float(n))
        if gaps := missing.any():
            observed, counts = ~missing.all(axis=0), n - total(missing)
            numbers = numbers.copy(order="K")
            numbers[missing] = 0
        fill = mean = total(numbers) / np.where(observed, counts, 1)
        if gaps:
            np.copyto(numbers, fill, where=missing)
            mean = total(numbers) / n
        # The corrected two-pass variance of Chan, Golub and LeVeque (1983), as scikit-learn's.
        deviations = numbers - mean
        drift = total(deviations)
        deviations **= 2
        variance = (total(deviations) - drift**2 / n) / n
        rounding = n * np.finfo(float).eps
        constant = variance <= rounding * variance + (rounding * mean) ** 2
        scale = np.sqrt(np.where(constant, 1, variance))
        return cls(observed, fill, mean, scale, _one_hot_columns(train))

    def terms(self, columns: Columns) -> list[tuple[int, Any]]:
        """For each column that it gives: the table's column, and the level if that has any."""
        numbers = [
            (i, None) for i, kept in zip(columns.numbers, self.observed, strict=True) if kept
        ]
        levels = [
            (i, level)
            for i, known in columns.levels.items()
            for level in (*known, *([MISSING] if i in columns.with_missing else []))
        ]
        return [*numbers, *(levels[code] for code in np.flatnonzero(self.column >= 0))]

    def apply(self, table: Encoded, as_sparse: bool = False) -> Features:
        numbers = table.numbers - self.mean
        np.copyto(numbers, self.fill - self.mean, where=np.isnan(numbers))
        numbers /= self.scale
        if not self.observed.all():
            numbers = numbers[:, self.observed]
        if not table.codes.size:
            return numbers
        n, first = numbers.shape
        column = self.column[table.codes]
        row, column, levels = np.nonzero(column >= 0)[0], column[column >= 0], self.column.max() + 1
        if as_sparse:
            one_hot = sparse.csr_matrix((np.ones(len(row)), (row, column)), shape=(n, levels))
            return sparse.hstack([sparse.csr_matrix(numbers), one_hot], format="csr")
        matrix = np.zeros((n, first + levels))
        matrix[:, :first] = numbers
        matrix[row, first + column] = 1
        return matrix


def _one_hot_columns(train: Encoded) -> Ints:
    counts = np.bincount(train.codes.ravel(), minlength=train.starts[-1] + 1)
    if train.starts[-1] > MAX_LEVELS or train.starts[-1] * len(train.codes) > MAX_ONE_HOT_CELLS:
        columns = np.split(counts[:-1], train.starts[1:-1])
        cap = level_cap(len(train.codes), [int(np.count_nonzero(column)) for column in columns])
        for column in columns:
            column[np.argsort(-column, kind="stable")[cap:]] = 0
    return np.where(counts > 0, np.cumsum(counts > 0) - 1, -1)


@dataclass(frozen=True, eq=False)
class SparseScaling:
    """A sparse matrix is scaled but not centred, which would fill it."""

    steps: Any

    def apply(self, table: Encoded, as_sparse: bool = False) -> Features:
        matrix = self.steps.transform(table.numbers)
        return matrix if as_sparse else matrix.toarray()


@dataclass(frozen=True, eq=False)
class Ordinal:
    """For trees: numbers as they are, then a code for each level that training rows hold.

    Past `most` levels in a column, the rarest count as missing, as unseen ones do.
    """

    code: Floats  # of each level, or NaN; the last entry serves unknown levels
    categorical: Bools  # the columns to split as sets. With two levels, a threshold does as well

    @classmethod
    def learn(cls, train: Encoded, most: int) -> "Ordinal":
        counts = np.bincount(train.codes.ravel(), minlength=train.starts[-1] + 1)
        code, categorical = np.full(len(counts), np.nan), [False] * train.numbers.shape[1]
        for start, stop in pairwise(train.starts):
            kept = np.sort(np.argsort(-counts[start:stop], kind="stable")[:most]) + start
            kept = kept[counts[kept] > 0]
            code[kept] = np.arange(len(kept))
            categorical.append(len(kept) > 2)
        return cls(code, np.array(categorical))

    def apply(self, table: Encoded, as_sparse: bool = False) -> Features:
        return np.hstack([table.numbers, self.code[table.codes]])


def learn(train: Encoded, weights: Floats | None = None) -> Scaling | SparseScaling:
    if not sparse.issparse(train.numbers):
        return Scaling.learn(train, weights)
    imputers = [SimpleImputer()] if np.isnan(train.numbers.data).any() else []
    steps = make_pipeline(*imputers, StandardScaler(with_mean=False))
    return SparseScaling(steps.fit(train.numbers, standardscaler__sample_weight=weights))


class Preprocessor(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """The same preprocessing, as a scikit-learn transformer."""

    def __init__(self, as_sparse: bool = False) -> None:
        self.as_sparse = as_sparse

    def fit(self, X: Features, y: Any = None) -> Self:
        columns = Columns.of(X)
        return self.adopt(X, columns, learn(columns.encode(X)))

    def adopt(
        self, X: Features, columns: Columns, scaling: Scaling | SparseScaling | Ordinal
    ) -> Self:
        """Use a scaling that has been learned from X already, instead of fitting again."""
        self.names_ = list(X.columns) if isinstance(X, pd.DataFrame) else None
        self.columns_, self.scaling_ = columns, scaling
        return self

    def transform(self, X: Features) -> Features:
        if self.names_ and isinstance(X, pd.DataFrame) and list(X.columns) != self.names_:
            X = X[self.names_]
        return self.scaling_.apply(self.columns_.encode(X), self.as_sparse)
