"""Predictions, and the segments that a metric is computed on."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import NamedTuple

import numpy as np

from outsample.core.arrays import Array, Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Predictions:
    """One model's predictions, from any number of splits. Each array has an entry for each."""

    row: Ints  # the position in the dataset
    split: Ints
    value: Array  # a class code or a number
    proba: Floats | None = None  # a column for every class of the table
    score: Floats | None = None  # the decision value for class 1, of two
    reference: Floats | None = None  # what the baseline predicts

    def __len__(self) -> int:
        return len(self.row)

    def _arrays(self) -> list[Array | None]:
        return [getattr(self, field.name) for field in fields(self)]

    def take(self, which: Ints | Bools | slice) -> "Predictions":
        row, split, value, *rest = (None if a is None else a[which] for a in self._arrays())
        assert row is not None and split is not None and value is not None
        return Predictions(row, split, value, *rest)

    @staticmethod
    def join(parts: Sequence["Predictions"]) -> "Predictions":
        if len(parts) == 1:
            return parts[0]
        columns: list[Array] = [
            None if column[0] is None else np.concatenate(column)  # type: ignore[misc]
            for column in zip(*(part._arrays() for part in parts), strict=True)
        ]
        return Predictions(*columns)


@dataclass(frozen=True, eq=False)
class Truth:
    """What predictions are judged against."""

    y: Array
    classes: int = 0
    positive: int | None = None
    seed: int = 0
    weights: Floats | None = None  # of each row

    def segments(
        self, predictions: Predictions, segment: Ints | None = None, count: int = 1
    ) -> "Segments":
        if segment is None:
            segment = np.zeros(len(predictions), dtype=np.intp)
        return Segments(self, predictions, self.y[predictions.row], segment, count)

    @cached_property
    def variance(self) -> float:
        deviations = self.y - np.average(self.y, weights=self.weights)
        return float(np.average(deviations**2, weights=self.weights))

    def mean(self, per_row: Floats) -> float:
        """Over the rows that have a value."""
        return mean_defined(per_row, self.weights)


class Counts(NamedTuple):
    """Segments x classes: rows that are rightly called a class, are of it, and are called it."""

    hits: Floats
    actual: Floats
    called: Floats
    judged: list[int]

    @property
    def size(self) -> Floats:
        return np.asarray(self.actual.sum(axis=1))


@dataclass(frozen=True, eq=False)
class Segments:
    """Predictions in `count` segments, such as splits or repeats. Metrics give a value for each.

    Sizes, sums, means and counts are weighted, so metrics that are written with them are too.
    """

    truth: Truth
    predictions: Predictions
    y: Array
    segment: Ints
    count: int

    @cached_property
    def weights(self) -> Floats | None:
        """Of each prediction."""
        return None if self.truth.weights is None else self.truth.weights[self.predictions.row]

    @cached_property
    def rows(self) -> Floats:
        """How many predictions each segment has, whatever their weights."""
        return np.bincount(self.segment, minlength=self.count).astype(float)

    @cached_property
    def size(self) -> Floats:
        return self.rows if self.weights is None else self.sum(np.ones(len(self.y)))

    def weighted(self, values: Array) -> Array:
        """A row of no weight counts for nothing, even where its value is undefined."""
        if self.weights is None:
            return values
        return np.where(self.weights > 0, values, 0) * self.weights

    def sum(self, values: Array) -> Floats:
        sums = np.bincount(self.segment, self.weighted(values), self.count)
        return sums.astype(float, copy=False)

    def mean(self, values: Array) -> Floats:
        return ratio(self.sum(values), self.size)

    def each(self, per_segment: Floats) -> Floats:
        """For each prediction, its segment's value. A single one is left to broadcast."""
        return per_segment if self.count == 1 else per_segment[self.segment]

    def centred(self, values: Floats) -> Floats:
        return values - self.each(self.mean(values))

    def extremes(self, values: Floats, where: Bools | slice = slice(None)) -> tuple[Floats, Floats]:
        low, high = np.full(self.count, np.inf), np.full(self.count, -np.inf)
        if self.weights is not None:
            where = self.weights > 0 if isinstance(where, slice) else where & (self.weights > 0)
        np.minimum.at(low, self.segment[where], values[where])
        np.maximum.at(high, self.segment[where], values[where])
        return low, high

    @property
    def proba(self) -> Floats:
        assert self.predictions.proba is not None
        return self.predictions.proba

    @property
    def judged(self) -> list[int]:
        """The classes that are set against the rest: the positive one of two, else each."""
        positive = self.truth.positive
        return list(range(self.truth.classes)) if positive is None else [positive]

    @cached_property
    def confusion(self) -> Counts:
        classes, value = self.truth.classes, self.predictions.value
        first, cells = self.segment * classes, self.count * classes
        hits, actual, called = (
            np.bincount(first + label, weights, cells).reshape(-1, classes).astype(float)
            for label, weights in (
                (self.y, self.weighted(self.y == value)),
                (self.y, self.weights),
                (value, self.weights),
            )
        )
        return Counts(hits, actual, called, self.judged)


def ratio(numerator: Array | float, denominator: Array | float) -> Floats:
    """A quotient that is undefined, not 0 or infinite, where the denominator is 0."""
    return np.asarray(numerator / np.where(denominator == 0, np.nan, denominator))


def ratio_influence(segments: Segments, a: Floats, b: Floats) -> Floats:
    """The delta method for mean(a) / mean(b). It keeps the pairing of a and b."""
    mean_a, mean_b = segments.each(segments.mean(a)), segments.each(segments.mean(b))
    return ratio(a - ratio(mean_a, mean_b) * b, mean_b)


def count_defined(values: Floats) -> int:
    return int(np.count_nonzero(~np.isnan(values)))


def mean_defined(values: Floats, weights: Floats | None = None) -> float:
    defined = ~np.isnan(values)
    if not defined.any() or (weights is not None and not weights[defined].any()):
        return np.nan
    if weights is None:
        return float(values[defined].mean())
    return float(np.average(values[defined], weights=weights[defined]))
