"""Which of a table's first rows holds the names, if any does."""

import re
from collections.abc import Sequence
from itertools import chain, pairwise
from statistics import median_low, mode

from outsample.config.data import DataConfig
from outsample.core.errors import InputError
from outsample.data.cells import MISSING
from outsample.data.names import name_key

Rows = Sequence[Sequence[str]]

_NUMBER = re.compile(r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?")
_ROWS_COMPARED = 60


def holds(cells: Sequence[str], name: str) -> bool:
    return name_key(name) in map(name_key, cells)


def extent(cells: Sequence[str]) -> int:
    """The width of a row without its trailing empty cells."""
    return next((i for i in range(len(cells), 0, -1) if cells[i - 1].strip()), 0)


def find_header(top: Rows, target: str) -> int:
    """The first row that names the target and is as wide as the table, which a title is not."""
    width = median_low(map(extent, top[len(top) // 2 :]))
    wide = [i for i, cells in enumerate(top) if extent(cells) >= width]
    uncommented = [i for i in wide if not top[i][0].startswith("# ")]
    naming = (i for i in chain(uncommented, range(len(top))) if holds(top[i], target))
    return next(chain(naming, uncommented, wide))


def names_and_start(top: Rows, data: DataConfig) -> tuple[list[str], int]:
    """The columns' names, and the index of the first row of data."""
    if not data.has_header:
        start = 0 if data.header_row else next((i for i, x in enumerate(top) if _is_row(x)), 0)
        names = _given_names(top[start:], data.columns)
        if data.columns and list(map(name_key, top[start])) == list(map(name_key, names)):
            return names, start + 1
        return names, start
    start = 0 if data.header_row else find_header(top, data.target)
    if data.columns:
        return _given_names(top[start:], data.columns), start + 1
    if not (data.header or data.header_row) and _is_like_the_rest(top[start], top, data.target):
        raise InputError(
            "the file seems to have no header: no row of names stands above the values. "
            f"Set data.header: false to number the columns 1 to {extent(top[start])}, or name them "
            "in data.columns. If the first row does hold names, set data.header: true."
        )
    return list(top[start]), start + 1


def _is_row(cells: Sequence[str]) -> bool:
    """As opposed to a title or a comment."""
    return len(cells) > 1 and not re.match(r"#(?: |$)", cells[0])


def _given_names(rows: Rows, given: Sequence[str]) -> list[str]:
    """`given`, or else numbers. Empty columns at the end need no name."""
    width = mode(map(len, rows))
    filled = max(extent(cells) for cells in rows if len(cells) == width)
    if given and not filled <= len(given) <= width:
        raise InputError(
            f"data.columns: the table has {filled} columns, not {len(given)}. Name them all, in "
            "order. To use only some of them, name those in data.features."
        )
    names = list(given) or [str(number) for number in range(1, filled + 1)]
    return names + [""] * (width - len(names))


def _is_like_the_rest(header: Sequence[str], top: Rows, target: str) -> bool:
    """Whether the supposed names could be values of their columns."""
    others = [cells for cells in top if extent(header) <= len(cells) and cells != header]
    numbers = [number for name in header if (number := _number(name)) is not None]
    steps = {later - earlier for earlier, later in pairwise(numbers)}
    if len(numbers) > 2 and len(steps) == 1 and min(steps) > 0:
        return False  # names such as 0, 1, 2, or years
    verdicts = []  # for each column that tells: whether its name could be one of its values
    for name, *cells in zip(header, *others[-_ROWS_COMPARED:], strict=False):
        values = [value for cell in cells if (value := cell.strip()).lower() not in MISSING]
        if name.strip().lower() in MISSING or not values:
            continue
        amounts = [amount for value in values if (amount := _number(value)) is not None]
        if len(amounts) > 0.8 * len(values):
            if (number := _number(name)) is None:
                return False
            margin = max(amounts) - min(amounts)
            verdicts.append(min(amounts) - margin <= number <= max(amounts) + margin)
        elif name.strip() in values:
            verdicts.append(True)
        elif name_key(name) == name_key(target) and not _recurs(name, others):
            return False
        elif len(set(values)) <= len(values) / 2:
            verdicts.append(False)
    return sum(verdicts) >= max(2, len(verdicts) / 2)


def _recurs(name: str, rows: Rows) -> bool:
    return any(name in cells for cells in rows)


def _number(cell: str) -> float | None:
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell.strip()) else None
