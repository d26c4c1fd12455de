"""CSV and its kin."""

import csv
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from outsample.config.data import DataConfig
from outsample.core.decoding import read_text
from outsample.core.errors import InputError
from outsample.core.limits import MAX_TABLE_BYTES
from outsample.data.aligned import aligned_rows
from outsample.data.cells import TEXT, Cells, as_mask
from outsample.data.grid import TOP_ROWS, RaggedError, Row, grid_table
from outsample.data.separator import NO_TABLE, find_separator
from outsample.data.table import RawTable, check_size

_LINE = re.compile(r".*\n|.+")


def read_delimited(path: Path, data: DataConfig) -> RawTable:
    text = read_text(path, MAX_TABLE_BYTES)
    top = list(islice(_lines(text, data.header_row or 1), TOP_ROWS))
    separator = data.separator or find_separator(top, data.target if data.has_header else None)
    table = _spaced(text, data) if separator == " " else _separated(text, separator, data)
    if len(table.columns) == 1:
        raise InputError(NO_TABLE)
    return replace(table, separator=separator)


def _separated(text: str, separator: str, data: DataConfig) -> RawTable:
    lines = text.count("\n") or 1
    check_size(lines, text.count(separator) // lines + 1)
    # The csv module allows spaces before a quoted cell, but not after it.
    text = re.sub(rf'" +(?=[{re.escape(separator)}\n])', '"', text)
    return grid_table(_rows(text, separator), data, partial(_in_bulk, text, separator))


def _in_bulk(text: str, separator: str, first_line: int, width: int) -> list[Cells] | None:
    """Arrow reads ten times as fast as the csv module, which is left every irregular file."""
    # The two would differ on an unclosed quote, one in the middle of a cell, or one after a space.
    edge = re.escape(separator) + r'\n"'
    if text.count('"') % 2 or re.search(rf'"(?<=[^{edge}]")(?=[^{edge}])|"(?<= ")', text):
        return None
    names = [str(i) for i in range(width)]
    block = max(2**20, 2_000 * width)  # in bytes. Each block costs a chunk for every column
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(text.encode()),
            arrow_csv.ReadOptions(skip_rows=first_line - 1, column_names=names, block_size=block),
            arrow_csv.ParseOptions(delimiter=separator),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT)),
        )
    except pa.ArrowInvalid:
        return None
    # Rows are given their line numbers, so each line up to the last filled one must be one row.
    end = re.compile(r"\n*\Z").search(text, max(len(text) - 1000, 0))
    if len(table) != text.count("\n", 0, end.start() if end else None) + 2 - first_line:
        return None
    columns, empty = table.columns, np.arange(len(table))
    del table
    for i in range(width):  # one at a time, so that the table is never held twice
        columns[i] = columns[i].combine_chunks()
        empty = empty[as_mask(pc.equal(pc.utf8_trim_whitespace(columns[i].take(empty)), ""))]
    return None if len(empty) else columns


def _spaced(text: str, data: DataConfig) -> RawTable:
    """Any run of spaces and tabs parts two cells. Rows of unequal length are read by position."""
    words = re.sub(r'("[^"]*")|\t', lambda found: found[1] or " ", text) if "\t" in text else text
    if "  " in words or next(_lines(words), "").endswith(" \n"):
        # Padding at the end of a line is no cell, so it cannot hide that one is lacking.
        words = "\n".join(line.rstrip(" ") for line in words.split("\n"))
    try:
        return grid_table(_rows(words, " "), data)
    except RaggedError as error:
        if data.has_header and (aligned := aligned_rows(text, error.header_line)):
            return grid_table(aligned, data)
        raise


def _lines(text: str, first: int = 1) -> Iterator[str]:
    return (line[0] for line in islice(_LINE.finditer(text), first - 1, None))


def _rows(text: str, separator: str) -> Iterator[Row]:
    csv.field_size_limit(MAX_TABLE_BYTES)
    if _has_unnamed_row_labels(text, separator):
        text = f'""{separator}{text}'
    reader = csv.reader(_lines(text), delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"line {line} cannot be read ({error}). Close its quotes, and double any inside a cell."
        ) from None


def _has_unnamed_row_labels(text: str, separator: str) -> bool:
    """R's write.table starts each row with a quoted label, for which the header has no cell."""
    lines = list(islice(_lines(text), 4))
    if len(lines) < 2 or not all(line.startswith('"') for line in lines):
        return False
    header, *rows = (next(csv.reader([line.strip()], delimiter=separator)) for line in lines)
    labels = {cells[0] for cells in rows if len(cells) == len(header) + 1 and cells[-1]}
    return len(header) > 1 and len(labels) == len(rows)
