"""Grouping and stratification, written once for every method."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil

import numpy as np

from outsample.core.arrays import Array, Ints, stable_order
from outsample.core.errors import InputError


@dataclass(frozen=True, eq=False)
class Layout:
    """What a method knows of the rows. It splits units: groups if there are any, else rows."""

    y: Array
    classify: bool
    groups: Ints | None = None
    time: Array | None = None
    groups_noun: str = "groups"  # for messages

    @property
    def n(self) -> int:
        return len(self.y)

    @cached_property
    def unit(self) -> Ints:
        """Each row's unit, from 0."""
        if self.groups is None:
            return np.arange(self.n)
        return np.unique(self.groups, return_inverse=True)[1]

    @cached_property
    def units(self) -> int:
        return int(self.unit.max()) + 1

    @property
    def noun(self) -> str:
        return "rows" if self.groups is None else self.groups_noun

    def take(self, rows: Ints) -> "Layout":
        """The layout of some rows. Copies of a row become a group, so that they stay together."""
        groups = None if self.groups is None else self.groups[rows]
        if groups is None and np.bincount(rows).max() > 1:
            groups = rows
        time = None if self.time is None else self.time[rows]
        return Layout(self.y[rows], self.classify, groups, time)

    def in_time_order(self, rows: Ints) -> Ints:
        return rows if self.time is None else rows[np.argsort(self.time[rows], kind="stable")]

    def strata(self, stratify: bool) -> Ints:
        """A number per unit, such that units with close numbers are alike."""
        classes = self._classes_or_bins() if stratify else np.zeros(self.n, dtype=np.intp)
        if self.groups is None:
            return classes
        # Groups are ordered by their rarest class, then by its number of rows, then by size.
        # Both counts are rounded to a power of two, so that repeats still differ.
        rarity = np.argsort(np.argsort(np.bincount(classes), kind="stable"))[classes]
        rarest = np.full(self.units, rarity.max())
        np.minimum.at(rarest, self.unit, rarity)
        holds = np.bincount(self.unit, rarity == rarest[self.unit])
        amount, size = np.log2([holds, np.bincount(self.unit)]).astype(np.intp)
        # Each logarithm is below 64, so the three make one number that sorts in that order.
        return np.asarray((rarest * 64 - amount) * 64 - size)

    def _classes_or_bins(self) -> Ints:
        """Each row's class or, for a numeric target, the quantile bin of its unit's mean."""
        if self.classify:
            return self.y
        means = np.bincount(self.unit, self.y) / np.bincount(self.unit)
        bins = min(10, max(2, self.units // 10))
        edges = np.quantile(means, np.arange(1, bins) / bins)
        return np.searchsorted(edges, means)[self.unit]

    def test_units(self, test_size: float) -> int:
        """A share, rounded up as scikit-learn does, or a count."""
        count = ceil(round(test_size * self.units, 9)) if test_size < 1 else int(test_size)
        if count >= self.units:
            raise InputError(
                f"test_size {test_size:g} leaves none of the {self.units} {self.noun} to train on. "
                "Make it smaller."
            )
        return count

    def deal_folds(self, strata: Ints, folds: int, rng: np.random.Generator) -> Ints:
        """Each row's fold. Units go round the folds like cards, stratum by stratum."""
        fold = np.empty(self.units, dtype=np.intp)
        fold[_shuffled(strata, rng)] = np.arange(self.units) % folds
        return fold[self.unit]

    def draw_test(self, strata: Ints, count: int, rng: np.random.Generator) -> Ints:
        """The rows of `count` units, taken at even steps through the strata."""
        steps = (np.arange(count) * self.units + rng.integers(self.units)) // count
        drawn = np.zeros(self.units, dtype=bool)
        drawn[_shuffled(strata, rng)[steps]] = True
        return np.flatnonzero(drawn[self.unit])

    def spread_order(self, rng: np.random.Generator) -> Ints:
        """A place for each unit, such that the first few of any number hold each class's share."""
        strata = self.strata(self.classify)
        order, place = _shuffled(strata, rng), np.empty(self.units)
        first, last = (np.searchsorted(strata[order], strata[order], s) for s in ("left", "right"))
        place[order] = (np.arange(self.units) - first + rng.random(self.units)) / (last - first)
        return np.argsort(np.argsort(place))

    def resample(self, strata: Ints | None, rng: np.random.Generator) -> Ints:
        """How often each row is drawn when units are drawn with replacement, within any strata."""
        if strata is None:
            drawn = rng.integers(self.units, size=self.units)
        else:
            order = stable_order(strata)
            low = np.searchsorted(strata[order], strata, side="left")
            high = np.searchsorted(strata[order], strata, side="right")
            drawn = order[rng.integers(low, high)]
        return np.bincount(drawn, minlength=self.units)[self.unit]


def _shuffled(strata: Ints, rng: np.random.Generator) -> Ints:
    order = rng.permutation(len(strata))
    return order[stable_order(strata[order])]
