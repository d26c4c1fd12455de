"""The inner splits of a race. No choice for a split rests on a fit that has seen its test rows.

A repeat's folds are dealt into four parts. A fit on two parts is scored on each of the other two,
and its score on one informs the choice for the other. So six fits serve all folds, where inner
folds take five for each. Other splits are raced one at a time, on their inner folds.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from outsample.core.arrays import Ints
from outsample.splits.block import SplitBlock
from outsample.splits.derived import INNER_FOLDS, inner_folds
from outsample.splits.layout import Layout
from outsample.splits.rolling import Extent
from outsample.splits.splits import Splits

PARTS = 4
# The parts that each fit leaves out. In each stage, every part is left out once.
_STAGES = (((0, 1), (2, 3)), ((0, 2), (1, 3)), ((0, 3), (1, 2)))


@dataclass(frozen=True, eq=False)
class Heats:
    """The inner splits behind the choices for some consecutive outer splits."""

    inner: SplitBlock
    stages: Sequence[tuple[int, ...]]  # the inner splits that run between two looks at the field
    informs: list[tuple[int, ...]]  # for each inner split, the choices that it informs
    choice: Ints  # of each outer split
    tested_for: Ints  # for each row, the choice whose outer splits test it, or -1

    @cached_property
    def choices(self) -> int:
        return int(self.choice.max()) + 1


def shares_heats(splits: Splits, layout: Layout) -> bool:
    return splits.traits.partition and layout.time is None and np.diff(splits.starts).min() >= PARTS


def raced_together(splits: Splits, layout: Layout, repeats: range) -> list[range]:
    """The outer splits of each race."""
    starts = splits.starts.tolist()
    if shares_heats(splits, layout):
        return [range(starts[repeat], starts[repeat + 1]) for repeat in repeats]
    return [range(i, i + 1) for i in range(starts[repeats.start], starts[repeats.stop])]


def most_heats(splits: Splits, layout: Layout) -> int:
    """For one candidate that is never dropped."""
    if shares_heats(splits, layout):
        return splits.repeats * sum(map(len, _STAGES))
    return len(splits) * INNER_FOLDS


def heats(splits: Splits, outer: range, layout: Layout, seed: int, gap: Extent) -> Heats:
    block, tested_for = splits.block(outer.start, outer.stop), np.full(layout.n, -1)
    if len(outer) == 1:
        train = block.train(0)
        inner = inner_folds(layout.take(train), seed, gap).within(train, layout.n)
        stages = [(i,) for i in reversed(range(len(inner)))]  # in time, the latest fold says most
        return Heats(inner, stages, [(0,)] * len(inner), np.zeros(1, dtype=np.intp), tested_for)
    part = np.arange(len(outer)) % PARTS
    tested_for[block.tested] = part[block.owner]
    pairs = [pair for stage in _STAGES for pair in stage]
    inner = SplitBlock.of(layout.n, [np.flatnonzero(np.isin(tested_for, pair)) for pair in pairs])
    return Heats(inner, [(i, i + 1) for i in range(0, len(pairs), 2)], [*pairs], part, tested_for)
