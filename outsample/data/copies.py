"""Rows that are identical, and whether they are copies or a coincidence."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from outsample.arrays import Ints
from outsample.data.columns import Column

COPIES_SHARE = 0.05
# A number column with more values than this is continuous.
_CONTINUOUS = 20


def row_codes(columns: Iterable[Ints], rows: int) -> Ints:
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


def plainly_copies(columns: Sequence[Column], codes: Ints) -> bool:
    """Many repeats among measurements, of which shuffling each column leaves almost none."""
    if repeats(codes) <= COPIES_SHARE * len(codes):
        return False
    if not any(each.kind == "number" and each.distinct > _CONTINUOUS for each in columns):
        return False
    random = np.random.default_rng(0)
    shuffled = row_codes((random.permutation(each.codes) for each in columns), len(codes))
    return repeats(shuffled) <= 0.05 * repeats(codes)


def merge_groups(first: Ints, second: Ints) -> Ints:
    """Rows share a code if a chain of shared codes, in either grouping, links them."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    offset = first.max() + 1
    size = offset + second.max() + 1
    links = coo_array((np.ones(len(first)), (first, second + offset)), shape=(size, size))
    return np.asarray(connected_components(links, directed=False)[1][first], dtype=np.intp)
