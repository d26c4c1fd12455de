"""Dates in their usual spellings, and the order of rows in time."""

import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from outsample.core.arrays import Array, Bools
from outsample.core.errors import InputError
from outsample.data.cells import CellError, Cells, as_cells, is_text, matches, without_missing
from outsample.data.numbers import plain_numbers

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_YEAR = r"\d\d(?:\d\d)?"
_CLOCK = r"(?:(?:T|,? +)\d\d?:\d\d.*|Z)?"
# With points, a short year needs two-digit fields: 1.2.10 is a version.
_YEAR_LAST = rf"\d\d?[-/]\d\d?[-/]{_YEAR}|\d\d?\.\d\d?\.\d{{4}}|\d\d\.\d\d\.\d\d"
_SPELLINGS = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?",
    r"(?:19|20)\d\d[-/](?:0[1-9]|1[0-2])",
    _YEAR_LAST,
    rf"(?:[a-z]{{3,9}},? )?(?:{_DAY}[- /]?{_MONTH}[- /,]*{_YEAR}|{_MONTH}[- ]{_DAY}[-, ]+{_YEAR})",
    rf"{_MONTH}[- ]\d{{4}}",
)
_FIELDS = r"^(?P<first>\d\d?)[-/.](?P<second>\d\d?)[-/.](?P<year>\d+)"


def is_date(texts: Cells) -> Bools:
    """Whether each cell has the shape of a date. A month's name or a time of day alone has not."""
    return matches(texts, f"(?:{'|'.join(_SPELLINGS)}){_CLOCK}")


def day_comes_first(texts: Cells) -> bool:
    """Whether 03/04/2024 is in April, judging by the column's other dates."""
    fields = pc.extract_regex(texts, _FIELDS)
    first, second, last = (np.asarray(each.cast(pa.float64())) for each in fields.flatten())
    # 24-01-31 fits day, month and year too, but then the "years" run like the days of a month.
    leading, trailing = (np.unique(each[~np.isnan(each)]) for each in (first, last))
    if len(trailing) > max(12, len(leading)) and trailing[0] >= 1 and 28 <= trailing[-1] <= 31:
        raise CellError(
            texts,
            last > 0,
            "and the column's dates seem to start with the year. Write it with four digits, or "
            "set data.dayfirst if it does come last.",
        )
    day_first, month_first = (first > 12).sum(), (second > 12).sum()
    differ = np.abs(first - second) > 0
    if not day_first and not month_first and differ.any():
        raise CellError(
            texts,
            differ,
            "and no date in the column tells whether the day or the month comes first. "
            "Set data.dayfirst to true or false.",
        )
    return bool(day_first > month_first)


def parse_dates(cells: Cells, dayfirst: bool) -> Array:
    """In UTC where a zone is given. NaT wherever a cell is missing or no date."""
    if not is_text(cells):
        return np.asarray(cells.cast(pa.timestamp("us")))
    codes = cells.dictionary_encode()
    # pandas swaps a day and a month that do not fit `dayfirst`, unless the year leads.
    order = r"\3-\2-\1" if dayfirst else r"\3-\1-\2"
    texts = pc.replace_substring_regex(codes.dictionary, _FIELDS, order)
    for year, century in ((r"69|[7-9]\d", "19"), (r"\d\d", "20")):
        texts = pc.replace_substring_regex(texts, rf"^({year})(-\d\d?-\d)", rf"{century}\1\2")
    shaped = pd.Series(_on_24_hours(texts), dtype="str").where(is_date(codes.dictionary))
    with warnings.catch_warnings(action="ignore"):
        dates = pd.to_datetime(shaped, format="mixed", utc=True, errors="coerce")
    return np.asarray(as_cells(dates).take(codes.indices))


def _on_24_hours(texts: Cells) -> Cells:
    """pandas is many times slower over a time that ends in AM or PM."""
    if not matches(texts, ".*[ap]m").any():
        return texts
    afternoon = [(f"0?{hour}", "pm", str(hour + 12)) for hour in range(1, 12)]
    for hour, half, written in [*afternoon, ("12", "am", "00"), (r"\d\d?", "[ap]m", r"\1")]:
        clock = rf"(?i) ({hour})(:\d\d(?::[\d.]+)?) ?{half}$"
        texts = pc.replace_substring_regex(texts, clock, rf" {written}\2")
    return texts


def times(cells: Cells, dayfirst: bool | None) -> Array:
    """Dates or numbers, with none missing."""
    values: Array | None = None if pa.types.is_timestamp(cells.type) else plain_numbers(cells, ".")
    if values is None:
        if dayfirst is None:
            dayfirst = is_text(cells) and day_comes_first(cells)
        values = parse_dates(cells, dayfirst)
    if (unknown := ~np.isfinite(values)).any():
        raise CellError(
            cells, unknown, "but every row needs a date or a number to be put in order."
        )
    return values


def as_time(values: pd.Series, dayfirst: bool | None = None) -> Array:
    if isinstance(values.dtype, pd.PeriodDtype):
        values = values.dt.to_timestamp()
    try:
        return times(without_missing(as_cells(values)), dayfirst)
    except CellError as error:
        raise InputError(f"time: row {error.row} {error}") from None
