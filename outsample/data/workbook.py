"""Excel workbooks."""

import re
import zlib
from collections.abc import Iterator
from functools import reduce
from itertools import islice
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from outsample.config.data import DataConfig
from outsample.core.errors import InputError, suggest
from outsample.core.limits import MAX_TABLE_BYTES, check_bytes
from outsample.data.grid import TOP_ROWS, Row, filled_rows, grid_table
from outsample.data.names import name_key
from outsample.data.sheets import Sheet, data_sheet
from outsample.data.table import RawTable, check_size


def read_workbook(path: Path, data: DataConfig) -> RawTable:
    try:
        _check_unpacked_size(path)
        with CalamineWorkbook.from_path(path) as book:
            chosen = _data_sheet(book, data) if data.sheet is None else _named(book, data.sheet)
            return grid_table(_rows(chosen), data)
    except (CalamineError, BadZipFile, zlib.error, OSError) as error:
        raise InputError(
            f"the workbook is corrupt, locked or not in xlsx format ({error}). "
            "Save it again as xlsx, or export it as CSV."
        ) from None


def _check_unpacked_size(path: Path) -> None:
    """Before calamine reserves memory for every cell between a sheet's corners."""
    with ZipFile(path) as archive:
        check_bytes(sum(part.file_size for part in archive.infolist()), MAX_TABLE_BYTES)
        for name in archive.namelist():
            with archive.open(name) as part:
                corner = re.search(rb'dimension ref="\w+:([A-Z]+)(\d+)"', part.read(4096))
            if corner:
                columns = reduce(lambda n, letter: 26 * n + letter - ord("@"), corner[1], 0)
                check_size(int(corner[2]), columns)


def _named(book: CalamineWorkbook, sheet: str) -> CalamineSheet:
    for name in book.sheet_names:
        if name_key(name) == name_key(sheet):
            return book.get_sheet_by_name(name, load_merged_cells=False)
    raise InputError(f'data.sheet: no sheet "{sheet}". {suggest(sheet, book.sheet_names)}')


def _data_sheet(book: CalamineWorkbook, data: DataConfig) -> CalamineSheet:
    loaded = {
        name: book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names
    }
    sheets = [
        Sheet(name, list(islice(filled_rows(_rows(each), None), TOP_ROWS)), end[0] + 1, data.target)
        for name, each in loaded.items()
        if (end := each.end)
    ]
    return loaded[data_sheet(sheets, data)]


def _rows(sheet: CalamineSheet) -> Iterator[Row]:
    for line, cells in enumerate(sheet.iter_rows() if sheet.height else (), start=1):
        yield line, [str(x).removesuffix(".0") if isinstance(x, float) else str(x) for x in cells]
