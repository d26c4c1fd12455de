"""The table before cleaning, for a model that was trained elsewhere.

Such a model knows each label in the spelling and type that its trainer read. Given another, it may
not raise, and only predict worse.
"""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import pandas as pd

from outsample.core.arrays import Ints
from outsample.data.cells import is_text
from outsample.data.table import RawTable

# What `pandas.read_csv` takes for a missing cell.
_GAPS = [
    *("", "NA", "N/A", "n/a", "<NA>", "#NA", "#N/A", "#N/A N/A", "NULL", "null", "None"),
    *("NaN", "nan", "-NaN", "-nan", "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN"),
]
_TRUTHS = {"true": True, "false": False}


@dataclass(frozen=True, eq=False)
class Written:
    table: RawTable

    def column(self, cleaned: pd.Series, rows: Ints, as_text: bool = False) -> pd.Series:
        """A column as pandas would read it. `as_text` leaves text unparsed.

        Numbers that take cleaning to be read, such as "1,5" or "?", stay as they were cleaned.
        """
        cells = self.table.columns[str(cleaned.name)].take(rows)
        values: pd.Series = cells.to_pandas()
        has_types = self.table.lines is None and self.table.separator is None
        if is_text(cells) and not has_types:
            values = values.mask(values.isin(_GAPS))
        if is_text(cells) and not as_text:
            values = _parsed(values, numbers=not has_types)
        is_parsed = values.dtype.kind in "iuf"
        wants_numbers = cleaned.dtype.kind == "f" and (is_parsed or not (as_text or has_types))
        # Where both readings agree, whole numbers keep their type and all of their digits.
        if wants_numbers and not (is_parsed and values.astype(float).equals(cleaned)):
            values = cleaned
        if cleaned.name in self.table.categorical:
            values = values.astype("category")
        return values.rename(cleaned.name)

    def __reduce__(self) -> tuple[Any, ...]:
        """Frozen models predict before any worker starts, so none is sent a second table."""
        return type(None), ()


def _parsed(texts: pd.Series, numbers: bool) -> pd.Series:
    if numbers:
        with suppress(ValueError):
            return pd.to_numeric(texts)
    truths = texts.str.lower().map(_TRUTHS)
    return truths if truths.count() == texts.count() > 0 else texts
