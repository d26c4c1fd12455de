"""Checking given (train, test) pairs, and finding the design that they follow."""

from collections.abc import Iterable, Sequence

import numpy as np

from outsample.core.arrays import Ints
from outsample.core.errors import InputError
from outsample.core.limits import MAX_FITS
from outsample.splits.block import SplitBlock, others
from outsample.splits.design import Design
from outsample.splits.layout import Layout
from outsample.splits.source import Source
from outsample.splits.splits import Splits, partition_design

# Training rows (None: all the others) and test rows.
Pair = tuple[Ints | None, Ints]


def as_splits(pairs: Iterable[Pair], source: Source) -> Splits:
    """Consecutive splits form one repeat for as long as none tests a row again."""
    layout, n = source.layout, source.layout.n
    repeats: list[list[SplitBlock]] = []
    tested = np.ones(n, dtype=bool)
    for number, (train, test) in enumerate(pairs):
        if number == MAX_FITS:
            raise InputError(f"the method gives over {MAX_FITS:,} splits. Use fewer.")
        if train is not None and np.isin(test, train).any():
            raise InputError(f"split {number} trains on rows that it tests. Keep them apart.")
        if len(np.unique(test)) < len(test):
            raise InputError(f"split {number} lists a test row twice. List it once.")
        if not 0 < len(test) < n or (train is not None and not len(train)):
            raise InputError(f"split {number} needs both training rows and test rows.")
        if layout.time is not None:
            train = layout.in_time_order(others(test, n) if train is None else train)
        if tested[test].any():
            repeats.append([])
            tested[:] = False
        tested[test] = True
        repeats[-1].append(SplitBlock.of(n, [test], None if train is None else [train]))
    if not repeats:
        raise InputError("the method gives no splits. Mark some rows as test rows.")
    blocks = [SplitBlock.join(repeat) for repeat in repeats]
    check_leaks(blocks, source)
    return Splits.fixed(_design(blocks, layout), blocks)


def find_leak(train: Ints, test: Ints, source: Source) -> str | None:
    """How a split breaks the time order or, without one, the groups that the user named."""
    time, groups = source.layout.time, source.layout.groups
    if time is not None:
        if time[train].max() > time[test].min():
            return "trains on rows that are later than its test rows"
    elif source.group and groups is not None and np.isin(groups[test], groups[train]).any():
        return f'has rows of one group ("{source.group}") on both sides'
    return None


def check_leaks(repeats: Sequence[SplitBlock], source: Source) -> None:
    if source.layout.time is None and not source.group:
        return
    for number, (train, test) in enumerate(Splits.fixed("other", repeats)):
        if leak := find_leak(train, test, source):
            method = "kfold" if source.layout.time is None else "rolling"
            raise InputError(f"split {number} {leak}. Correct the splits, or use {method}.")


def _design(repeats: Sequence[SplitBlock], layout: Layout) -> Design:
    first = repeats[0]
    if layout.time is not None:
        return "rolling"
    if len(repeats) == len(first) == 1:
        return "single"
    if not all((block.train_sizes + block.test_sizes == layout.n).all() for block in repeats):
        return "other"
    if all(len(block) == len(first) and len(block.tested) == layout.n for block in repeats):
        return partition_design(len(first), layout.units)
    return "subsamples"
