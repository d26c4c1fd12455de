"""A block: a few splits, laid out so that they can be handled together."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from outsample.core.arrays import Array, Floats, Ints, stable_order


def others(rows: Ints, n: int) -> Ints:
    """Every row that is not listed, in order."""
    unlisted = np.ones(n, dtype=bool)
    unlisted[rows] = False
    return np.flatnonzero(unlisted)


@dataclass(frozen=True, eq=False)
class SplitBlock:
    """Split i tests on `tested[bounds[i]:bounds[i + 1]]`.

    Without `trains`, each split trains on all the other rows, which then need not be stored.
    """

    n: int
    tested: Ints
    bounds: Ints
    trains: Sequence[Ints] | None = None

    @classmethod
    def of(
        cls, n: int, tests: Sequence[Ints], trains: Sequence[Ints] | None = None
    ) -> "SplitBlock":
        bounds = np.cumsum([0, *map(len, tests)])
        return cls(n, np.concatenate(tests), bounds, trains)

    @classmethod
    def of_folds(cls, fold: Ints) -> "SplitBlock":
        """One split for each fold number from 0. Rows in fold -1 are never tested."""
        order = stable_order(fold)
        ends = np.cumsum(np.bincount(fold + 1))
        return cls(len(fold), order[ends[0] :], ends - ends[0])

    @classmethod
    def join(cls, blocks: Iterable["SplitBlock"]) -> "SplitBlock":
        parts = list(blocks)
        if len(parts) == 1:
            return parts[0]
        trains = None
        if any(part.trains is not None for part in parts):
            trains = [part.train(i) for part in parts for i in range(len(part))]
        bounds = np.concatenate([[0], *(part.test_sizes for part in parts)]).cumsum()
        return cls(parts[0].n, np.concatenate([part.tested for part in parts]), bounds, trains)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def test(self, i: int) -> Ints:
        return self.tested[self.bounds[i] : self.bounds[i + 1]]

    def train(self, i: int) -> Ints:
        return others(self.test(i), self.n) if self.trains is None else self.trains[i]

    def cut(self, start: int, stop: int) -> "SplitBlock":
        bounds = self.bounds[start : stop + 1]
        trains = None if self.trains is None else self.trains[start:stop]
        return SplitBlock(self.n, self.tested[bounds[0] : bounds[-1]], bounds - bounds[0], trains)

    def within(self, rows: Ints, n: int) -> "SplitBlock":
        """These splits of some rows, renumbered as splits of the n-row table that they are from."""
        return SplitBlock(
            n, rows[self.tested], self.bounds, [rows[self.train(i)] for i in range(len(self))]
        )

    def testing_all(self) -> "SplitBlock":
        """The same training sets, each tested on every row."""
        trains = [self.train(i) for i in range(len(self))]
        return SplitBlock.of(self.n, [np.arange(self.n)] * len(self), trains)

    @property
    def leaves_one_out(self) -> bool:
        return self.trains is None and len(self.tested) == len(self)

    @cached_property
    def test_sizes(self) -> Ints:
        return self.bounds[1:] - self.bounds[:-1]

    @cached_property
    def train_sizes(self) -> Ints:
        if self.trains is None:
            return self.n - self.test_sizes
        return np.array([len(train) for train in self.trains])

    @cached_property
    def owner(self) -> Ints:
        """For each entry of `tested`, its split."""
        return np.repeat(np.arange(len(self)), self.test_sizes)

    @cached_property
    def weights(self) -> Floats:
        """Splits x rows: how many times each split trains on each row."""
        if self.trains is not None:
            return np.array([np.bincount(rows, minlength=self.n) for rows in self.trains], float)
        weights = np.ones((len(self), self.n))
        weights[self.owner, self.tested] = 0
        return weights

    def train_sums(self, values: Floats, total: Floats, counted: Floats | None = None) -> Floats:
        """Splits x columns: the sum of `values` over each training set.

        `total` is their sum over all rows. `counted` is 0 for rows to pass over, else 1.
        """
        if self.trains is not None:
            return (self.weights if counted is None else self.weights * counted) @ values
        held_out = values[self.tested]
        if counted is not None:
            held_out *= counted[self.tested, None]
        if len(held_out) > len(self):
            held_out = np.add.reduceat(held_out, self.bounds[:-1])
        return total - held_out

    def test_counts(self, y: Ints, classes: int) -> Ints:
        """Splits x classes: how many test rows are of each class."""
        cells = self.owner * classes + y[self.tested]
        return np.bincount(cells, minlength=len(self) * classes).reshape(-1, classes)

    def train_counts(self, y: Ints, classes: int, weights: Floats | None = None) -> Array:
        if weights is not None:
            trains = map(self.train, range(len(self)))
            return np.array([np.bincount(y[rows], weights[rows], classes) for rows in trains])
        if self.trains is None:
            return np.bincount(y, minlength=classes) - self.test_counts(y, classes)
        return np.array([np.bincount(y[rows], minlength=classes) for rows in self.trains])
