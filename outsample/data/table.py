"""A table as its source gave it: named columns whose cells are not yet understood."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from outsample.core.arrays import Ints
from outsample.core.errors import InputError
from outsample.core.finding import Finding
from outsample.core.limits import MAX_CELLS, MAX_COLUMNS
from outsample.data.cells import Cells, as_cells, as_text
from outsample.data.names import Names, quoted


@dataclass(frozen=True, eq=False)
class RawTable:
    columns: dict[str, Cells]
    lines: Ints | None = None  # where each row stands in a text file or a sheet, from 1
    separator: str | None = None
    categorical: frozenset[str] = frozenset()  # declared so by the source
    test_rows: int = 0  # the last this many rows came from `data.test`
    findings: tuple[Finding, ...] = ()

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def locate(self, row: int) -> str:
        """A row, for a message."""
        first_test_row = len(self) - self.test_rows
        place = f"row {row}" if row < first_test_row else f"data.test's row {row - first_test_row}"
        return f"{place} ({'from 0' if self.lines is None else f'line {self.lines[row]}'})"


def check_size(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"{columns:,} columns are past the limit of {MAX_COLUMNS:,}. Export fewer columns."
        )
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"{rows:,} rows of {columns:,} columns are past the limit of {MAX_CELLS:,} cells. "
            "Export a sample of the rows, or fewer columns."
        )


def column_names(header: Sequence[object]) -> list[str]:
    """Trimmed and distinct. A column without a name gets the one that pandas would give it."""
    names = [_trimmed(str(name)) or f"Unnamed: {i}" for i, name in enumerate(header)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(
            f"duplicate column name: more than one column is called {quoted(repeated)}. "
            "Give each its own name."
        )
    return names


def _trimmed(name: str) -> str:
    return " ".join(name.split())


def frame_table(frame: pd.DataFrame) -> RawTable:
    check_size(*frame.shape)
    columns = dict(
        zip(column_names(frame.columns), (each for _, each in frame.items()), strict=True)
    )
    return RawTable(
        {name: as_cells(values) for name, values in columns.items()},
        categorical=frozenset(name for name, each in columns.items() if each.dtype == "category"),
    )


def with_test_rows(table: RawTable, test: RawTable, needed: Collection[str]) -> RawTable:
    """One table, so that both are cleaned alike. Columns that are not `needed` may be lacking."""
    names, columns = Names(test.columns), {}
    for name, cells in table.columns.items():
        if name in needed:
            more = test.columns[names.find(name, "data.test")]
        else:
            more = test.columns.get(name, pa.nulls(len(test), cells.type))
        parts = [cells, more] if cells.type == more.type else [as_text(cells), as_text(more)]
        columns[name] = pa.concat_arrays(parts)
    check_size(len(table) + len(test), len(columns))
    lines = None
    if table.lines is not None and test.lines is not None:
        lines = np.concatenate([table.lines, test.lines])
    notes = (replace(each, message=f"data.test: {each.message}") for each in test.findings)
    findings = (*table.findings, *notes)
    return replace(table, columns=columns, lines=lines, test_rows=len(test), findings=findings)
