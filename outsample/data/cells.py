"""A column's cells as one Arrow array, and which of them are missing."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from outsample.core.arrays import Bools
from outsample.data.names import quoted

# An Arrow array of numbers, timestamps or text.
Cells: TypeAlias = Any

TEXT = pa.large_string()
MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "?")
# Beyond white space: what fixed-width exports and web pages leave around a value.
_PADDING = " \t\n\r\v\f\0\N{NO-BREAK SPACE}\u2009\u200b\u202f\u3000\ufeff"


class CellError(ValueError):
    """A cell that does not fit its column. Whoever knows the table names the row and column."""

    def __init__(self, cells: Cells, wrong: Bools, cause: str) -> None:
        self.row = int(np.argmax(wrong))
        value = cells[self.row].as_py()
        super().__init__(f"{'is empty' if value is None else f'holds {quoted([value])}'}, {cause}")


def as_cells(values: pd.Series) -> Cells:
    kind = values.dtype.kind
    if kind == "m":
        values = values.dt.total_seconds()
    elif kind == "M":
        values = pd.to_datetime(values, utc=True).dt.tz_localize(None).astype("datetime64[us]")
    elif isinstance(values.dtype, pd.SparseDtype):
        return as_cells(values.sparse.to_dense())
    elif values.dtype == object:
        values = values.map(str, na_action="ignore").astype("str")  # astype would decode bytes
    elif kind not in "iuf":
        values = values.astype("str")
    cells = pa.array(values, type=None if kind in "iufmM" else TEXT, from_pandas=True)
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def is_text(cells: Cells) -> bool:
    return bool(cells.type == TEXT)


def as_text(cells: Cells) -> Cells:
    if pa.types.is_floating(cells.type):
        # Arrow writes large whole numbers with an exponent, which no label has.
        texts = [None if x is None else repr(x).removesuffix(".0") for x in cells.to_pylist()]
        return pa.array(texts, TEXT)
    return cells.cast(TEXT)


def trimmed(texts: Cells) -> Cells:
    return pc.utf8_trim(texts, _PADDING)


def without_missing(cells: Cells, spellings: Sequence[str] = ()) -> Cells:
    """Text is trimmed, and is null wherever it spells "missing", in any letter case."""
    if not is_text(cells):
        return cells
    texts = trimmed(cells)
    missing = pa.array([*MISSING, *(each.strip().lower() for each in spellings)], TEXT)
    gaps = pc.is_in(pc.utf8_lower(texts), missing)
    if not pc.any(gaps).as_py() and texts.equals(cells):
        return cells  # no second copy of a long table is kept
    return pc.if_else(gaps, pa.scalar(None, TEXT), texts)


def as_mask(flags: Cells) -> Bools:
    """Arrow's truth values for NumPy, where null is false."""
    return np.asarray(pc.fill_null(flags, False), dtype=bool)


def matches(texts: Cells, pattern: str) -> Bools:
    return as_mask(pc.match_substring_regex(texts, f"^(?:{pattern})$", ignore_case=True))
