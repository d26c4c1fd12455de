"""Preprocessing, learned from training rows alone.

Numbers get the training mean where missing and are standardised. Categories follow them, one-hot
in sorted order; missing is a level, and an unseen level is all zeros. Dates become numbers.

A table is encoded once, which learns nothing; each split then learns a `Scaling` on arrays.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from outsample.arrays import Bools, Features, Floats, Ints
from outsample.errors import InputError
from outsample.limits import MAX_LEVELS, MAX_ONE_HOT_CELLS


def level_cap(rows: int, levels: Sequence[int]) -> int:
    """How many of a column's most frequent levels are kept, so that one-hot fits in memory."""
    caps = np.arange(1, MAX_LEVELS + 1)
    cells = np.minimum(np.array(levels, dtype=int)[:, None], caps).sum(axis=0) * rows
    return max(20, int((cells <= MAX_ONE_HOT_CELLS).sum()))


@dataclass(frozen=True, eq=False)
class Encoded:
    """A table as arrays."""

    numbers: Any  # rows x columns, NaN where missing; a sparse matrix stays one
    codes: Ints  # rows x columns. Levels are numbered across all columns; -1 is unknown
    starts: Ints  # each column's first level, then the number of levels

    @property
    def width(self) -> int:
        return int(self.numbers.shape[1] + self.starts[-1])

    @property
    def mostly_zeros(self) -> bool:
        """Whether a sparse matrix would pay."""
        filled = self.numbers.shape[1] + self.codes.shape[1]
        return self.width > max(200, 10 * filled)

    def take(self, rows: Ints) -> "Encoded":
        # Sums over rows round differently in each memory order. Keeping the order that
        # scikit-learn would see gives its bits, and so breaks ties between neighbours as it does.
        if isinstance(self.numbers, np.ndarray) and not self.numbers.flags.c_contiguous:
            return Encoded(self.numbers.T.take(rows, axis=1).T, self.codes[rows], self.starts)
        return Encoded(self.numbers[rows], self.codes[rows], self.starts)


@dataclass(frozen=True, eq=False)
class Columns:
    """Which columns hold numbers, and the levels of those that hold categories."""

    numbers: list[int]
    levels: dict[int, list[Any]]
    with_missing: list[int]  # the columns of categories that have a level for missing

    @classmethod
    def of(cls, X: Features) -> "Columns":
        if _is_numeric_matrix(X):
            return cls(list(range(X.shape[1])), {}, [])
        frame = pd.DataFrame(X).infer_objects()
        numbers = [i for i, dtype in enumerate(frame.dtypes) if dtype.kind in "biufMm"]
        text = {i: frame.iloc[:, i] for i in sorted(set(range(frame.shape[1])) - set(numbers))}
        return cls(
            numbers,
            {
                i: pd.factorize(c.unique().astype(object), sort=True)[1].tolist()
                for i, c in text.items()
            },
            [i for i, column in text.items() if column.hasnans],
        )

    def encode(self, X: Features) -> Encoded:
        sizes = [len(levels) + (i in self.with_missing) for i, levels in self.levels.items()]
        starts = np.cumsum([0, *sizes])
        codes = np.empty((X.shape[0], len(sizes)), dtype=np.intp)
        if _is_numeric_matrix(X) and not sizes:
            numbers = (
                X.tocsr().astype(float) if sparse.issparse(X) else np.ascontiguousarray(X, float)
            )
            return Encoded(numbers, codes, starts)
        frame = pd.DataFrame(X).infer_objects()
        for j, (i, levels) in enumerate(self.levels.items()):
            column = frame.iloc[:, i]
            code = pd.Index(levels, dtype=object).get_indexer(column.astype(object))
            if i in self.with_missing:
                code[column.isna().to_numpy()] = len(levels)
            codes[:, j] = np.where(code < 0, -1, code + starts[j])
        return Encoded(_as_numbers(frame.iloc[:, self.numbers]), codes, starts)


