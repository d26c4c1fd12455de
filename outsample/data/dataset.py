"""The Dataset: a table after it has been read, checked and given roles."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd

from outsample.core.arrays import Array, Features, Floats, Ints
from outsample.core.finding import Finding
from outsample.data.names import Names
from outsample.data.origin import Origin
from outsample.splits.layout import Layout
from outsample.splits.source import Source

if TYPE_CHECKING:
    from outsample.data.cleaning import Cleaning
    from outsample.data.written import Written

Task = Literal["classification", "regression"]
ColumnKind = Literal["number", "category", "date", "text", "empty"]
Role = Literal["feature", "target", "group", "time", "folds", "weight", "predictions", "left out"]


@dataclass(frozen=True)
class ColumnUse:
    """How one column of the table is used, for `outsample check`."""

    name: str
    kind: ColumnKind
    role: Role
    missing: int
    distinct: int
    reason: str = ""


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows with a target, ready to be split. Every array has one entry per row of `X`.

    In a DataFrame `X`, numbers have a numeric dtype and dates a datetime one; any other column
    holds categories.
    """

    X: Features
    y: Array  # class codes 0, 1, ... into `classes`, or floats
    rows: Ints  # each row's number among the table's data rows, from 0
    target: str = "y"
    classes: tuple[Any, ...] = ()  # the labels, sorted, as plain Python values; none for regression
    positive: int | None = None  # the code of the positive class, with two classes
    groups: Ints | None = None  # rows with one code never straddle a split
    group: str | None = None  # the column that is grouped by; None if `groups` only ties copies
    group_inferred: bool = False  # whether `group` is an id that recurs, which nobody named
    group_labels: Array | None = None  # each row's value in the column `group`
    time: Array | None = None  # datetime64 or numbers, none missing
    time_column: str | None = None
    phases: int = 1  # for a seasonal baseline: how many of the codes in `groups` each group has
    weights: Floats | None = None
    weight_column: str | None = None
    others: pd.DataFrame | None = None  # columns that are no features, where a run needs them
    folds: Mapping[str, Array] = field(default_factory=dict)  # columns named by `predefined`
    test_rows: int = 0  # the last this many rows came from the file `data.test`
    table_rows: int = 0  # data rows in the first file, with or without a target; 0 if unknown
    source: str = "data"  # the file's name, `sklearn:iris` or `query`; never a URL
    columns: tuple[ColumnUse, ...] = ()
    findings: tuple[Finding, ...] = ()
    # From raw rows to the columns of `X`; None where `X` was given as it is.
    cleaning: "Cleaning | None" = None
    written: "Written | None" = None  # the table before cleaning, if a frozen model may read it
    origin: Origin | None = None  # if `X` was given as a polars or Arrow frame

    def __len__(self) -> int:
        return len(self.y)

    @property
    def task(self) -> Task:
        return "classification" if self.classes else "regression"

    @property
    def features(self) -> list[str]:
        if isinstance(self.X, pd.DataFrame):
            return [str(name) for name in self.X.columns]
        return [f"x{i}" for i in range(self.X.shape[1] if self.X.ndim > 1 else 1)]

    def has_column(self, name: str) -> bool:
        return Names(self._column_names).has(name)

    def column(self, name: str, setting: str) -> pd.Series:
        """A feature or one of `others`, by the name that `setting` gives. Never the target."""
        name = Names(self._column_names).find(name, setting)
        if self.others is not None and name in self.others:
            return self.others[name].reset_index(drop=True)
        if self.X.ndim == 1:
            return pd.Series(self.X, name=name)
        values = take_columns(self.X, [self.features.index(name)])
        frame = pd.DataFrame(values.toarray() if hasattr(values, "toarray") else values)
        return frame.iloc[:, 0].infer_objects().reset_index(drop=True).rename(name)

    @property
    def _column_names(self) -> list[str]:
        return list(dict.fromkeys([*self.features, *([] if self.others is None else self.others)]))

    @cached_property
    def layout(self) -> Layout:
        layout = Layout(self.y, bool(self.classes), self.groups, self.time)
        if not self.group_inferred:
            return layout
        why = f'"{self.group}" is an id that recurs; data.group: false undoes its groups'
        return replace(layout, groups_noun=f"groups ({why})")

    def as_source(self, folder: Path) -> Source:
        # Only a group that the user named is a reason to refuse the user's own splits.
        named = None if self.group_inferred else self.group
        return Source(self.layout, named, self.X, self.rows, self.table_rows, self.folds, folder)

    def take(self, positions: Ints) -> "Dataset":
        """The same table, cut down to some rows. Class codes keep their meaning."""
        return replace(
            self,
            X=take_rows(self.X, positions),
            y=self.y[positions],
            rows=self.rows[positions],
            groups=None if self.groups is None else self.groups[positions],
            group_labels=None if self.group_labels is None else self.group_labels[positions],
            time=None if self.time is None else self.time[positions],
            weights=None if self.weights is None else self.weights[positions],
            others=None if self.others is None else self.others.take(positions),
            folds={name: values[positions] for name, values in self.folds.items()},
            test_rows=0,
        )


def take_rows(X: Features, positions: Ints) -> Features:
    return X.take(positions) if isinstance(X, pd.DataFrame) else X[positions]


def take_columns(X: Features, positions: Sequence[int]) -> Features:
    return X.iloc[:, list(positions)] if isinstance(X, pd.DataFrame) else X[:, list(positions)]
