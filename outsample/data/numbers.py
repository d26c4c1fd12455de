"""Numbers as people write them: 1234.5, 1,234.5, 1.234,5, 1 234,5, $12, 12% and (12)."""

from collections.abc import Iterable
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from outsample.core.arrays import Bools, Floats
from outsample.data.cells import TEXT, Cells, as_mask, is_text, matches

Decimal = Literal[".", ","]
OTHER_MARK: dict[Decimal, Decimal] = {".": ",", ",": "."}


def _pattern(decimal: Decimal) -> str:
    thousands = f"[{OTHER_MARK[decimal]} '\N{RIGHT SINGLE QUOTATION MARK}]"
    whole = rf"\d+|[1-9]\d{{0,2}}(?:{thousands}\d{{3}})+"
    number = rf"(?:(?:{whole})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:e[-+]?\d+)?"
    return rf"[-+]?(?:[$€£¥] ?-?)?{number}(?: ?[%$€£¥])?|[-+]?inf(?:inity)?"


def _plain(texts: Cells) -> Cells:
    """Full-width digits, no-break spaces, the minus sign and an accountant's brackets, in ASCII."""
    texts = pc.replace_substring(pc.utf8_normalize(texts, "NFKD"), "\N{MINUS SIGN}", "-")
    return pc.replace_substring_regex(texts, r"^([$€£¥]?) *\((.+)\)$", r"-\1\2")


def is_number(texts: Cells, decimal: Decimal) -> Bools:
    return matches(_plain(texts), _pattern(decimal))


def plain_numbers(cells: Cells, decimal: Decimal) -> Floats | None:
    """The quick way: the numbers, if all are stored as such or written as programs write them."""
    if is_text(cells) and decimal == ",":
        return None
    try:
        # A cast that fails is slow, since Arrow words an error for every cell.
        cells[:50].cast(pa.float64(), safe=False)
        return np.array(cells.cast(pa.float64(), safe=False), dtype=np.float64)
    except pa.ArrowInvalid:
        return None


def parse_numbers(cells: Cells, decimal: Decimal) -> Floats:
    """NaN wherever a cell is missing or no number."""
    if (numbers := plain_numbers(cells, decimal)) is not None:
        return numbers
    texts = pc.if_else(is_number(cells, decimal), _plain(cells), pa.scalar(None, TEXT))
    digits = pc.replace_substring_regex(texts, f"[^-+0-9a-zA-Z{decimal}]", "")
    return np.array(pc.replace_substring(digits, decimal, ".").cast(pa.float64()), np.float64)


def decimal_mark(columns: Iterable[Cells]) -> Decimal | None:
    """The mark that most of a table's numbers need. None if only the likes of 1,234 have one."""
    texts = pa.chunked_array([cells for cells in columns if is_text(cells)], TEXT)
    commas = texts.filter(as_mask(pc.match_substring(texts, ",")))
    if not is_number(commas, ",").any():
        return "."
    point, comma = is_number(texts, "."), is_number(texts, ",")
    if (point == comma).all():
        return None
    return "," if comma.sum() > point.sum() else "."