@dataclass(frozen=True, eq=False)
class Table:
    """Feature columns, encoded on first need: a Pipeline's may be anything, such as texts."""

    X: Features

    @cached_property
    def columns(self) -> Columns:
        if self.X.ndim != 2 or not self.X.shape[1]:
            raise InputError("X must have rows and columns, unless the model is a Pipeline.")
        return Columns.of(self.X)

    @cached_property
    def encoded(self) -> Encoded:
        encoded = self.columns.encode(self.X)
        if np.isinf(encoded.numbers.data if sparse.issparse(self.X) else encoded.numbers).any():
            raise InputError("X holds an infinite value. Replace it with a number, or with NaN.")
        return encoded


def _is_numeric_matrix(X: Features) -> bool:
    return not isinstance(X, pd.DataFrame) and X.dtype.kind in "biuf"


def _as_numbers(frame: pd.DataFrame) -> Floats:
    for i, dtype in enumerate(frame.dtypes):
        if dtype.kind in "Mm":
            column = frame.iloc[:, i]
            if dtype.kind == "M":
                column = column - pd.Timestamp(0, unit="s", tz=column.dt.tz)
            frame.isetitem(i, column.dt.total_seconds())
    return np.asfortranarray(frame.to_numpy(dtype=float, na_value=np.nan))


@dataclass(frozen=True, eq=False)
class Scaling:
    """What one training set teaches."""

    observed: Bools  # number columns that are wholly missing in training are dropped
    fill: Floats
    mean: Floats
    scale: Floats
    column: Ints  # each level's one-hot column, or -1; the last entry serves unknown levels

    @classmethod
    def learn(cls, train: Encoded) -> "Scaling":
        numbers, n = train.numbers, len(train.numbers)
        missing = np.isnan(numbers)
        counts = n - missing.sum(axis=0)
        if gaps := missing.any():
            numbers = numbers.copy(order="K")
            numbers[missing] = 0
        fill = mean = numbers.sum(axis=0) / np.maximum(counts, 1)
        if gaps:
            np.copyto(numbers, fill, where=missing)
            mean = numbers.sum(axis=0) / n
        # The corrected two-pass variance of Chan, Golub and LeVeque (1983), as scikit-learn's.
        deviations = numbers - mean
        drift = deviations.sum(axis=0)
        deviations **= 2
        variance = (deviations.sum(axis=0) - drift**2 / n) / n
        rounding = n * np.finfo(float).eps
        constant = variance <= rounding * variance + (rounding * mean) ** 2
        scale = np.sqrt(np.where(constant, 1, variance))
        return cls(counts > 0, fill, mean, scale, _one_hot_columns(train))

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


def learn(train: Encoded) -> Scaling | SparseScaling:
    if not sparse.issparse(train.numbers):
        return Scaling.learn(train)
    imputers = [SimpleImputer()] if np.isnan(train.numbers.data).any() else []
    steps = make_pipeline(*imputers, StandardScaler(with_mean=False))
    return SparseScaling(steps.fit(train.numbers))


class Preprocessor(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """The same preprocessing, as a scikit-learn transformer."""

    def __init__(self, as_sparse: bool = False) -> None:
        self.as_sparse = as_sparse

    def fit(self, X: Features, y: Any = None) -> Self:
        columns = Columns.of(X)
        return self.adopt(X, columns, learn(columns.encode(X)))

    def adopt(self, X: Features, columns: Columns, scaling: Scaling | SparseScaling) -> Self:
        """Take over what has been learned already."""
        self.names_ = list(X.columns) if isinstance(X, pd.DataFrame) else None
        self.columns_, self.scaling_ = columns, scaling
        return self

    def transform(self, X: Features) -> Features:
        if self.names_ and isinstance(X, pd.DataFrame) and list(X.columns) != self.names_:
            X = X[self.names_]
        return self.scaling_.apply(self.columns_.encode(X), self.as_sparse)
