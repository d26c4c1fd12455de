"""Splits that serve another method: inner folds, validation sets, subsets and halves."""

from math import ceil

import numpy as np

from outsample.core.arrays import Ints
from outsample.core.errors import InputError
from outsample.splits.block import SplitBlock, others
from outsample.splits.layout import Layout
from outsample.splits.methods import KFold
from outsample.splits.rolling import Extent, inner_block
from outsample.splits.splits import Splits

INNER_FOLDS = 5
HALVINGS = 10
SUBSAMPLES_PER_HALF = 15


def inner_folds(training: Layout, seed: int, gap: Extent = 0) -> SplitBlock:
    """Folds of one training set that keep its groups, its copies and its time order."""
    if training.time is not None:
        return inner_block(training.time, gap, training.y if training.classify else None)
    if training.units < 2:
        raise InputError(f"inner folds need two {training.noun} to train on. Add more.")
    return KFold(folds=min(INNER_FOLDS, training.units), repeats=1).split(training, seed).draw(0)


def validation_split(
    training: Layout, share: float, seed: int, gap: Extent = 0
) -> tuple[Ints, Ints]:
    """The rows to train on, and about that share to stop early on. In time, those are the latest.

    Groups and copies stay together, except that no class is left without a row to train on.
    """
    if training.time is not None or training.units < 2:
        folds = inner_folds(training, seed, gap)
        train, valid = folds.train(len(folds) - 1), folds.test(len(folds) - 1)
    else:
        count = min(max(round(1 / share), 2), training.units)
        fold = training.deal_folds(
            training.strata(training.classify), count, np.random.default_rng(seed)
        )
        nearest = np.abs(np.log(np.bincount(fold) / (share * training.n))).argmin()
        train, valid = np.flatnonzero(fold != nearest), np.flatnonzero(fold == nearest)
    if training.classify:
        unseen = (np.bincount(training.y[train], minlength=training.y.max() + 1) == 0)[
            training.y[valid]
        ]
        train, valid = np.sort(np.append(train, valid[unseen])), valid[~unseen]
    if not len(valid):
        raise InputError("early stopping's validation set has no class that is trained on.")
    return train, valid


def smaller_training_sets(block: SplitBlock, layout: Layout, share: float, seed: int) -> SplitBlock:
    """That share of each training set's units, stratified and nested. In time, its latest rows."""
    rng, trains = np.random.default_rng(seed), []
    for train in map(block.train, range(len(block))):
        if layout.time is not None:
            time = layout.time[train]
            train = train[time >= np.sort(time)[-ceil(share * len(train))]]
        elif share < 1:
            own = layout.take(train)
            train = train[own.spread_order(rng)[own.unit] < ceil(share * own.units)]
        trains.append(train)
    return SplitBlock(block.n, block.tested, block.bounds, trains)


def permuted_rows(layout: Layout, rng: np.random.Generator) -> Ints:
    """For each row, the row whose target it gets if features and targets are unrelated.

    Groups that each have one target exchange it. Otherwise groups of equal size exchange all their
    targets, and each group's are shuffled, so targets stay as alike within a group as they were.
    """
    unit = layout.unit
    first = np.unique(unit, return_index=True)[1]
    if (layout.y == layout.y[first][unit]).all():
        return np.asarray(rng.permutation(first)[unit])
    size = np.bincount(unit)[unit]
    shuffled = np.lexsort((rng.random(layout.n), rng.permutation(layout.units)[unit], size))
    donors = np.empty_like(shuffled)
    donors[np.lexsort((unit, size))] = shuffled
    return donors


def halves(layout: Layout, splits: Splits, stratify: bool, seed: int) -> Splits:
    """Nadeau and Bengio (2003): sub-samples within each half of the table.

    A repeat is one halving: the first half's sub-samples, then the second half's.
    """
    test_units = round(len(np.unique(layout.unit[splits.first.tested])) / len(splits.first))
    if layout.units // 2 - test_units < 2:
        raise InputError(
            "conservative_z tests within halves of the table, so test sets must be well under "
            "half of it. Use more folds or a smaller test_size."
        )

    def subsamples(rows: Ints, rng: np.random.Generator) -> SplitBlock:
        half = layout.take(rows)
        alike = half.strata(stratify)
        tests = [half.draw_test(alike, test_units, rng) for _ in range(SUBSAMPLES_PER_HALF)]
        return SplitBlock.of(half.n, tests).within(rows, layout.n)

    def draw(rng: np.random.Generator) -> SplitBlock:
        # The halves are not stratified: their difference has to show the full sampling variance.
        first = layout.draw_test(layout.strata(False), layout.units // 2, rng)
        return SplitBlock.join(subsamples(rows, rng) for rows in (first, others(first, layout.n)))

    return Splits.drawn(
        "other", draw, (seed, "halves"), repeats=HALVINGS, each=2 * SUBSAMPLES_PER_HALF
    )
