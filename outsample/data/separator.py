"""What parts the cells of a text file."""

import re
from bisect import bisect
from collections.abc import Callable, Sequence
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from outsample.core.errors import InputError
from outsample.data.header import holds
from outsample.data.names import name_key

NO_TABLE = (
    "no commas, semicolons, tabs, bars or spaces part this file into columns. "
    "Export it as CSV, or set data.separator."
)
_QUOTED = re.compile(r'"[^"]*"?')
# Quoted text has no say in the separator, nor has a comma that may be a decimal mark.
_NO_SAY = re.compile(rf"{_QUOTED.pattern}|(?<=\d),(?=\d)")
_PADDED_NUMBERS = re.compile(r"\d\.? {2,}-?\.?\d")
_SNIFFED_CHARACTERS = 100_000
_SNIFF = """
    SELECT Delimiter
    FROM sniff_csv(?, all_varchar = true, null_padding = true, ignore_errors = true)
"""


def find_separator(top: Sequence[str], target: str | None) -> str:
    """`top` are the first lines. `target` is None if they hold no names."""
    # A line that names the target is the best witness, since data may hold any separator as text.
    naming = [line for line in top if target and _names(line, target)]
    if target and not naming and _has_aligned_header(top, target):
        return " "
    top = naming or top
    # Sniffing is slow, and a few lines of a wide table tell as much as many.
    sample = "".join(top[: bisect(list(accumulate(map(len, top))), _SNIFFED_CHARACTERS) + 4])
    separator = _sniffed(_NO_SAY.sub("x", sample))
    lines = [line.strip() for line in _QUOTED.sub("x", sample).split("\n") if line.strip()]
    return " " if _parted_by_spaces(lines, separator) else separator


def _names(line: str, target: str) -> bool:
    """The whole line is searched first, which spares a wide table a look at each cell."""
    return name_key(target) in name_key(line) and holds(re.split(r'[,;|\t"]', line), target)


def _has_aligned_header(top: Sequence[str], target: str) -> bool:
    """Whether only spaces part the target's name from others, above lines that are padded."""
    spaced = (line for line in top if not re.search(r"[,;|\t]", line))
    is_named = any(f" {name_key(target)} " in f" {name_key(line)} " for line in spaced)
    return is_named and sum("  " in line for line in top) > len(top) / 2


def _sniffed(sample: str) -> str:
    # DuckDB is given a copy: it reads only UTF-8, and takes brackets in a path for a pattern.
    with TemporaryDirectory() as folder, duckdb.connect() as database:
        copy = Path(folder, "sample.csv")
        copy.write_text(sample, encoding="utf-8", newline="")
        try:
            return str(database.execute(_SNIFF, [str(copy)]).fetchall()[0][0])
        except duckdb.Error:
            raise InputError(NO_TABLE) from None


def _parted_by_spaces(lines: Sequence[str], sniffed: str) -> bool:
    """DuckDB never answers with a space."""

    def share(has: Callable[[str], object]) -> float:
        return sum(bool(has(line)) for line in lines) / max(len(lines), 1)

    if sniffed == "\t" and share(_PADDED_NUMBERS.search) > 0.5:
        return True
    # One comma between digits may be a decimal mark, but not two in one word.
    parted = share(lambda line: sniffed in _NO_SAY.sub("x", line) or re.search(r",\S*,", line))
    return parted < 0.5 < share(lambda line: " " in line)
