"""A table as arrays of numbers and level codes. Encoding learns nothing, so it is done once."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
from scipy import sparse

from outsample.core.arrays import Bools, Features, Floats, Ints
from outsample.core.errors import InputError

# What pandas says of Python objects that are really quantities, or moments.
_QUANTITIES = ("decimal", "floating", "integer", "mixed-integer-float")
_MOMENTS = ("date", "datetime", "datetime64", "period")

# What these are called where they count as levels.
MISSING, UNSEEN = "(missing)", "(unseen)"

# Each column in its place, with text as categories and dates as numbers. The others are the same,
# as `AsRenamed`, `AsFilled` and `AsCoded` adjust it.
NativeForm = Literal["native", "renamed", "filled", "coded"]
NATIVE_FORMS: tuple[NativeForm, ...] = get_args(NativeForm)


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
        frame = pd.DataFrame(X)
        numbers, levels, with_missing = [], {}, []
        for i, (name, column) in enumerate(frame.items()):
            if column.dtype.kind in "biufMm" or _held(column) in (*_QUANTITIES, *_MOMENTS):
                numbers.append(i)
                continue
            try:
                levels[i] = pd.factorize(column.unique().astype(object), sort=True)[1].tolist()
            except TypeError:
                raise InputError(
                    f'the column "{name}" holds neither numbers, dates nor labels. '
                    "Convert it, or leave it out."
                ) from None
            if column.hasnans:
                with_missing.append(i)
        return cls(numbers, levels, with_missing)

    def encode(self, X: Features) -> Encoded:
        sizes = [len(levels) + (i in self.with_missing) for i, levels in self.levels.items()]
        starts = np.cumsum([0, *sizes])
        codes = np.empty((X.shape[0], len(sizes)), dtype=np.intp)
        if _is_numeric_matrix(X) and not sizes:
            numbers = (
                X.tocsr().astype(float) if sparse.issparse(X) else np.ascontiguousarray(X, float)
            )
            return Encoded(numbers, codes, starts)
        frame = pd.DataFrame(X)
        for j, (i, levels) in enumerate(self.levels.items()):
            found, distinct = pd.factorize(frame.iloc[:, i])
            known = pd.Index(levels, dtype=object).get_indexer(distinct.astype(object))
            code = np.append(known, len(levels) if i in self.with_missing else -1)
            codes[:, j] = np.where(code < 0, -1, code + starts[j])[found]
        return Encoded(_as_numbers(frame.iloc[:, self.numbers]), codes, starts)


@dataclass(frozen=True, eq=False)
class AsNative:
    """Converts columns in their places, for estimators that take pandas categories."""

    numbers: list[int]  # the columns of dates and other quantities that become floats
    levels: dict[int, list[Any]]  # the columns that become categories
    ordered: frozenset[int] = frozenset()  # those of them whose levels have an order

    def __call__(self, X: Features) -> Features:
        if not self.numbers and not self.levels:
            return X
        frame = pd.DataFrame(X).copy(deep=False)
        for i, values in zip(self.numbers, _as_numbers(frame.iloc[:, self.numbers]).T, strict=True):
            frame.isetitem(i, values)
        for i, levels in self.levels.items():
            codes = pd.Index(levels, dtype=object).get_indexer(frame.iloc[:, i].astype(object))
            # XGBoost takes only text or whole numbers as levels.
            texts = all(isinstance(level, str) for level in levels)
            names = levels if texts else range(len(levels))
            frame.isetitem(i, pd.Categorical.from_codes(codes, names, i in self.ordered))
        return frame


@dataclass(frozen=True, eq=False)
class AsRenamed:
    """Native columns, named by position if LightGBM or XGBoost would refuse one of their names."""

    native: AsNative

    def __call__(self, X: Features) -> Features:
        frame = self.native(X)
        if not isinstance(frame, pd.DataFrame):
            return frame
        names = [str(name).replace(" ", "_") for name in frame.columns]  # as LightGBM does
        if len(set(names)) == len(names) and not re.search(r'[",:<[\]{}\s]', "".join(names)):
            return frame
        return _named_by_position(frame)


@dataclass(frozen=True, eq=False)
class AsCoded:
    """Native columns as one matrix, with codes for categories. Reading a frame takes longer."""

    native: AsNative

    def __call__(self, X: Features) -> Features:
        frame = self.native(X)
        if not isinstance(frame, pd.DataFrame):
            return frame
        matrix = np.empty(frame.shape)
        for i, (_, column) in enumerate(frame.items()):
            is_category = i in self.native.levels
            matrix[:, i] = column.cat.codes.where(column.notna()) if is_category else column
        return matrix


@dataclass(frozen=True, eq=False)
class AsFilled:
    """Native columns whose categories are texts with no gaps, as CatBoost needs them."""

    native: AsNative

    def __call__(self, X: Features) -> Features:
        frame = self.native(X)
        for i in self.native.levels:
            column = frame.iloc[:, i].cat
            levels = list(dict.fromkeys([*map(str, column.categories), MISSING, UNSEEN]))
            missing = pd.DataFrame(X).iloc[:, i].isna()
            other = np.where(missing, levels.index(MISSING), levels.index(UNSEEN))
            codes = np.where(column.codes < 0, other, column.codes)
            frame.isetitem(i, pd.Categorical.from_codes(codes, levels))
        repeats_a_name = isinstance(frame, pd.DataFrame) and frame.columns.has_duplicates
        return _named_by_position(frame) if repeats_a_name else frame


@dataclass(frozen=True, eq=False)
class FeatureTable:
    """Feature columns, encoded on first need: a Pipeline's may be anything, such as texts."""

    X: Features
    _converted: dict[NativeForm, Features] = field(default_factory=dict)

    @cached_property
    def columns(self) -> Columns:
        if self.X.ndim != 2 or not self.X.shape[1]:
            raise InputError(
                "X must have rows and columns, unless the model is a Pipeline. "
                "For one column, pass table[[name]]."
            )
        return Columns.of(self.X)

    @cached_property
    def encoded(self) -> Encoded:
        encoded = self.columns.encode(self.X)
        if np.isinf(encoded.numbers.data if sparse.issparse(self.X) else encoded.numbers).any():
            raise InputError("X holds an infinite value. Replace it with a number, or with NaN.")
        return encoded

    @cached_property
    def rows_with_gaps(self) -> Bools:
        if sparse.issparse(self.X):
            return np.asarray(np.isnan(self.X @ np.ones(self.X.shape[1])))
        return np.asarray(np.reshape(np.asarray(pd.isna(self.X)), (len(self.X), -1)).any(axis=1))

    @cached_property
    def not_numeric(self) -> list[Any]:
        """The names of the columns that scikit-learn cannot read as numbers."""
        if _is_numeric_matrix(self.X) and not self.columns.levels:
            return []
        frame, levels = pd.DataFrame(self.X), self.columns.levels
        return [
            name
            for i, (name, column) in enumerate(frame.items())
            if column.dtype.kind not in "biuf"
            and _held(pd.Series(levels[i]) if i in levels else column)
            not in (*_QUANTITIES, "boolean")
        ]

    @cached_property
    def as_native(self) -> AsNative:
        if _is_numeric_matrix(self.X):
            return AsNative([], {})
        dtypes = list(pd.DataFrame(self.X).dtypes)
        plain = [isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in dtypes]
        levels = {i: each for i, each in self._levels.items() if not _is_plain_category(dtypes[i])}
        # LightGBM splits an ordered category as it does a number.
        ordered = {i: list(dtypes[i].categories) for i in levels if _is_ordered(dtypes[i])}
        numbers = [i for i in self.columns.numbers if not plain[i]]
        return AsNative(numbers, levels | ordered, frozenset(ordered))

    @property
    def _levels(self) -> dict[int, list[Any]]:
        """XGBoost refuses a category with no level, as an empty column has."""
        return {i: each or [""] for i, each in self.columns.levels.items()}

    def converter(self, form: NativeForm) -> Callable[[Features], Features]:
        if form == "native":
            return self.as_native
        # These forms also adjust the columns that are categories already.
        every = AsNative(self.as_native.numbers, self._levels)
        if form == "coded":
            return AsCoded(every)
        return AsRenamed(every) if form == "renamed" else AsFilled(every)

    def converted(self, form: NativeForm) -> Features:
        if form not in self._converted:
            self._converted[form] = self.converter(form)(self.X)
        return self._converted[form]


