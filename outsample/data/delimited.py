"""CSV and its kin."""

import csv
import re
from bisect import bisect
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from outsample.data.decoding import read_text
from outsample.data.grid import TOP_ROWS, Row, grid_table
from outsample.data.table import Table, check_size
from outsample.errors import InputError
from outsample.limits import MAX_TABLE_BYTES

_LINE = re.compile(r".*\n|.+")
_SNIFFED_CHARACTERS = 100_000
_NO_TABLE = (
    "this is not a table with commas, semicolons, tabs or bars between its cells. Export it as CSV."
)


def read_delimited(path: Path, target: str, header_row: int | None) -> Table:
    text = read_text(path, MAX_TABLE_BYTES)
    separator = _sniff_separator(text, header_row)
    lines = text.count("\n") or 1
    check_size(lines, text.count(separator) // lines + 1)
    # The csv module allows spaces before a quoted cell, but not after it.
    text = re.sub(rf'" +(?=[{separator}\n])', '"', text)
    table = grid_table(_rows(text, separator), target, header_row)
    if len(table.columns) == 1:
        raise InputError(_NO_TABLE)
    return replace(table, separator=separator)


def _sniff_separator(text: str, header_row: int | None) -> str:
    start = (header_row or 1) - 1
    top = [line[0] for line in islice(_LINE.finditer(text), start, start + TOP_ROWS)]
    # Sniffing is slow, and a few lines of a wide table tell as much as many.
    top = top[: bisect(list(accumulate(map(len, top))), _SNIFFED_CHARACTERS) + 4]
    # DuckDB is given a copy: it reads only UTF-8, and takes brackets in a path for a pattern.
    with TemporaryDirectory() as folder, duckdb.connect() as database:
        sample = Path(folder, "sample.csv")
        sample.write_text("".join(top), encoding="utf-8", newline="")
        sniff = "SELECT Delimiter FROM sniff_csv(?, all_varchar = true, ignore_errors = true)"
        try:
            return str(database.execute(sniff, [str(sample)]).fetchall()[0][0])
        except duckdb.Error:
            raise InputError(_NO_TABLE) from None


def _rows(text: str, separator: str) -> Iterator[Row]:
    lines = (line[0] for line in _LINE.finditer(text))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"line {line} cannot be read ({error}). Close its quotes, and double any inside a cell."
        ) from None
