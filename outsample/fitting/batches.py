"""Cutting one model's fits into batches.

A batch's bounds depend on that model and on the splits that come before it, never on other models
or on how many repeats follow. So a run with more of either finds the same batches in the store.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from outsample.fitting.workspace import Workspace
from outsample.models.model import Model
from outsample.models.shortcuts.matching import Shortcut
from outsample.splits.block import SplitBlock
from outsample.splits.splits import Splits

# About how many numbers a batch works on: enough to hide overhead, few enough to stay in cache.
BATCH_CELLS = 500_000
MAX_SOLVED, MAX_REFITTED = 2_048, 64
SOLVED_PER_REFIT = 50  # about how many fits a shortcut makes in the time of a real one


class Choice(NamedTuple):
    """What a search has found for one split."""

    candidate: int | None
    value: float = np.nan  # its first metric, averaged over the inner test sets
    error: str = ""


class Heat(NamedTuple):
    """Some candidates on one inner split of a race."""

    of_extra: bool  # whether the race is for the method's extra splits
    split: int
    candidates: tuple[int, ...]


@dataclass(frozen=True)
class Batch:
    """One model on consecutive splits: part of one repeat, or whole repeats."""

    model: str
    method: str
    extra: bool  # whether users never see these splits: the method's extra ones, or a heat
    start: int
    stop: int
    fits: int
    alone: bool  # the only split of its method, whose fit may use every core
    heat: Heat | None = None  # if so, `start` and `stop` bound the splits of its race
    choices: tuple[Choice, ...] = ()  # for each split, if a race has made them
    solved: bool = False  # whether it is a shortcut's arithmetic, which threads can share

    def blocks(self, space: Workspace) -> tuple[SplitBlock, SplitBlock]:
        """Its splits, and the same training sets with the rows that each has to predict."""
        method = space.method
        if self.heat:
            inner = space.heats(range(self.start, self.stop), self.heat.of_extra).inner
            split = inner.cut(self.heat.split, self.heat.split + 1)
            block = SplitBlock.join([split] * len(self.heat.candidates))
        else:
            block = method.splits_of(self.extra).block(self.start, self.stop)
        return block, block.testing_all() if method.every_row and not self.extra else block


def cut_batches(space: Workspace, model: Model, repeats: range, extra: bool) -> Iterator[Batch]:
    method = space.method
    splits = method.splits_of(extra)
    size_at = _sizes(space, model, splits, method.every_row and not extra)
    solved = bool(_shortcut(space, model, _asked(splits, method.every_row and not extra)))
    starts, repeat = splits.starts, repeats.start
    while repeat < repeats.stop:
        start, length = int(starts[repeat]), int(starts[repeat + 1] - starts[repeat])
        size = max(size_at(start), 1)
        if size < length:
            parts = -(-length // size)
            bounds = [start + length * k // parts for k in range(parts + 1)]
            repeat += 1
        else:
            repeat = min(int(np.searchsorted(starts, start + size, "right")) - 1, repeats.stop)
            bounds = [start, int(starts[repeat])]
        for first, stop in pairwise(bounds):
            fits = (stop - first) * model.fits
            yield Batch(
                model.name, method.name, extra, first, stop, fits, method.alone, solved=solved
            )


def _asked(splits: Splits, every_row: bool) -> int:
    """About how many rows a split predicts."""
    first = splits.first
    return first.n if every_row else -(-len(first.tested) // len(first))


def _shortcut(space: Workspace, model: Model, asked: int) -> Shortcut | None:
    """If it is all that a split needs."""
    return None if model.candidates or model.tunes_threshold else space.shortcut(model, asked)


def _sizes(space: Workspace, model: Model, splits: Splits, every_row: bool) -> Callable[[int], int]:
    """The most splits in a batch, by its first split's number.

    Batches grow as a run goes on: short runs are cut finely, and long ones pay little overhead.
    """
    n, first, asked = len(space.dataset), splits.first, _asked(splits, every_row)
    if model.given:
        return lambda start: min(BATCH_CELLS // (asked * max(space.classes, 1)), MAX_SOLVED)
    if shortcut := _shortcut(space, model, asked):
        width = space.material(model.view).table.encoded.width if shortcut.solve else 0
        cells = shortcut.cells(n, width, space.classes, asked, every_row)
        if every_row or first.trains is not None or space.dataset.weights is not None:
            cells += n  # training sets that are listed, or given as weights, take room too
        largest = int(min(BATCH_CELLS // cells, MAX_SOLVED))
        smallest = len(first) if len(first) > 1 else largest
        return lambda start: min(largest, max(smallest, start // 4))

    # Real fits come in batches so small that workers finish together, and a crash loses little.
    cells = max(n * len(space.dataset.features), 1)
    largest = min(BATCH_CELLS // cells, MAX_REFITTED)
    share = 12 if model.quick else 64  # a batch is about one in this many of the splits so far
    solved = (
        not model.races
        and model.candidates
        and all(space.shortcut(each, asked) for each in model.candidates)
    )
    refits = max(model.fits // SOLVED_PER_REFIT, 1) if solved else model.fits
    few = min(max(len(first), 5), 10)  # quick fits go together, or overhead would outweigh them
    smallest = min(few, BATCH_CELLS // (5 * cells * refits)) if model.quick else 1
    return lambda start: min(largest, max(smallest, len(first) // share, start // share))
