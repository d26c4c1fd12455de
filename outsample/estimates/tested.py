"""One model's held-out predictions, and the independent units that they fall into."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from math import ceil
from typing import Any, Self

import numpy as np
import pandas as pd

from outsample.core.arrays import Array, Bools, Floats, Ints
from outsample.metrics.metric import Metric
from outsample.metrics.segments import Predictions, Segments, Truth, ratio
from outsample.splits.design import Traits

# Fewer test periods than this are cut into consecutive parts, so that there are at least PARTS.
FEWEST_PERIODS, PARTS = 3, 5
# Many short periods hang together, so more than this are joined into half as many blocks.
MOST_PERIODS = 20


def joining_rows(groups: Ints, tested: Bools, traits: Traits) -> Ints | None:
    """The groups, unless each is a single row. A failed split must not change the answer."""
    sizes = np.bincount(groups[tested] if traits.one_split else groups)
    return groups if sizes.max(initial=0) > 1 else None


@dataclass(frozen=True, eq=False)
class Cells:
    """A cell holds one unit's predictions in one repeat."""

    of_prediction: Ints | None  # None if each prediction is a cell
    unit: Ints  # of each cell
    repeats: Ints  # for each unit, how many cells it has

    @cached_property
    def units(self) -> int:
        """Those that were tested."""
        return int(np.count_nonzero(self.repeats))

    def sum(self, values: Floats) -> Floats:
        if self.of_prediction is None:
            return values
        return np.asarray(np.bincount(self.of_prediction, values), dtype=float)

    def by_unit(self, of_cells: Floats) -> Floats:
        return np.asarray(np.bincount(self.unit, of_cells, len(self.repeats)), dtype=float)


