"""Paired comparisons, from a Result's tables alone, so that stored runs can be compared too."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from outsample.core.arrays import Floats
from outsample.estimates.ranking import ranked_models
from outsample.estimates.significance import Test, by_row, by_split, testable
from outsample.metrics.catalog import metric_named
from outsample.metrics.segments import Predictions, Truth
from outsample.results.metadata import RunMetadata

COLUMNS = [
    "method",
    "metric",
    "model",
    "other",
    "difference",
    "low",
    "high",
    "p_value",
    "verdict",
    "test",
]


def compare_models(
    about: RunMetadata,
    estimates: pd.DataFrame,
    splits: pd.DataFrame,
    predictions: pd.DataFrame,
    rows: pd.DataFrame,
) -> pd.DataFrame:
    """Every pair of models, the better ranked first, under each method and metric.

    p-values are adjusted by Holm within one method and metric; `low` and `high` are not adjusted.
    """
    found: list[tuple[Any, ...]] = []
    if len(about.models) < 2:
        return pd.DataFrame(found, columns=COLUMNS)
    order = list(dict.fromkeys([*ranked_models(about, estimates), *about.models]))
    shown = estimates[estimates["headline"] & estimates["value"].notna()]
    headline = dict(
        zip(
            zip(shown["model"], shown["method"], shown["metric"], strict=True),
            shown["value"],
            strict=True,
        )
    )
    where = splits.groupby(["model", "method", "metric"], observed=True).indices
    values, train, test = (splits[name].to_numpy() for name in ("value", "train_rows", "test_rows"))
    for method, summary in about.methods.items():
        if summary.kind in ("apparent", "test"):
            continue
        held_out = (
            _HeldOut(about, method, predictions, rows) if summary.design == "single" else None
        )
        minority = np.inf if summary.design == "folds" else _minority(about, method, rows)
        for name in about.metrics:
            metric = metric_named(name)
            pairs = list(combinations([m for m in order if (m, method, name) in headline], 2))
            differences = [headline[a, method, name] - headline[b, method, name] for a, b in pairs]
            tests = []
            for (a, b), difference in zip(pairs, differences, strict=True):
                first, second = where[a, method, name], where[b, method, name]
                if not testable(metric, summary.design, minority):
                    tests.append(Test())
                elif held_out:
                    sides = held_out.of(a), held_out.of(b)
                    tests.append(by_row(metric, difference, *sides, held_out.truth, held_out.unit))
                else:
                    share = test[first].mean() / (test[first] + train[first]).mean()
                    paired = values[first] - values[second]
                    tests.append(
                        by_split(difference, paired, summary.design, summary.repeats, share)
                    )
            adjusted = holm([each.p_value for each in tests])
            for pair, difference, each, p in zip(pairs, differences, tests, adjusted, strict=True):
                verdict = "better" if metric.merit(difference) > 0 else "worse"
                verdict = verdict if p < 0.05 else "undecided"
                found.append(
                    (method, name, *pair, difference, each.low, each.high, p, verdict, each.name)
                )
    return pd.DataFrame(found, columns=COLUMNS)


def _minority(about: RunMetadata, method: str, rows: pd.DataFrame) -> float:
    """How many rows of the rarest class the method tests."""
    if not about.data.classes:
        return np.inf
    counts = _tested(rows, method)["actual"].value_counts()
    return float(counts.min()) if len(counts) == len(about.data.classes) else 0


def _tested(rows: pd.DataFrame, method: str) -> pd.DataFrame:
    return rows[(rows["method"] == method) & (rows["tested"] > 0)].drop_duplicates("row")


def holm(p_values: Sequence[float]) -> Floats:
    """Holm (1979). Pairs without a test stay NaN, and do not count."""
    p = np.array(p_values, dtype=float)
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    p[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)), 1)
    return p


class _HeldOut:
    """The test rows of a method with one split, read back from the tables."""

    def __init__(
        self, about: RunMetadata, method: str, predictions: pd.DataFrame, rows: pd.DataFrame
    ):
        self._table = predictions[predictions["method"] == method]
        self._by_model: dict[str, Predictions] = {}
        self._classes = classes = about.data.classes
        tested = _tested(rows, method)
        self._rows = pd.Index(tested["row"])
        self.unit = pd.factorize(tested["group"])[0]
        positive = classes.index(about.data.positive) if len(classes) == 2 else None
        self.truth = Truth(self._coded(tested["actual"]), len(classes), positive, about.seed)

    def _coded(self, column: pd.Series) -> Any:
        return pd.Index(self._classes).get_indexer(column) if self._classes else column.to_numpy()

    def of(self, model: str) -> Predictions:
        if model not in self._by_model:
            self._by_model[model] = self._read(model)
        return self._by_model[model]

    def _read(self, model: str) -> Predictions:
        table = self._table[self._table["model"] == model].set_index("row").loc[self._rows]

        def numbers(names: str | list[str]) -> Floats | None:
            if not set(np.atleast_1d(names)) <= set(table) or not names:
                return None
            found = table[names].to_numpy(dtype=float)
            return None if np.isnan(found).any() else found

        return Predictions(
            np.arange(len(table)),
            table["split"].to_numpy(),
            self._coded(table["predicted"]),
            numbers([f"proba_{label}" for label in self._classes]),
            numbers("score"),
            numbers("baseline"),
        )
