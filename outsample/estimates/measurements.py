"""The tables of a run, and what it takes to read them. A stored run has all of this too."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from outsample.core.arrays import Array, Floats, Ints
from outsample.estimates.tested import Tested, joining_rows
from outsample.metrics.catalog import metric_named
from outsample.metrics.metric import Metric
from outsample.metrics.ranking import pairs_per_row
from outsample.metrics.segments import Predictions, Truth, mean_defined
from outsample.splits.summary import MethodSummary

Key = tuple[str, str, str]  # model, method, metric

FEWEST_NEW_ROWS = 30  # for a frozen model to be compared with another


class Estimate(NamedTuple):
    """A row of the table `estimates`."""

    model: str
    method: str
    metric: str
    rule: str
    headline: bool
    value: float
    low: float
    high: float
    interval: str | None
    splits: int
    failed: int
    run_id: str | None
    note: str | None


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
    in_time: bool = False
    baselines: frozenset[str] = frozenset()
    stable: frozenset[str] = frozenset()  # the models that hardly move with their training rows
    frozen: frozenset[str] = frozenset()  # the models that are never fitted
    partial: frozenset[str] = frozenset()  # those of them that are scored on only some rows
    reference: str | None = None  # this and the next, if the config names them
    gated: str | None = None
    # By model and method. A run in progress has these at hand; else they are read from the tables.
    known: dict[tuple[str, str], Tested] = field(default_factory=dict)

    @cached_property
    def figures(self) -> list[Estimate]:
        columns = (self.estimates[name].tolist() for name in Estimate._fields)
        return list(map(Estimate._make, zip(*columns, strict=True)))

    @cached_property
    def headlines(self) -> dict[Key, Estimate]:
        """The rows that hold a headline figure."""
        return {row[:3]: row for row in self.figures if row.headline and pd.notna(row.value)}

    def under_rule(self, rule: str) -> dict[Key, Estimate]:
        return {row[:3]: row for row in self.figures if row.rule == rule}

    def by_split(self, key: Key, column: str = "value") -> Array:
        return np.asarray(self.splits[column].to_numpy()[self._split_rows[key]])

    def splits_run(self, key: Key) -> int:
        return len(self._split_rows[key])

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
        complete = self.is_complete((a, method, metric)) and self.is_complete((b, method, metric))
        if complete and first.rule == second.rule:
            return first.value, second.value
        declared, rule = metric_named(metric), self.shared_rule(a, b, method, metric)
        partial = not self.partial.isdisjoint((a, b))
        if partial and declared.needs == "estimator":
            return np.nan, np.nan  # a scorer's values on other rows say nothing
        if (partial or rule in ("pooled", "weighted")) and declared.needs != "estimator":
            one, other = (figure(declared, rule, each) for each in self.both_tested(a, b, method))
            return one, other
        values = [self.by_split((model, method, metric)) for model in (a, b)]
        count = min(map(len, values))
        defined = ~np.isnan(values[0][:count] + values[1][:count])
        return mean_defined(values[0][:count][defined]), mean_defined(values[1][:count][defined])

    def is_complete(self, key: Key) -> bool:
        """Whether no split failed, and its figure lacks none that another model's rests on.

        Fewer whole repeats are no lack, since each repeat tests every row.
        """
        row = self.headlines[key]
        if row.failed or row.model in self.partial:
            return False
        if row.splits == self.splits_run(key):
            return True
        if row.rule == "pooled":
            return False
        lacking = np.flatnonzero(np.isnan(self.by_split(key)))
        others = (self.by_split(other) for other in self.headlines if other[1:] == key[1:])
        return all(np.isnan(each[lacking[lacking < len(each)]]).all() for each in others)

    def shared_rule(self, a: str, b: str, method: str, metric: str) -> str:
        """The headline rule of both. Every metric that can have two of them has `mean`."""
        first, second = (self.headlines[model, method, metric].rule for model in (a, b))
        if self.frozen.isdisjoint((a, b)) or self.in_time:
            return first if first == second else "mean"
        # The few new rows in one split would make its own figure erratic.
        refitted = second if a in self.frozen else first
        plain = self.partial.isdisjoint((a, b)) and refitted in ("mean", "weighted")
        return refitted if plain else "pooled"

    def is_fixed(self, key: Key) -> bool:
        """Whether the figure follows from its definition, as the baseline's AUC does."""
        model, method, metric = key
        return self.tested(model, method).fixes(metric_named(metric), model in self.baselines)

    def are_stable(self, method: str, *models: str) -> bool:
        """Under the test set all are: the very models that were scored are the ones in question."""
        return self.methods[method].kind == "test" or self.stable.issuperset(models)

    def tested(self, model: str, method: str) -> Tested:
        if (model, method) not in self.known:
            self.known[model, method] = self._read_tested(model, method)
        return self.known[model, method]

    def both_tested(self, a: str, b: str, method: str) -> tuple[Tested, Tested]:
        """On the splits and rows that both predicted."""
        first, second = self.tested(a, method), self.tested(b, method)
        if not np.array_equal(first.splits, second.splits):
            shared = np.intersect1d(first.splits, second.splits)
            first, second = first.only(shared), second.only(shared)
        if self.partial.isdisjoint((a, b)):
            return first, second
        rows = first.predictions.row, second.predictions.row
        return first.where(np.isin(*rows)), second.where(np.isin(*rows[::-1]))

    def share_few_rows(self, a: str, b: str, method: str) -> bool:
        """Whether too few rows are new to a frozen one of them for the two to be compared."""
        if self.partial.isdisjoint((a, b)):
            return False
        return self.both_tested(a, b, method)[0].rows < FEWEST_NEW_ROWS

    @cached_property
    def _split_rows(self) -> dict[Key, Ints]:
        return dict(self.splits.groupby(["model", "method", "metric"], observed=True).indices)

    @cached_property
    def _prediction_rows(self) -> dict[tuple[str, str], Ints]:
        return dict(self.predictions.groupby(["model", "method"], observed=True).indices)

    @cached_property
    def _rows_by_method(self) -> dict[str, pd.DataFrame]:
        """Each row once. `tested` is the most often that any model was tested on it."""
        rows = self.rows
        tested = rows.groupby(["method", "row"], observed=True)["tested"].transform("max")
        once = rows.assign(tested=tested).drop_duplicates(["method", "row"])
        return dict(list(once.groupby("method", observed=True)))

    def _read_tested(self, model: str, method: str) -> Tested:
        table = self.predictions.take(self._prediction_rows[model, method])
        rows, classes = self._rows_by_method[method], list(self.classes)

        def coded(column: pd.Series) -> Array:
            return np.asarray(pd.Index(classes).get_indexer(column) if classes else column)

        def numbers(*names: str) -> Floats | None:
            if not names or not all(name in table for name in names):
                return None
            found = np.column_stack([table[name].to_numpy(dtype=float) for name in names])
            if np.isnan(found).any():
                return None
            return found if len(names) > 1 else found[:, 0]

        positive = classes.index(self.positive) if len(classes) == 2 else None
        predictions = Predictions(
            pd.Index(rows["row"]).get_indexer(table["row"]),
            table["split"].to_numpy(),
            coded(table["predicted"]),
            numbers(*(f"proba_{label}" for label in classes)),
            numbers("score"),
            numbers("baseline"),
        )
        traits, tested = self.methods[method].traits, rows["tested"].to_numpy() > 0
        own = len(np.unique(predictions.row)) if model in self.partial else int(tested.sum())
        weights = rows["weight"].to_numpy() if "weight" in rows else None
        time = None
        if self.in_time:  # 0.1.0 stored no times, so its single periods cannot be cut
            stored = "time" in rows and rows["time"].notna().all()
            time = rows["time"].to_numpy() if stored else np.zeros(len(rows))
        key = model, method, self.metrics[0]
        return Tested(
            Truth(coded(rows["actual"]), len(classes), positive, self.seed, weights),
            predictions,
            traits,
            self.by_split(key, "repeat"),
            self.by_split(key, "train_rows").sum() / self.by_split(key, "test_rows").sum(),
            own,
            joining_rows(pd.factorize(rows["group"], sort=True)[0], tested, traits),
            time,
            model not in self.frozen,
        )


def figure(metric: Metric, rule: str, tested: Tested) -> float:
    """Under `mean`, `weighted` or `pooled`, from the predictions alone."""
    if not len(tested.predictions):
        return np.nan
    if rule in ("mean", "weighted"):
        weights = pairs_per_row(tested.by_split) if rule == "weighted" else None
        return mean_defined(metric.compute(tested.by_split), weights)
    repeat = tested.repeat[tested.predictions.split]
    segments = tested.truth.segments(tested.predictions, repeat, tested.repeat[-1] + 1)
    return mean_defined(metric.compute(segments))


def own_rows(table: pd.DataFrame, model: str, method: str) -> pd.DataFrame:
    """One model's part of a table, under one method."""
    return table[(table["model"] == model) & (table["method"] == method)]
