"""The mean target of each training set, with no trace of the held-out targets."""

import math
from collections.abc import Iterator

import numpy as np

from outsample.core.arrays import Floats
from outsample.splits.block import SplitBlock

SMALLEST_EXPONENT = -1074


def training_means(block: SplitBlock, y: Floats) -> Floats:
    if block.trains is not None:
        return np.array([y[rows].mean() for rows in block.trains])
    sums = [
        part.sum() - np.bincount(block.owner, part[block.tested], len(block))
        for part in _exact_parts(y)
    ]
    totals = [math.fsum(parts) for parts in np.transpose(sums).tolist()]
    return np.asarray(totals / block.train_sizes)


def _exact_parts(values: Floats) -> Iterator[Floats]:
    """Arrays that add up to `values`, each with so few digits that no sum of its entries rounds.

    This is the error-free extraction of Rump, Ogita and Oishi (2008).
    """
    rest, digits = values.astype(float), 52 - len(values).bit_length()
    largest = max(rest.max(), -rest.min())
    while True:
        unit = math.ldexp(1, max(math.frexp(largest)[1] - digits, SMALLEST_EXPONENT))
        part = rest / unit
        np.trunc(part, out=part)
        part *= unit
        yield part
        rest -= part
        largest = max(rest.max(), -rest.min())
        if not largest > 0:
            return
