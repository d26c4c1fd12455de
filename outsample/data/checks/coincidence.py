"""Whether identical rows are more than chance gives."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from outsample.core.arrays import Array, Bools, Ints
from outsample.data.columns import Column

_ROWS = 100_000
_COLUMNS_VARIED = 3
# Where all columns depend on each other, as answers to a survey do, independent rows coincide up to
# this many times as often as estimated.
_ALLOWANCE = 3
_LEVEL = 0.001


def too_many_twins(codes: Ints) -> bool:
    """Whether more rows occur exactly twice than independent draws of any distribution give.

    With f[k] different rows that occur k times, 2 f[2]^2 <= 3 f[1] f[3] is expected, by the
    Cauchy-Schwarz inequality. Each count is given three standard deviations.
    """
    f = np.bincount(np.bincount(codes), minlength=4)
    low, high = np.maximum(0, f - 3 * np.sqrt(f)), f + 3 * np.sqrt(f) + 3
    return bool(2 * low[2] ** 2 > 3 * high[1] * high[3])


def beyond_chance(columns: Sequence[Column], first: Bools, second: Bools) -> bool:
    """Whether more pairs of a `first` and a `second` row are identical than would be by chance.

    The two sets are the same rows, or have none in common. Where rows coincide by chance, many
    pairs also agree in all columns but one, and that column's spread says how many for each
    identical pair. This holds however the other columns depend on each other.
    """
    from scipy.special import pdtrc

    random = np.random.default_rng(0)
    sets = [first] if first is second else [first, second]
    drawn = [
        random.choice(np.flatnonzero(each), min(_ROWS, each.sum()), replace=False) for each in sets
    ]
    rows, size = np.concatenate(drawn), len(drawn[0])

    def pairs(keys: Array) -> float:
        codes, levels = pd.factorize(keys)
        counts = np.bincount(codes[:size], minlength=len(levels))
        if first is second:
            return float(counts @ (counts - 1) / 2)
        return float(counts[codes[size:]].sum())

    # A row's key is a sum of random numbers, one for each cell, so a column can be taken out of it.
    salts = [random.integers(2**64, size=each.distinct + 1, dtype=np.uint64) for each in columns]
    keys = np.zeros(len(rows), dtype=np.uint64)
    for column, salt in zip(columns, salts, strict=True):
        keys += salt[column.codes[rows]]
    total, identical = pairs(np.zeros(len(rows))), pairs(keys)
    if identical in (0, total):
        return bool(identical)

    # Among the pairs that are not identical, and so hold no copies: those that agree in a column.
    agree = np.array([pairs(each.codes[rows]) - identical for each in columns])
    expected = total * np.prod(agree / (total - identical))  # if all columns are independent
    for i in np.argsort(agree)[:_COLUMNS_VARIED]:
        only_others = pairs(keys - salts[i][columns[i].codes[rows]]) - identical
        neither = total - identical - agree[i] - only_others
        if neither > agree[i] / 10:  # a column that hardly varies says little
            expected = max(expected, only_others * agree[i] / neither)
    return bool(pdtrc(identical - 1, _ALLOWANCE * expected) < _LEVEL)
