"""Which rows a model was trained on, as counts of hashes. No value is kept."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.util import hash_array

from outsample.core.arrays import Array, Bools
from outsample.data.categories import label_key
from outsample.data.dataset import Dataset
from outsample.data.target import class_key

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_BITS_DROPPED = np.uint64(16)  # so that a hash cannot be run backwards


@dataclass(frozen=True, eq=False)
class SeenRows:
    """Rows are known by the model's columns and their time and group, not by their number."""

    columns: list[str]
    inputs: Array  # for each distinct row, a hash of those columns
    outcomes: Array  # and a hash of them with the target, in ascending order
    counts: Array

    @classmethod
    def of(cls, dataset: Dataset, features: list[str]) -> Self:
        named = [name for name in (dataset.time_column, dataset.group) if name is not None]
        columns = list(dict.fromkeys([*features, *filter(dataset.has_column, named)]))
        inputs, outcomes = _hashes(dataset, columns)
        outcomes, first, counts = np.unique(outcomes, return_index=True, return_counts=True)
        return cls(columns, inputs[first], outcomes, counts)

    def new(self, dataset: Dataset) -> Bools:
        """In doubt a row counts as seen, and the doubt never depends on its own target.

        Of rows that are alike in all these columns, those beyond the remembered counts are new,
        unless some of the remembered ones have gone or have changed their target.
        """
        inputs, outcomes = _hashes(dataset, self.columns)
        order = dataset.layout.in_time_order(np.arange(len(dataset)))
        earlier = np.empty(len(dataset), dtype=np.intp)
        earlier[order] = pd.Series(outcomes[order]).groupby(outcomes[order]).cumcount()
        remembered = pd.Series(self.counts, self.outcomes)
        present = pd.Series(outcomes).value_counts().reindex(self.outcomes, fill_value=0)
        new = earlier >= remembered.reindex(outcomes, fill_value=0).to_numpy()
        new &= ~np.isin(inputs, self.inputs[present.to_numpy() < self.counts])
        if dataset.groups is not None and dataset.time is None:
            new &= ~np.isin(dataset.groups, dataset.groups[~new])
        return np.asarray(new)

    def unrecognised(self, dataset: Dataset) -> int:
        """How many of the training rows are not found, if they may be there with changed values.

        That is so if the table is long enough to hold them all, and yet most are missing.
        """
        missing = int(self.counts[~np.isin(self.inputs, _hashes(dataset, self.columns)[0])].sum())
        return missing if self.counts.sum() <= min(len(dataset), 2 * missing) else 0

    def save(self, file: Path) -> None:
        np.savez_compressed(file, **vars(self))

    @classmethod
    def load(cls, file: Path) -> Self:
        with np.load(file) as arrays:
            return cls(
                arrays["columns"].tolist(), arrays["inputs"], arrays["outcomes"], arrays["counts"]
            )


def _hashes(dataset: Dataset, columns: list[str]) -> tuple[Array, Array]:
    inputs = np.zeros(len(dataset), dtype=np.uint64)
    for name in columns:
        column = dataset.column(name, "the columns by which it knows its training rows")
        inputs = hash_array(inputs * _MULTIPLIER + _of_column(column))
    labels = np.array([class_key(each) for each in dataset.classes], dtype=object)
    target = hash_array(labels)[dataset.y] if dataset.classes else _of_numbers(dataset.y)
    return inputs >> _BITS_DROPPED, hash_array(inputs * _MULTIPLIER + target) >> _BITS_DROPPED


def _of_column(column: pd.Series) -> Array:
    """The same for a value whether it is read as a number or as a label, in any spelling."""
    if column.dtype.kind == "M":
        seconds = (pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
        return np.asarray(hash_array(seconds.fillna(np.inf).to_numpy()))
    if column.dtype.kind in "iuf":
        return _of_numbers(column)
    codes, levels = pd.factorize(column)
    keys = np.array([*(label_key(str(each)) for each in levels), "inf"], dtype=object)
    numbers = pd.to_numeric(keys, errors="coerce")
    return np.asarray(np.where(pd.isna(numbers), hash_array(keys), _of_numbers(numbers))[codes])


def _of_numbers(values: Any) -> Array:
    """Whole numbers count in full. Others are rounded, as another export may write fewer digits."""
    exact = np.nan_to_num(np.asarray(values, dtype=float), nan=np.inf, posinf=np.inf) + 0.0
    with np.errstate(over="ignore"):
        return np.asarray(
            hash_array(np.where(exact == np.rint(exact), exact, exact.astype(np.float32)))
        )
