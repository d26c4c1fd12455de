"""Column types, once decided, applied to cells: the table's own, or new rows to predict."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from outsample.core.arrays import Array, Bools
from outsample.core.errors import InputError
from outsample.data.categories import parse_labels
from outsample.data.cells import CellError, Cells, as_cells, as_mask, as_text, without_missing
from outsample.data.dates import parse_dates
from outsample.data.names import Names
from outsample.data.numbers import Decimal, parse_numbers

NO_NUMBER = (
    "but the column holds numbers. Correct it, add it to data.missing (--missing), "
    "or list the column under data.categorical."
)
NO_DATE = (
    "but the column holds dates, and this is none in the column's order of day and month. "
    "Correct it, add it to data.missing (--missing), or check data.dayfirst."
)


@dataclass(frozen=True)
class Numbers:
    decimal: Decimal = "."
    missing: tuple[float, ...] = ()

    def parse(self, cells: Cells) -> Array:
        values = parse_numbers(cells, self.decimal)
        _refuse(cells, np.isnan(values), NO_NUMBER)
        values[np.isin(values, self.missing)] = np.nan
        _refuse(
            cells,
            np.isinf(values),
            "an infinite number, which no model can fit. "
            "Correct it, or add it to data.missing (--missing).",
        )
        return values


@dataclass(frozen=True)
class Dates:
    dayfirst: bool = False

    def parse(self, cells: Cells) -> Array:
        values = parse_dates(
            cells if pa.types.is_timestamp(cells.type) else as_text(cells), self.dayfirst
        )
        _refuse(cells, np.isnat(values), NO_DATE)
        return values


@dataclass(frozen=True)
class Categories:
    spellings: Mapping[str, str]
    match_case: bool = False

    def parse(self, cells: Cells) -> pd.Series:
        return parse_labels(as_text(cells), self.spellings, self.match_case)


ColumnType: TypeAlias = Numbers | Dates | Categories


@dataclass(frozen=True)
class Cleaning:
    """Turns raw rows into the features that the models were fitted on."""

    types: Mapping[str, ColumnType]
    missing: tuple[str, ...] = ()

    def __call__(self, rows: pd.DataFrame) -> pd.DataFrame:
        given = {str(name): name for name in rows.columns}
        names, columns = Names(given), {}
        for name, column_type in self.types.items():
            cells = as_cells(rows[given[names.find(name, "the rows to predict")]])
            if isinstance(column_type, Categories):
                cells = as_text(cells)
            try:
                columns[name] = column_type.parse(without_missing(cells, self.missing))
            except CellError as error:
                raise InputError(f'column "{name}", row {error.row} {error}') from None
        return pd.DataFrame(columns).set_axis(rows.index)


def _refuse(cells: Cells, wrong: Bools, cause: str) -> None:
    if wrong.any() and (present := wrong & as_mask(cells.is_valid())).any():
        raise CellError(cells, present, cause)
