"""Rows of text, from a file or a sheet: which is the header, and which are data."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from statistics import median_low
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from outsample.core.arrays import Ints
from outsample.core.errors import InputError
from outsample.core.finding import Finding
from outsample.data.cells import TEXT, Cells, as_mask, matches, trimmed
from outsample.data.names import name_key
from outsample.data.table import RawTable, as_written, check_size, column_names

# A row's line in its file, from 1, and its cells.
Row: TypeAlias = tuple[int, list[str]]

TOP_ROWS = 200  # how far down the header is looked for
_CELLS_AT_ONCE = 200_000
_TOTAL = r"(?:grand )?totals?:?|sum:?"


def holds(cells: Sequence[str], name: str) -> bool:
    return name_key(name) in map(name_key, cells)


def grid_table(rows: Iterable[Row], target: str, header_row: int | None) -> RawTable:
    """Titles above the header, empty rows, and columns with neither name nor value are skipped."""
    filled = (row for row in rows if row[0] >= (header_row or 0) and "".join(row[1]).strip())
    top = list(islice(filled, TOP_ROWS))
    if not top:
        raise InputError(
            f"data.header_row: there is nothing from line {header_row} on. Give a smaller number."
            if header_row
            else "the file is empty. Export the table again."
        )
    start = 0 if header_row else _find_header([cells for _, cells in top], target)
    header_line, header = top[start]
    check_size(1, len(header))
    names, width = column_names(header), len(header)

    body = _of_one_width(chain(top[start + 1 :], filled), width, _extent(header))
    lines: list[int] = []
    parts = []
    while batch := list(islice(body, _CELLS_AT_ONCE // width + 1)):
        lines += [line for line, _ in batch]
        check_size(len(lines), width)
        parts.append(pa.array([cells for _, cells in batch], pa.list_(TEXT)).flatten())
    cells = pa.chunked_array(parts, TEXT).combine_chunks()
    columns = {name: cells.take(np.arange(i, len(cells), width)) for i, name in enumerate(names)}
    for name, given in zip(names, header, strict=True):
        if not given.strip() and not as_mask(pc.not_equal(trimmed(columns[name]), "")).any():
            del columns[name]
    table = _without_total(columns, np.array(lines, dtype=np.intp))
    return replace(table, header_line=header_line, written=as_written(header))


def _without_total(columns: dict[str, Cells], lines: Ints) -> RawTable:
    """A last row that starts with "Total", as no other row does, is no observation."""
    first = next(iter(columns.values()))
    if np.flatnonzero(matches(trimmed(first), _TOTAL)).tolist() != [len(lines) - 1]:
        return RawTable(columns, lines)
    return RawTable(
        {name: cells[:-1] for name, cells in columns.items()},
        lines[:-1],
        findings=(Finding("total_row", f"Line {lines[-1]} is left out: it is a row of totals."),),
    )


def _extent(cells: Sequence[str]) -> int:
    """The width of a row without its trailing empty cells."""
    return next((i for i in range(len(cells), 0, -1) if cells[i - 1].strip()), 0)


def _find_header(top: Sequence[Sequence[str]], target: str) -> int:
    """The first row that names the target and is as wide as the table, which a title is not."""
    width = median_low(map(_extent, top[len(top) // 2 :]))
    wide = [i for i, cells in enumerate(top) if _extent(cells) >= width]
    uncommented = [i for i in wide if not top[i][0].startswith("# ")]
    naming = (i for i in chain(uncommented, range(len(top))) if holds(top[i], target))
    return next(chain(naming, uncommented, wide))


def _of_one_width(rows: Iterable[Row], width: int, named: int) -> Iterator[Row]:
    """Only empty cells past the last named column may be lacking or spare."""
    for line, cells in rows:
        if len(cells) == width:
            yield line, cells
        elif len(cells) >= named and _extent(cells) <= width:
            yield line, (cells + [""] * width)[:width]
        else:
            raise InputError(
                f"ragged rows: line {line} has {len(cells)} cells, but the header has {width}. "
                "Correct the line, or set data.header_row or data.separator if these were misread."
            )
