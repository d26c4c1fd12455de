"""The tables of a run, and what it takes to read them. A stored run has all of this too."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from outsample.core.arrays import Array, Floats, Ints
from outsample.metrics.catalog import metric_named
from outsample.metrics.segments import Predictions, Truth, mean_defined
from outsample.splits.summary import MethodSummary

Key = tuple[str, str, str]  # model, method, metric


@dataclass(frozen=True, eq=False)
class Measurements:
    models: Sequence[str]
    methods: Mapping[str, MethodSummary]
    metrics: Sequence[str]
    classes: Sequence[Any]
    positive: Any
    seed: int
    estimates: pd.DataFrame
    splits: pd.DataFrame
    predictions: pd.DataFrame
    rows: pd.DataFrame

    @cached_property
    def headlines(self) -> dict[Key, Any]:
        """The rows of `estimates` that hold a headline figure, as named tuples."""
        return {
            (row.model, row.method, row.metric): row
            for row in self.estimates.itertuples(index=False)
            if row.headline and pd.notna(row.value)
        }

    def by_split(self, key: Key, column: str = "value") -> Array:
        return np.asarray(self.splits[column].to_numpy()[self._split_rows[key]])

    def paired(self, a: str, b: str, method: str, metric: str) -> Floats:
        """a minus b on each split that both ran; NaN where either has no value."""
        first, second = self.by_split((a, method, metric)), self.by_split((b, method, metric))
        both = min(len(first), len(second))
        return np.asarray(first[:both] - second[:both])

    def difference(self, a: str, b: str, method: str, metric: str) -> float:
        """In the headline figure, a minus b, on the rows that both predicted."""
        return float(np.subtract(*self.on_shared_rows(a, b, method, metric)))

    def on_shared_rows(self, a: str, b: str, method: str, metric: str) -> tuple[float, float]:
        """Both models' figures, less the splits that either lacks. Those may be the hardest."""
        first, second = self.headlines[a, method, metric], self.headlines[b, method, metric]
        if self.is_complete((a, method, metric)) and self.is_complete((b, method, metric)):
            return first.value, second.value
        declared = metric_named(metric)
        if first.rule == "pooled" and declared.needs != "estimator":
            succeeded = [pd.isna(self.by_split((m, method, metric), "error")) for m in (a, b)]
            shared = np.intersect1d(np.flatnonzero(succeeded[0]), np.flatnonzero(succeeded[1]))
            repeat = self.by_split((a, method, metric), "repeat")
            values = []
            for model in (a, b):
                truth, predictions = self.held_out(model, method)
                predictions = predictions.take(np.isin(predictions.split, shared))
                segments = truth.segments(predictions, repeat[predictions.split], repeat[-1] + 1)
                values.append(declared.compute(segments))
        else:
            values = [self.by_split((model, method, metric)) for model in (a, b)]
        count = min(map(len, values))
        defined = ~np.isnan(values[0][:count] + values[1][:count])
        return mean_defined(values[0][:count][defined]), mean_defined(values[1][:count][defined])

    def is_complete(self, key: Key) -> bool:
        """Whether its figure rests on every split that any model's does, and none failed."""
        row = self.headlines[key]
        if row.failed or row.splits < self._most_splits[key[1:]]:
            return False
        if row.rule == "pooled" or row.splits == self.methods[key[1]].splits:
            return True
        # As many splits as any other model's, but perhaps not the same ones.
        lacking = np.flatnonzero(np.isnan(self.by_split(key)))
        others = (self.by_split(other) for other in self.headlines if other[1:] == key[1:])
        return all(np.isnan(each[lacking[lacking < len(each)]]).all() for each in others)

    def held_out(self, model: str, method: str) -> tuple[Truth, Predictions]:
        """One model's part of `predictions`, as arrays. `row` counts the method's rows from 0."""
        if (model, method) not in self._held_out:
            self._held_out[model, method] = self._read_held_out(model, method)
        return self._held_out[model, method]

    def tested_rows(self, method: str) -> pd.DataFrame:
        rows = self.rows
        return rows[(rows["method"] == method) & (rows["tested"] > 0)].drop_duplicates("row")

    @cached_property
    def _split_rows(self) -> dict[Key, Ints]:
        return dict(self.splits.groupby(["model", "method", "metric"], observed=True).indices)

    @cached_property
    def _most_splits(self) -> dict[tuple[str, str], int]:
        most: dict[tuple[str, str], int] = {}
        for key, row in self.headlines.items():
            most[key[1:]] = max(most.get(key[1:], 0), row.splits)
        return most

    @cached_property
    def _held_out(self) -> dict[tuple[str, str], tuple[Truth, Predictions]]:
        return {}

    def _read_held_out(self, model: str, method: str) -> tuple[Truth, Predictions]:
        table, tested = own_rows(self.predictions, model, method), self.tested_rows(method)
        classes = list(self.classes)

        def coded(column: pd.Series) -> Array:
            return np.asarray(pd.Index(classes).get_indexer(column) if classes else column)

        def numbers(names: str | list[str]) -> Floats | None:
            if not names or not set(np.atleast_1d(names)) <= set(table):
                return None
            found: Floats = table[names].to_numpy(dtype=float)
            return None if np.isnan(found).any() else found

        positive = classes.index(self.positive) if len(classes) == 2 else None
        return Truth(coded(tested["actual"]), len(classes), positive, self.seed), Predictions(
            pd.Index(tested["row"]).get_indexer(table["row"]),
            table["split"].to_numpy(),
            coded(table["predicted"]),
            numbers([f"proba_{label}" for label in classes]),
            numbers("score"),
            numbers("baseline"),
        )


def own_rows(table: pd.DataFrame, model: str, method: str) -> pd.DataFrame:
    """One model's part of a table, under one method."""
    return table[(table["model"] == model) & (table["method"] == method)]
