"""From rows of text, in a file or a sheet, to columns."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from outsample.config.data import DataConfig
from outsample.core.arrays import Ints
from outsample.core.errors import InputError
from outsample.core.finding import Finding
from outsample.data.cells import TEXT, Cells, as_mask, matches, trimmed
from outsample.data.header import extent, names_and_start
from outsample.data.table import RawTable, check_size, column_names

# A row's line in its file, from 1, and its cells.
Row: TypeAlias = tuple[int, list[str]]

# From a line and a width to the columns from that line on, if each line is one full row.
InBulk: TypeAlias = Callable[[int, int], list[Cells] | None]

TOP_ROWS = 200  # how far down the header is looked for
_CELLS_AT_ONCE = 200_000
_TOTAL = r"(?:grand )?totals?:?|sum:?"


class RaggedError(InputError):
    header_line: int


def filled_rows(rows: Iterable[Row], first_line: int | None) -> Iterator[Row]:
    return (row for row in rows if row[0] >= (first_line or 0) and "".join(row[1]).strip())


def grid_table(rows: Iterable[Row], data: DataConfig, in_bulk: InBulk | None = None) -> RawTable:
    """Titles above the header, empty rows, and a last row of totals are skipped."""
    filled = filled_rows(rows, data.header_row)
    top = list(islice(filled, TOP_ROWS))
    if not top:
        raise InputError(
            f"data.header_row: there is nothing from line {data.header_row} on. "
            "Give a smaller number."
            if data.header_row
            else "the file is empty. Export the table again."
        )
    header, start = names_and_start([cells for _, cells in top], data)
    header_line = top[max(start - 1, 0)][0]
    # Widths come before names, since a header that was cut wrongly may seem to repeat one.
    first = list(_of_one_width(top[start:], header, header_line))
    if in_bulk and first and len(top) == TOP_ROWS and (cells := in_bulk(first[0][0], len(header))):
        table = _of_columns(header, cells, first[0][0] + np.arange(len(cells[0])))
    else:
        table = named_table(header, chain(first, _of_one_width(filled, header, header_line)))
    return _without_total(table)


def named_table(header: Sequence[str], rows: Iterator[Row]) -> RawTable:
    """The rows are as wide as the header."""
    check_size(1, width := len(header))
    lines: list[int] = []
    parts = []
    while batch := list(islice(rows, _CELLS_AT_ONCE // width + 1)):
        lines += [line for line, _ in batch]
        check_size(len(lines), width)
        parts.append(pa.array([cells for _, cells in batch], pa.list_(TEXT)).flatten())
    cells = pa.chunked_array(parts, TEXT).combine_chunks()
    columns = [cells.take(np.arange(i, len(cells), width)) for i in range(width)]
    return _of_columns(header, columns, np.array(lines, dtype=np.intp))


def _of_columns(header: Sequence[str], cells: Sequence[Cells], lines: Ints) -> RawTable:
    """Columns with neither name nor value are skipped."""
    check_size(len(lines), len(header))
    names = column_names(header)
    columns = dict(zip(names, cells, strict=True))
    for name, given in zip(names, header, strict=True):
        if not given.strip() and not as_mask(pc.not_equal(trimmed(columns[name]), "")).any():
            del columns[name]
    return RawTable(columns, lines)


def _without_total(table: RawTable) -> RawTable:
    """A last row that starts with "Total", as no other row does, is no observation."""
    assert table.lines is not None
    columns, lines = table.columns, table.lines
    first = next(iter(columns.values()))
    if np.flatnonzero(matches(trimmed(first), _TOTAL)).tolist() != [len(lines) - 1]:
        return table
    return replace(
        table,
        columns={name: cells[:-1] for name, cells in columns.items()},
        lines=lines[:-1],
        findings=(Finding("total_row", f"Line {lines[-1]} is left out: it is a row of totals."),),
    )


def _of_one_width(rows: Iterable[Row], header: Sequence[str], header_line: int) -> Iterator[Row]:
    """Only empty cells past the last named column may be lacking or spare."""
    width, named = len(header), extent(header)
    for line, cells in rows:
        if len(cells) == width:
            yield line, cells
        elif len(cells) >= named and extent(cells) <= width:
            yield line, (cells + [""] * width)[:width]
        else:
            error = RaggedError(
                f"ragged rows: line {line} has {len(cells)} cells, but the table has {width} "
                "columns. Correct the line, or set data.header_row or data.separator if these "
                "were misread."
            )
            error.header_line = header_line
            raise error
