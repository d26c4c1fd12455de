"""Excel workbooks."""

import re
import zlib
from collections.abc import Iterator
from functools import reduce
from itertools import islice
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from outsample.core.errors import InputError, suggest
from outsample.core.limits import MAX_TABLE_BYTES
from outsample.data.grid import TOP_ROWS, Row, grid_table, holds
from outsample.data.names import name_key, quoted
from outsample.data.table import RawTable, check_size


def read_workbook(path: Path, target: str, header_row: int | None, sheet: str | None) -> RawTable:
    try:
        _check_unpacked_size(path)
        with CalamineWorkbook.from_path(path) as book:
            chosen = _sheet_with(book, target) if sheet is None else _sheet_named(book, sheet)
            return grid_table(_rows(chosen), target, header_row)
    except (CalamineError, BadZipFile, zlib.error, OSError) as error:
        raise InputError(
            f"the workbook is corrupt, locked or not in xlsx format ({error}). "
            "Save it again as xlsx, or export it as CSV."
        ) from None


def _check_unpacked_size(path: Path) -> None:
    """Before calamine reserves memory for every cell between a sheet's corners."""
    with ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_TABLE_BYTES:
            raise InputError(
                f"unpacked, the workbook is past the limit of {MAX_TABLE_BYTES:,} bytes. "
                "Export a sample of the rows."
            )
        for name in archive.namelist():
            with archive.open(name) as part:
                corner = re.search(rb'dimension ref="\w+:([A-Z]+)(\d+)"', part.read(4096))
            if corner:
                columns = reduce(lambda n, letter: 26 * n + letter - ord("@"), corner[1], 0)
                check_size(int(corner[2]), columns)


def _sheet_named(book: CalamineWorkbook, sheet: str) -> CalamineSheet:
    for name in book.sheet_names:
        if name_key(name) == name_key(sheet):
            return book.get_sheet_by_name(name, load_merged_cells=False)
    raise InputError(f'data.sheet: no sheet "{sheet}". {suggest(sheet, book.sheet_names)}')


def _sheet_with(book: CalamineWorkbook, target: str) -> CalamineSheet:
    """The one sheet that names the target; else the largest, to suggest one of its columns."""
    sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names]
    found = [
        sheet
        for sheet in sheets
        if any(holds(cells, target) for _, cells in islice(_rows(sheet), TOP_ROWS))
    ]
    if len(found) > 1:
        raise InputError(
            f'the sheets {quoted(each.name for each in found)} each hold "{target}". '
            "Choose one with data.sheet."
        )
    return max(found or sheets, key=lambda sheet: sheet.height * sheet.width)


def _rows(sheet: CalamineSheet) -> Iterator[Row]:
    for line, cells in enumerate(sheet.iter_rows() if sheet.height else (), start=1):
        yield line, [str(x).removesuffix(".0") if isinstance(x, float) else str(x) for x in cells]
