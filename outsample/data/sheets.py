"""Which sheet of a workbook holds the table."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from outsample.config.data import DataConfig
from outsample.core.errors import InputError
from outsample.data.grid import Row
from outsample.data.header import find_header, holds
from outsample.data.names import name_key, quoted

_FEWEST_ROWS = 3
# A summary has fewer rows than its table by this factor at least.
_SUMMARY_FACTOR = 5


@dataclass(frozen=True)
class Sheet:
    name: str
    top: Sequence[Row]  # its first rows that are not empty
    last_line: int
    target: str

    @cached_property
    def header(self) -> Row:
        return self.top[find_header([cells for _, cells in self.top], self.target)]

    @property
    def names(self) -> set[str]:
        return set(map(name_key, self.header[1])) - {""}

    @property
    def rows(self) -> int:
        return self.last_line - self.header[0]


def data_sheet(sheets: Sequence[Sheet], data: DataConfig) -> str:
    """The name of the sheet with the data, where others may describe it or sum it up."""
    if not (filled := [sheet for sheet in sheets if sheet.top]):
        raise InputError("the workbook is empty. Export the table again.")
    if data.columns or not data.has_header:
        return _only(filled, "data")
    found = [sheet for sheet in filled if holds(sheet.header[1], data.target)]
    if not found:
        return max(filled, key=_cells).name  # to suggest one of its columns
    tables = [one for one in found if not any(_lists_columns(one, other) for other in found)]
    largest = max(tables or found, key=_cells)
    rivals = [one for one in tables or found if one is largest or not _is_summary(one, largest)]
    return _only(rivals, f'"{data.target}"')


def _only(sheets: Sequence[Sheet], held: str) -> str:
    if len(sheets) > 1:
        raise InputError(
            f"the sheets {quoted(each.name for each in sheets)} each hold {held}. "
            "Choose one with data.sheet."
        )
    return sheets[0].name


def _cells(sheet: Sheet) -> int:
    return sheet.rows * len(sheet.names)


def _lists_columns(sheet: Sheet, table: Sheet) -> bool:
    """Whether the table's names run down one column, as in a codebook."""
    columns = zip(*(cells for _, cells in sheet.top), strict=False)
    listed = max(len(table.names.intersection(map(name_key, column))) for column in columns)
    return sheet is not table and listed > max(1, len(table.names) / 2)


def _is_summary(sheet: Sheet, table: Sheet) -> bool:
    """A few rows with the table's own columns may be the data, such as those of this year."""
    if sheet.rows < _FEWEST_ROWS <= table.rows:
        return True
    shared = len(sheet.names & table.names)
    return sheet.rows * _SUMMARY_FACTOR <= table.rows and shared <= len(table.names) / 2
