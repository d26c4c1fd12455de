"""What a table offers to splits that the user gives, and what they are checked against."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from outsample.core.arrays import Array, Features, Ints
from outsample.splits.layout import Layout


@dataclass(frozen=True, eq=False)
class Source:
    layout: Layout
    group: str | None  # the column that the user grouped by
    X: Features  # for a scikit-learn splitter
    rows: Ints  # each row's number in its table, for a splits file
    table_rows: int
    folds: Mapping[str, Array]  # the columns that name each row's fold
    folder: Path  # where a splits file is looked for
