"""The baseline in a panel, where each group has its own series in time, and by season."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from outsample.core.arrays import Array, Features, Floats, Ints
from outsample.core.errors import InputError
from outsample.data.dataset import Dataset
from outsample.splits.rolling import Extent, phases


def panel_groups(dataset: Dataset) -> Ints | None:
    """Each row's group, if the table has both a time and a group that the user named."""
    return None if dataset.time is None or dataset.group is None else dataset.groups


def by_season(dataset: Dataset, period: Extent) -> Dataset:
    """With a series of its own for each group and each moment in the period."""
    assert dataset.time is not None
    phase, groups = phases(dataset.time, period), panel_groups(dataset)
    count = int(phase.max()) + 1
    series = phase if groups is None else groups * count + phase
    if 2 * np.count_nonzero(np.bincount(series)[series] == 1) > len(series):
        raise InputError(
            f"most rows have no other that lies a whole number of periods of {period} away. "
            "Choose another period, or round the times."
        )
    return replace(dataset, groups=series, group="(season)", phases=count)


def last_values(groups: Ints, y: Floats, phases: int = 1) -> Floats:
    """By group code, the last of its values. A group with none gets the mean of the others'.

    The final entry is that mean too, and serves the code -1 and all larger codes. With `phases`,
    each run of that many codes is one group's, and a code with no value gets that group's last.
    """
    present, from_end = np.unique(groups[::-1], return_index=True)
    last = y[::-1][from_end]
    if phases == 1:
        values = np.full(present[-1] + 2, last.mean())
    else:
        values = last_values(groups // phases, y).repeat(phases)
    values[present] = last
    return values


def look_up(values: Floats, groups: Ints) -> Floats:
    return np.asarray(values[np.minimum(groups, len(values) - 1)])


@dataclass(frozen=True, eq=False)
class GroupsByColumn:
    """Reads each row's group code from the group's column."""

    column: Any
    codes: dict[Any, int]

    def __call__(self, X: pd.DataFrame) -> Ints:
        return np.array([[self.codes.get(label, -1)] for label in X[self.column]], dtype=np.intp)


@dataclass(frozen=True, eq=False)
class GroupsByRow:
    """Recognises the table's own rows, for a scorer, when no feature column holds the group."""

    hashes: Array
    groups: Ints
    expected: tuple[Ints, ...]  # sets of rows that are recognised even if some rows are alike

    def __call__(self, X: Features) -> Ints:
        asked = _row_hashes(X)
        for rows in self.expected:
            if np.array_equal(asked, self.hashes[rows]):
                return self.groups[rows, None]
        known = pd.DataFrame({"hash": self.hashes, "group": self.groups}).drop_duplicates()
        found = known.drop_duplicates("hash", keep=False).set_index("hash")["group"].reindex(asked)
        if found.hasnans:
            raise InputError(
                "this baseline predicts the last value of each group or season, and cannot tell "
                "which these rows are of. Keep the group among the feature columns."
            )
        return np.asarray(found, dtype=np.intp)[:, None]


def group_reader(dataset: Dataset, expected: tuple[Ints, ...]) -> GroupsByColumn | GroupsByRow:
    X, groups = dataset.X, dataset.groups
    assert groups is not None
    if isinstance(X, pd.DataFrame) and dataset.group in dataset.features:
        column = X.iloc[:, dataset.features.index(dataset.group)]
        pairs = pd.DataFrame({"label": column.to_numpy(), "code": groups}).dropna()
        pairs = pairs.drop_duplicates()
        if pairs["label"].is_unique:  # else the column only shares the group's name
            return GroupsByColumn(
                column.name, dict(zip(pairs["label"], pairs["code"], strict=True))
            )
    return GroupsByRow(_row_hashes(X), groups, expected)


def _row_hashes(X: Features) -> Array:
    indexed = isinstance(X, pd.DataFrame)
    if sparse.issparse(X):
        X = X @ np.sqrt(np.arange(X.shape[1]) + 2)
    frame = X if indexed else pd.DataFrame(X.reshape(len(X), -1))
    return np.asarray(pd.util.hash_pandas_object(frame, index=indexed))
