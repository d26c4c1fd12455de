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

from outsample.core.decoding import read_text
from outsample.core.errors import InputError
from outsample.core.limits import MAX_TABLE_BYTES
from outsample.data.grid import TOP_ROWS, Row, grid_table, holds
from outsample.data.table import RawTable, as_written, check_size

_LINE = re.compile(r".*\n|.+")
# Quoted text has no say in the separator, nor has a comma that may be a decimal mark.
_NO_SAY = re.compile(r'"[^"]*"?|(?<=\d),(?=\d)')
_SNIFFED_CHARACTERS = 100_000
_SNIFF = """
    SELECT Delimiter
    FROM sniff_csv(?, all_varchar = true, null_padding = true, ignore_errors = true)
"""
_NO_TABLE = (
    "no commas, semicolons, tabs or bars part this file into columns. "
    "Export it as CSV, or set data.separator."
)


def read_delimited(
    path: Path, target: str, header_row: int | None, separator: str | None
) -> RawTable:
    text = read_text(path, MAX_TABLE_BYTES)
    separator = separator or _sniff_separator(text, target, header_row)
    lines = text.count("\n") or 1
    check_size(lines, text.count(separator) // lines + 1)
    # The csv module allows spaces before a quoted cell, but not after it.
    text = re.sub(rf'" +(?=[{re.escape(separator)}\n])', '"', text)
    table = grid_table(_rows(text, separator), target, header_row)
    if len(table.columns) == 1:
        raise InputError(_NO_TABLE)
    # Other readers keep the spaces in front of a name.
    from_header = (line[0] for line in islice(_LINE.finditer(text), table.header_line - 1, None))
    header = next(csv.reader(from_header, delimiter=separator))
    return replace(table, separator=separator, written=as_written(header))


def _sniff_separator(text: str, target: str, header_row: int | None) -> str:
    start = (header_row or 1) - 1
    top = [line[0] for line in islice(_LINE.finditer(text), start, start + TOP_ROWS)]
    # A line that names the target is the best witness, since data may hold any separator as text.
    top = [line for line in top if holds(re.split(r'[,;|\t"]', line), target)] or top
    # Sniffing is slow, and a few lines of a wide table tell as much as many.
    top = top[: bisect(list(accumulate(map(len, top))), _SNIFFED_CHARACTERS) + 4]
    # DuckDB is given a copy: it reads only UTF-8, and takes brackets in a path for a pattern.
    with TemporaryDirectory() as folder, duckdb.connect() as database:
        sample = Path(folder, "sample.csv")
        sample.write_text(_NO_SAY.sub("x", "".join(top)), encoding="utf-8", newline="")
        try:
            return str(database.execute(_SNIFF, [str(sample)]).fetchall()[0][0])
        except duckdb.Error:
            raise InputError(_NO_TABLE) from None


def _rows(text: str, separator: str) -> Iterator[Row]:
    lines = (line[0] for line in _LINE.finditer(text))
    csv.field_size_limit(MAX_TABLE_BYTES)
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
