"""The tidy tables of a Result, from tallies. docs/python.md describes their columns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from outsample.core.arrays import Array
from outsample.data.dataset import Dataset
from outsample.estimates.intervals import Interval, interval
from outsample.estimates.ranking import too_many_failed
from outsample.estimates.rules import figures
from outsample.estimates.variance import VarianceInputs
from outsample.fitting.accumulator import Accumulator
from outsample.fitting.batches import MethodPlan
from outsample.fitting.plan import Plan
from outsample.metrics.catalog import Metric
from outsample.models.model import Model


@dataclass(frozen=True, eq=False)
class Entry:
    """One model under one method, with the rows that the method split."""

    model: Model
    method: MethodPlan
    tally: Accumulator
    dataset: Dataset

    @property
    def failed(self) -> bool:
        return too_many_failed(len(self.tally.errors), len(self.method.splits))


def entries_of(plan: Plan, tallies: Mapping[str, Mapping[str, Accumulator]]) -> list[Entry]:
    return [
        Entry(plan.models[model], method, tally, plan.dataset)
        for label, method in plan.methods.items()
        for model, tally in tallies[label].items()
    ]


def estimate_rows(entry: Entry, metrics: Sequence[Metric]) -> list[dict[str, Any]]:
    tally, method = entry.tally, entry.method
    inputs = VarianceInputs(tally, entry.dataset.layout, entry.model, method.config)
    rows = []
    for metric in metrics:
        rules, headline = figures(metric, tally, getattr(method.config, "headline", None))
        for rule, (value, splits) in rules.items():
            bounds = Interval()
            if entry.failed:
                value, bounds = np.nan, Interval(note="Over a tenth of the fits failed.")
            elif np.isnan(value):
                bounds = Interval(note=_why_undefined(metric, tally))
            elif rule == headline:
                bounds = interval(metric, value, inputs)
            rows.append(
                {
                    "model": tally.name,
                    "method": method.name,
                    "metric": metric.name,
                    "rule": rule,
                    "headline": rule == headline,
                    "value": value,
                    "low": bounds.low,
                    "high": bounds.high,
                    "interval": bounds.name,
                    "splits": splits,
                    "failed": len(tally.errors),
                    "run_id": None,
                    "note": bounds.note,
                }
            )
    return rows


def _why_undefined(metric: Metric, tally: Accumulator) -> str:
    if metric.needs != "estimator" and metric not in tally.metrics:
        return "This model gives no probabilities."
    if metric.needs == "values":
        return "Undefined: it would divide by zero."
    return "Undefined: a class is never tested or never predicted, or predictions do not vary."


def splits_table(entries: Sequence[Entry], metrics: Sequence[Metric]) -> pd.DataFrame:
    names = [metric.name for metric in metrics]

    def columns(entry: Entry) -> dict[str, Array]:
        tally, count = entry.tally, len(entry.method.splits)
        error, params = np.full((2, count), None)
        error[list(tally.errors)] = list(tally.errors.values())
        inner = np.full(count, np.nan)
        for split, (chosen, value) in tally.tuned.items():
            params[split], inner[split] = chosen, value

        def for_each_metric(values: Array) -> Array:
            return np.tile(values, len(names))

        return {
            "split": for_each_metric(np.arange(count)),
            "repeat": for_each_metric(entry.method.splits.repeat),
            "metric": np.arange(len(names)).repeat(count),
            "value": np.concatenate([tally.values["test"][name] for name in names]),
            "train_rows": for_each_metric(tally.train_rows),
            "test_rows": for_each_metric(tally.test_rows),
            "error": for_each_metric(error),
            "train_value": np.concatenate([tally.values["train"][name] for name in names]),
            "params": for_each_metric(params),
            "inner_value": for_each_metric(inner),
            "path": for_each_metric(tally.exact.astype(np.int8)),
        }

    return _stack(entries, columns, {"metric": names, "path": ["refit", "exact"]})


def predictions_table(entries: Sequence[Entry]) -> pd.DataFrame:
    def columns(entry: Entry) -> dict[str, Array]:
        kept, dataset = entry.tally.predictions, entry.dataset
        nothing = np.full(len(kept), np.nan)
        found = {
            "split": kept.split,
            "row": dataset.rows[kept.row],
            "actual": _labels(dataset, dataset.y[kept.row]),
            "predicted": _labels(dataset, kept.value),
        }
        for k, label in enumerate(dataset.classes):
            found[f"proba_{label}"] = nothing if kept.proba is None else kept.proba[:, k]
        if len(dataset.classes) == 2:
            found["score"] = nothing if kept.score is None else kept.score
        if kept.reference is not None:
            found["baseline"] = kept.reference
        return found

    return _stack(entries, columns, {})


def rows_table(entries: Sequence[Entry]) -> pd.DataFrame:
    def columns(entry: Entry) -> dict[str, Array]:
        tally, dataset = entry.tally, entry.dataset
        return {
            "row": dataset.rows,
            "group": dataset.rows if dataset.groups is None else dataset.groups,
            "actual": _labels(dataset, dataset.y),
            "tested": tally.tested,
            "loss": 1 - tally.row_means("accuracy") if dataset.classes else tally.row_means("mae"),
        }

    return _stack(entries, columns, {})


def _labels(dataset: Dataset, values: Array) -> Array:
    if not dataset.classes:
        return values
    numeric = all(isinstance(label, int | float) for label in dataset.classes)
    return np.array(dataset.classes, dtype=None if numeric else object)[values]


def _stack(
    entries: Sequence[Entry],
    columns: Callable[[Entry], dict[str, Array]],
    categories: Mapping[str, Sequence[str]],
) -> pd.DataFrame:
    """Every entry's columns, end to end. Those in `categories` hold codes."""
    parts = [columns(entry) for entry in entries]
    sizes = [len(next(iter(part.values()))) for part in parts]
    table: dict[str, Any] = {}
    for name, labels in (
        ("model", [entry.tally.name for entry in entries]),
        ("method", [entry.method.name for entry in entries]),
    ):
        distinct = list(dict.fromkeys(labels))
        codes = np.repeat([distinct.index(label) for label in labels], sizes)
        table[name] = pd.Categorical.from_codes(codes, distinct, validate=False)
    for name in parts[0]:
        values = np.concatenate([part[name] for part in parts])
        if name in categories:
            table[name] = pd.Categorical.from_codes(values, categories[name], validate=False)
        elif values.dtype == object:  # or pandas would turn None into NaN
            table[name] = pd.Series(values, dtype=object, copy=False)
        else:
            table[name] = values
    return pd.DataFrame(table, copy=False)