@dataclass(frozen=True, eq=False)
class Tested:
    """All that intervals and tests read. A run in progress and a stored run both give one."""

    truth: Truth
    predictions: Predictions  # in the order of their splits
    traits: Traits
    repeat: Ints  # of each split
    train_per_test: float  # how many rows a split trains on for each row that it tests
    rows: int  # tested by any split, also by those whose predictions were too many to keep
    groups: Ints | None = None  # of each row, from 0
    time: Array | None = None  # of each row
    refitted: bool = True  # false for a frozen model, whose predictions depend on no split
    influences: dict[tuple[str, str], Any] = field(default_factory=dict, init=False)
    _parts: dict[bytes, Self] = field(default_factory=dict, init=False)

    def only(self, splits: Ints) -> Self:
        if len(splits) == len(self.splits):
            return self
        if (key := splits.tobytes()) not in self._parts:
            if len(self._parts) > 2:
                self._parts.clear()
            kept = self.predictions.take(np.isin(self.predictions.split, splits))
            rows = int(np.count_nonzero(np.bincount(kept.row)))
            repeat = self.repeat[self.repeat <= self.repeat[splits].max(initial=0)]
            self._parts[key] = replace(self, predictions=kept, rows=rows, repeat=repeat)
        return self._parts[key]

    def where(self, which: Bools) -> Self:
        """Some of its predictions, on the same splits."""
        if which.all():
            return self
        kept = self.predictions.take(which)
        return replace(self, predictions=kept, rows=int(np.count_nonzero(np.bincount(kept.row))))

    def why_not(self, metric: Metric, rule: str) -> str | None:
        """Why the metric's figure under that rule can have neither an interval nor a test."""
        if self.time is None and self.refitted and not self.traits.represents_all_rows:
            return "these splits do not train on all the rows that they leave untested"
        if self.time is not None and self.repeat[-1]:
            return "the test periods overlap"
        if metric.needs == "ranking" and rule == "pooled" and self.refitted:
            return "leave-one-out biases this metric"
        if (
            metric.needs == "labels"
            and self.refitted
            and self.single_rows
            and self._follows_the_row_left_out
        ):
            return "the row left out decides which class is the majority"
        return None

    def fixes(self, metric: Metric, baseline: bool) -> bool:
        """Whether the figure follows from the metric's definition, whatever the rows."""
        if not metric.fixed_for_baseline:
            return False
        if metric.needs == "ranking":
            return baseline or self.is_constant
        # In time the baseline is the last value, whose r2 can be anything.
        return baseline and not (self.time is not None and metric.name == "r2")

    @cached_property
    def splits(self) -> Ints:
        """Those that have predictions here."""
        return np.flatnonzero(self._sizes)

    @cached_property
    def single_rows(self) -> bool:
        sizes = self._sizes[self.splits]
        return bool(2 * np.count_nonzero(sizes < 2) > len(sizes))

    @cached_property
    def _sizes(self) -> Ints:
        return np.bincount(self.predictions.split, minlength=len(self.repeat))

    @cached_property
    def _follows_the_row_left_out(self) -> bool:
        """Whether the label changes, and only with the row's own class, to one that is wrong."""
        y, value = self.pooled.y, self.predictions.value
        if (value == y).any():
            return False
        return len(np.unique(y * self.truth.classes + value)) <= self.truth.classes

    @cached_property
    def pooled(self) -> Segments:
        return self.truth.segments(self.predictions)

    @cached_property
    def by_split(self) -> Segments:
        return self.truth.segments(self.predictions, self.predictions.split, len(self.repeat))

    @cached_property
    def repeats(self) -> int:
        """How many repeats the predictions come from."""
        return int(np.ptp(self.repeat[self.predictions.split[[0, -1]]])) + 1

    @cached_property
    def share_kept(self) -> float:
        """Of the tested rows, the share that has a prediction here."""
        if self.repeats > self.repeat[-1]:
            return 1.0
        return int(np.count_nonzero(np.bincount(self.predictions.row))) / self.rows

    @cached_property
    def minority(self) -> float:
        """Tested rows of the rarest class."""
        if not self.truth.classes:
            return np.inf
        counts = self._effective(self.pooled.y, self.truth.classes)
        return float(self.rows * counts.min() / len(self.predictions))

    @cached_property
    def effective_rows(self) -> float:
        if self.truth.weights is None:
            return self.rows
        everyone = np.zeros(len(self.predictions), dtype=np.intp)
        return float(self.rows * self._effective(everyone, 1)[0] / len(everyone))

    def _effective(self, part: Ints, parts: int) -> Array:
        """How many predictions each part has. Unequal weights make them fewer (Kish 1965)."""
        if (weights := self.pooled.weights) is None:
            return np.bincount(part, minlength=parts)
        sums, squares = (np.bincount(part, weights**power, parts) for power in (1, 2))
        return np.nan_to_num(ratio(sums**2, squares))

    @cached_property
    def is_constant(self) -> bool:
        """Whether the model predicts the same for all rows of a split, as the baseline does."""
        kept = self.predictions
        same_split = kept.split[1:] == kept.split[:-1]
        outputs = [kept.value, kept.score, None if kept.proba is None else kept.proba[:, -1]]
        return bool(same_split.any()) and not any(
            (each[1:] != each[:-1])[same_split].any() for each in outputs if each is not None
        )

    @cached_property
    def period(self) -> Ints:
        """In time, each prediction's test period, from 0. All groups of a period stay together."""
        assert self.time is not None
        split = self.predictions.split
        if (count := len(self.splits)) >= FEWEST_PERIODS:
            return split
        parts, time, period = ceil(PARTS / count), self.time[self.predictions.row], split.copy()
        for each in self.splits:
            times, position = np.unique(time[split == each], return_inverse=True)
            period[split == each] = each * parts + position * parts // len(times)
        return np.unique(period, return_inverse=True)[1]

    @cached_property
    def by_period(self) -> Segments:
        count = max(int(self.period.max()) + 1, len(self.repeat))
        return self.truth.segments(self.predictions, self.period, count)

    @cached_property
    def cells(self) -> Cells:
        """The units are periods in time, else groups, else rows."""
        row = self.predictions.row
        if self.time is not None:
            unit, units = self.period, self.by_period.count
            if units > MOST_PERIODS:
                unit, units = unit * (MOST_PERIODS // 2) // units, MOST_PERIODS // 2
        elif self.groups is not None:
            unit, units = self.groups[row], int(self.groups.max()) + 1
        else:
            return Cells(None, row, np.bincount(row, minlength=len(self.truth.y)))
        key = self.repeat[self.predictions.split] * units + unit
        cell, keys = pd.factorize(key, sort=True)
        return Cells(cell, keys % units, np.bincount(keys % units, minlength=units))
