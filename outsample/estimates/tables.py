"""The tidy tables of a Result. docs/python.md describes their columns."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from outsample.core.arrays import Array
from outsample.data.dataset import Dataset
from outsample.estimates.between_groups import BETWEEN_GROUPS, spread_between_groups
from outsample.estimates.intervals import Interval, interval
from outsample.estimates.rules import RuleValue, figures
from outsample.estimates.split_names import split_names
from outsample.estimates.tested import Tested, joining_rows
from outsample.fitting.accumulator import Accumulator
from outsample.metrics.metric import Metric


def tested_by(held_out: Accumulator) -> Tested:
    dataset, splits, groups = held_out.dataset, held_out.ran, None
    if dataset.groups is not None:
        groups = joining_rows(dataset.layout.unit, held_out.tested > 0, splits.traits)
    return Tested(
        held_out.truth,
        held_out.predictions,
        splits.traits,
        splits.repeat,
        held_out.train_rows.sum() / max(held_out.test_rows.sum(), 1),
        int(np.count_nonzero(held_out.tested)),
        groups,
        dataset.time,
        not held_out.model.given,
    )


def estimate_rows(
    held_out: Accumulator, tested: Tested, metrics: Sequence[Metric]
) -> list[dict[str, Any]]:
    method = held_out.method
    rows = []
    for metric in metrics:
        rules, headline = figures(metric, held_out, getattr(method.config, "headline", None))
        if not np.isnan(spread := _between_groups(metric, held_out, tested)):
            rules[BETWEEN_GROUPS] = RuleValue(spread, rules[headline].splits)
        for rule, (value, splits) in rules.items():
            bounds = Interval()
            if held_out.failed:
                value, bounds = np.nan, Interval(note="Over a tenth of the fits failed.")
            elif np.isnan(value):
                bounds = Interval(note=_why_undefined(metric, held_out))
            elif rule == headline:
                bounds = interval(metric, rule, rules, held_out, tested)
            rows.append(
                {
                    "model": held_out.model.name,
                    "method": method.name,
                    "metric": metric.name,
                    "rule": rule,
                    "headline": rule == headline,
                    "value": value,
                    "low": bounds.low,
                    "high": bounds.high,
                    "interval": bounds.name,
                    "splits": splits,
                    "failed": len(held_out.errors),
                    "run_id": None,
                    "note": bounds.note,
                }
            )
    return rows


def _between_groups(metric: Metric, held_out: Accumulator, tested: Tested) -> float:
    named = held_out.dataset.group is not None and tested.groups is not None
    if (
        metric.higher is None
        and named
        and held_out.tested.any()
        and metric in held_out.metrics
        and not held_out.failed
    ):
        return spread_between_groups(metric, tested)
    return np.nan


def _why_undefined(metric: Metric, held_out: Accumulator) -> str:
    if held_out.model.given and not held_out.tested.any():
        return "No tested row is new to this model."
    if metric.name == "poisson_deviance":
        return "Undefined: a prediction is not above zero."
    if metric.needs == "estimator":
        return "Undefined: the scorer raised, or needs more rows than a test set holds."
    if metric not in held_out.metrics:
        return f"This model gives no {'labels' if metric.needs == 'labels' else 'probabilities'}."
    if metric.needs == "values":
        return "Undefined: it would divide by zero."
    return "Undefined: a class is never tested or never predicted, or predictions do not vary."


def splits_table(results: Sequence[Accumulator], metrics: Sequence[Metric]) -> pd.DataFrame:
    names = [metric.name for metric in metrics]
    methods = {each.method.name: each for each in sorted(results, key=lambda a: len(a.splits))}
    held = {name: split_names(each.dataset, each.splits) for name, each in methods.items()}

    def columns(held_out: Accumulator) -> dict[str, Array]:
        count = len(held_out.splits)
        error, params = np.full((2, count), None)
        error[list(held_out.errors)] = list(held_out.errors.values())
        inner = np.full(count, np.nan)
        for split, (chosen, value) in held_out.tuned.items():
            params[split], inner[split] = chosen, value

        def for_each_metric(values: Array) -> Array:
            return np.tile(values, len(names))

        return {
            "split": for_each_metric(np.arange(count)),
            "repeat": for_each_metric(held_out.splits.repeat),
            "metric": np.arange(len(names)).repeat(count),
            "value": np.concatenate([held_out.values["test"][name] for name in names]),
            "train_rows": for_each_metric(held_out.train_rows),
            "test_rows": for_each_metric(held_out.test_rows),
            "error": for_each_metric(error),
            "train_value": np.concatenate([held_out.values["train"][name] for name in names]),
            "params": for_each_metric(params),
            "inner_value": for_each_metric(inner),
            "path": for_each_metric(held_out.exact.astype(np.int8)),
        } | {
            name: for_each_metric(each[:count]) for name, each in held[held_out.method.name].items()
        }

    return _stack(results, columns, {"metric": names, "path": ["refit", "exact"]})


def predictions_table(results: Sequence[Accumulator]) -> pd.DataFrame:
    def columns(held_out: Accumulator) -> dict[str, Array]:
        kept, dataset = held_out.predictions, held_out.dataset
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

    return _stack(results, columns, {})


def rows_table(results: Sequence[Accumulator]) -> pd.DataFrame:
    def columns(held_out: Accumulator) -> dict[str, Array]:
        dataset = held_out.dataset
        found = {
            "row": dataset.rows,
            "group": dataset.rows if dataset.groups is None else dataset.groups,
            "actual": _labels(dataset, dataset.y),
            "tested": held_out.tested,
            "loss": 1 - held_out.row_means("accuracy")
            if dataset.classes
            else held_out.row_means("mae"),
        }
        optional = {"time": dataset.time, "weight": dataset.weights}
        return found | {name: each for name, each in optional.items() if each is not None}

    return _stack(results, columns, {})


def _labels(dataset: Dataset, values: Array) -> Array:
    if not dataset.classes:
        return values
    numeric = all(isinstance(label, int | float) for label in dataset.classes)
    return np.array(dataset.classes, dtype=None if numeric else object)[values]


def _stack(
    results: Sequence[Accumulator],
    columns: Callable[[Accumulator], dict[str, Array]],
    categories: Mapping[str, Sequence[str]],
) -> pd.DataFrame:
    """Every result's columns, end to end. Those in `categories` hold codes."""
    parts = [columns(held_out) for held_out in results]
    sizes = [len(next(iter(part.values()))) for part in parts]
    table: dict[str, Any] = {}
    for name, labels in (
        ("model", [held_out.model.name for held_out in results]),
        ("method", [held_out.method.name for held_out in results]),
    ):
        distinct = list(dict.fromkeys(labels))
        codes = np.repeat([distinct.index(label) for label in labels], sizes)
        table[name] = _categorical(codes, distinct)
    for name in parts[0]:
        values = np.concatenate([part[name] for part in parts])
        if name in categories:
            table[name] = _categorical(values, categories[name])
        elif values.dtype == object:  # or pandas would turn None into NaN
            table[name] = pd.Series(values, dtype=object, copy=False)
        else:
            table[name] = values
    return pd.DataFrame(table, copy=False)


def _categorical(codes: Array, names: Sequence[str]) -> pd.Categorical:
    return pd.Categorical.from_codes(codes, dtype=_dtype(*names), validate=False)


@lru_cache(maxsize=16)
def _dtype(*names: str) -> pd.CategoricalDtype:
    """The tables share their names, and checking those takes longer than building a column."""
    return pd.CategoricalDtype(list(names))