def _named_by_position(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.set_axis([f"column_{i}" for i in range(frame.shape[1])], axis=1)


def _is_plain_category(dtype: Any) -> bool:
    """LightGBM and XGBoost refuse other levels, such as the intervals of `pd.cut`."""
    if dtype != "category" or dtype.categories.empty:
        return False
    return dtype.categories.inferred_type in ("string", "integer")


def _is_ordered(dtype: Any) -> bool:
    return bool(dtype == "category" and dtype.ordered and len(dtype.categories))


def _is_numeric_matrix(X: Features) -> bool:
    return not isinstance(X, pd.DataFrame) and X.dtype.kind in "biuf"


def _held(column: pd.Series) -> str:
    return str(pd.api.types.infer_dtype(column, skipna=True))


def _as_numbers(frame: pd.DataFrame) -> Floats:
    """Dates and durations become seconds."""
    for i in (i for i, dtype in enumerate(frame.dtypes) if dtype.kind not in "biuf"):
        column = frame.iloc[:, i]
        if isinstance(column.dtype, pd.PeriodDtype):
            column = column.dt.to_timestamp()
        if column.dtype.kind == "M" or _held(column) in _MOMENTS:
            column = pd.to_datetime(column, utc=True) - pd.Timestamp(0, unit="s", tz="UTC")
        if column.dtype.kind == "m":
            column = column.dt.total_seconds()
        frame.isetitem(i, column.to_numpy(dtype=float, na_value=np.nan))
    return np.asfortranarray(frame.to_numpy(dtype=float, na_value=np.nan))
