"""Rows that are identical, and whether they are copies or a coincidence."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from outsample.core.arrays import Ints
from outsample.data.columns import Column

COPIES_SHARE = 0.05
# Fewer repeats than this share of the rows cannot move a score by more than that share.
NOTABLE_SHARE = 0.01
# A number column with more values than this is continuous.
_CONTINUOUS = 20


@dataclass(frozen=True, eq=False)
class Copies:
    codes: Ints  # identical rows share a code
    together: bool
    columns: Sequence[Column]  # those that were compared


def find_copies(columns: Sequence[Column], rows: int, setting: str) -> Copies:
    codes = _row_codes((each.codes for each in columns), rows)
    together = _plainly_copies(columns, codes) if setting == "auto" else setting == "together"
    return Copies(codes, together and repeats(codes) > 0, columns)


def _row_codes(columns: Iterable[Ints], rows: int) -> Ints:
    """One code for the rows that agree in every column, counted from 0 in order of appearance."""
    codes = np.zeros(rows, dtype=np.intp)
    for column in columns:
        codes, levels = pd.factorize(codes * (column.max() + 2) + column + 1)
        if len(levels) == rows:
            break
    return codes


def repeats(codes: Ints) -> int:
    """How many rows repeat an earlier one."""
    return len(codes) - int(codes.max()) - 1


def can_part(codes: Ints, groups: Ints | None) -> bool:
    """Whether rows that share a code lie in different groups."""
    if groups is None:
        return True
    return len(pd.unique(codes * (groups.max() + 1) + groups)) > len(pd.unique(codes))


def _plainly_copies(columns: Sequence[Column], codes: Ints) -> bool:
    """Many repeats among measurements, of which shuffling each column leaves almost none."""
    if repeats(codes) <= COPIES_SHARE * len(codes):
        return False
    if not any(each.kind == "number" and each.distinct > _CONTINUOUS for each in columns):
        return False
    random = np.random.default_rng(0)
    shuffled = _row_codes((random.permutation(each.codes) for each in columns), len(codes))
    return repeats(shuffled) <= 0.05 * repeats(codes)
