"""Whether a column holds numbers, dates or categories."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from outsample.config.data import DataConfig
from outsample.core.arrays import Bools, Ints
from outsample.core.errors import InputError
from outsample.data.categories import usual_spellings
from outsample.data.cells import (
    TEXT,
    CellError,
    Cells,
    as_mask,
    as_text,
    is_text,
    matches,
    trimmed,
    without_missing,
)
from outsample.data.cleaning import Categories, ColumnType, Dates, Numbers
from outsample.data.dataset import ColumnKind
from outsample.data.dates import day_comes_first, is_date
from outsample.data.numbers import (
    OTHER_MARK,
    Decimal,
    decimal_mark,
    is_number,
    parse_numbers,
    plain_numbers,
)
from outsample.data.table import RawTable


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    type: ColumnType
    values: Any  # floats or datetime64 in a NumPy array, or text in a pandas one
    codes: Ints  # equal values share a code; a missing one has -1
    distinct: int
    respelled: tuple[str, ...] = ()  # labels that were read as another spelling

    @property
    def missing(self) -> int:
        return int(np.count_nonzero(self.codes < 0))

    @property
    def kind(self) -> ColumnKind:
        if not self.distinct:
            return "empty"
        if isinstance(self.type, Categories):
            return "category"
        return "number" if isinstance(self.type, Numbers) else "date"

    def take(self, rows: Ints) -> "Column":
        if len(rows) == len(self.codes):
            return self
        codes, levels = pd.factorize(self.values[rows])
        return replace(self, values=self.values[rows], codes=codes, distinct=len(levels))


def read_columns(
    table: RawTable, data: DataConfig, categorical: Collection[str], strict: Collection[str]
) -> dict[str, Column]:
    """Only the `strict` columns can stop a run: any other that does not parse is kept as text."""
    cells = {name: without_missing(each, data.missing) for name, each in table.columns.items()}
    decimal = data.decimal or decimal_mark(cells.values())
    if decimal is None and table.separator == ",":
        decimal = "."
    # Where commas part the cells, or cells have types, "1,2" may be a list and 1.234 no thousand.
    unsure = decimal == "," and not data.decimal and table.separator in (",", None)
    missing = tuple(parse_numbers(pa.array(data.missing, TEXT), ".").tolist())

    columns = {}
    for name, each in cells.items():
        column_type = None
        try:
            if name not in categorical and name not in table.categorical:
                column_type = _numbers(each, decimal, missing) or _dates(each, data.dayfirst)
            if unsure and isinstance(column_type, Numbers) and is_text(each):
                _refuse_unclear_points(each)
            if column_type is not None:
                columns[name] = _column(name, column_type, column_type.parse(each))
        except CellError as error:
            if name in strict:
                raise InputError(f'column "{name}", {table.locate(error.row)} {error}') from None
        if name not in columns:
            texts = without_missing(as_text(each), data.missing)
            columns[name] = category_column(name, texts, match_case=name in categorical)
    return columns


def with_all_digits(column: Column, table: RawTable, rows: Ints) -> Column:
    """Numbers too long for a float as labels, so that ids which differ at the end stay apart."""
    if column.kind != "number" or np.nanmax(column.values) < 2**53:
        return column
    texts = trimmed(as_text(table.columns[column.name].take(rows)))
    texts = pc.if_else(column.codes >= 0, texts, pa.scalar(None, TEXT))
    return category_column(column.name, texts, match_case=False)


def category_column(name: str, texts: Cells, match_case: bool) -> Column:
    column_type = Categories(usual_spellings(texts, match_case), match_case)
    column = _column(name, column_type, column_type.parse(texts).array)
    written = pc.unique(texts.drop_null())
    if len(written) == column.distinct:
        return column
    return replace(
        column, respelled=tuple(sorted({*written.to_pylist()} - {*column_type.spellings.values()}))
    )


def _column(name: str, column_type: ColumnType, values: Any) -> Column:
    codes, levels = pd.factorize(values)
    return Column(name, column_type, values, codes, len(levels))


def _numbers(cells: Cells, decimal: Decimal | None, missing: tuple[float, ...]) -> Numbers | None:
    if pa.types.is_timestamp(cells.type):
        return None
    usual = decimal or "."
    if plain_numbers(cells, usual) is not None:
        return Numbers(usual, missing)
    fits = {mark: is_number(cells, mark) for mark in (usual, OTHER_MARK[usual])}
    mark = max(fits, key=lambda each: fits[each].sum())
    if not _all_but_strays(cells, fits[mark]):
        return None
    if decimal is None and (either := matches(cells, r".*\d,\d.*") & fits[mark]).any():
        raise CellError(
            cells,
            either,
            "and no number in the table tells whether its comma marks thousands or decimals. "
            'Set data.decimal to "." or ",".',
        )
    return Numbers(mark, missing)


def _refuse_unclear_points(texts: Cells) -> None:
    points = matches(texts, r".*\d\.\d.*")
    if points.any() and (is_number(texts, ".") == is_number(texts, ",")).all():
        raise CellError(
            texts,
            points,
            "whose point may mark thousands or decimals, since other columns have decimal commas. "
            'Set data.decimal to "." or ",".',
        )


def _dates(cells: Cells, dayfirst: bool | None) -> Dates | None:
    if not is_text(cells):
        return Dates(bool(dayfirst))
    if not _all_but_strays(cells, is_date(cells)):
        return None
    return Dates(day_comes_first(cells) if dayfirst is None else dayfirst)


def _all_but_strays(texts: Cells, fits: Bools) -> bool:
    """Whether the cells that do not fit are slips, as opposed to levels like "3+" or "5more"."""
    strays = ~fits & as_mask(texts.is_valid())
    n_fits, n_strays = fits.sum(), strays.sum()
    if not n_fits or not n_strays:
        return bool(n_fits)
    if n_strays <= max(2, 0.05 * n_fits) and n_fits > 2 * n_strays:
        return True
    values, words = (len(pc.unique(texts.filter(each))) for each in (fits, strays))
    return values > 10 and words <= max(3, 0.05 * values)
