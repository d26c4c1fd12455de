"""Rows that are identical, and whether they are copies or a coincidence."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from outsample.core.arrays import Ints
from outsample.data.columns import Column

COPIES_SHARE = 0.05
# A number column with more values than this is continuous.
_CONTINUOUS = 20


@dataclass(frozen=True, eq=False)
class Copies:
    codes: Ints  # identical rows share a code
    together: bool


def find_copies(columns: Sequence[Column], rows: int, setting: str) -> Copies:
    codes = _row_codes((each.codes for each in columns), rows)
    together = _plainly_copies(columns, codes) if setting == "auto" else setting == "together"
    return Copies(codes, together and repeats(codes) > 0)


def group_codes(group: Column | None, copies: Copies, test_rows: int) -> Ints | None:
    """The user's groups, joined wherever copies link them."""
    groups = None if group is None else pd.factorize(group.codes)[0]
    if not copies.together:
        return groups
    # The user has chosen which rows are in the test file, so no copy is tied across that line.
    in_test = np.arange(len(copies.codes)) >= len(copies.codes) - test_rows
    tied: Ints = pd.factorize(2 * copies.codes + in_test)[0]
    return tied if groups is None else _merge(groups, tied)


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


def _plainly_copies(columns: Sequence[Column], codes: Ints) -> bool:
    """Many repeats among measurements, of which shuffling each column leaves almost none."""
    if repeats(codes) <= COPIES_SHARE * len(codes):
        return False
    if not any(each.kind == "number" and each.distinct > _CONTINUOUS for each in columns):
        return False
    random = np.random.default_rng(0)
    shuffled = _row_codes((random.permutation(each.codes) for each in columns), len(codes))
    return repeats(shuffled) <= 0.05 * repeats(codes)


def _merge(first: Ints, second: Ints) -> Ints:
    """Rows share a code if a chain of shared codes, in either grouping, links them."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    offset = first.max() + 1
    size = offset + second.max() + 1
    links = coo_array((np.ones(len(first)), (first, second + offset)), shape=(size, size))
    return np.asarray(connected_components(links, directed=False)[1][first], dtype=np.intp)
