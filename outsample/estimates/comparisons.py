"""Paired comparisons, from a Result's tables alone, so that stored runs can be compared too."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from outsample.core.arrays import Floats
from outsample.estimates.measurements import Measurements
from outsample.estimates.ranking import ranked_models
from outsample.estimates.significance import Test, by_row, by_split, testable
from outsample.metrics.catalog import Metric, metric_named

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


def compare_models(run: Measurements) -> pd.DataFrame:
    """Every pair of models, the better ranked first, under each method and metric.

    p-values are adjusted by Holm within one method and metric; `low` and `high` are not adjusted.
    """
    found: list[tuple[Any, ...]] = []
    if len(run.models) < 2:
        return pd.DataFrame(found, columns=COLUMNS)
    order = list(dict.fromkeys([*ranked_models(run), *run.models]))
    for method in (name for name, summary in run.methods.items() if summary.ranks):
        minority = np.inf if run.methods[method].traits.is_kfold else _minority(run, method)
        for name in run.metrics:
            metric = metric_named(name)
            pairs = list(combinations([m for m in order if (m, method, name) in run.headlines], 2))
            differences = [run.difference(a, b, method, name) for a, b in pairs]
            tests = [Test()] * len(pairs)
            if testable(metric, run.methods[method].traits, minority):
                tests = [
                    _test(run, pair, method, metric, difference)
                    for pair, difference in zip(pairs, differences, strict=True)
                ]
            adjusted = holm([each.p_value for each in tests])
            for pair, difference, each, p in zip(pairs, differences, tests, adjusted, strict=True):
                verdict = "better" if metric.merit(difference) > 0 else "worse"
                verdict = verdict if p < 0.05 else "undecided"
                found.append(
                    (method, name, *pair, difference, each.low, each.high, p, verdict, each.name)
                )
    return pd.DataFrame(found, columns=COLUMNS)


def _test(
    run: Measurements, pair: tuple[str, str], method: str, metric: Metric, difference: float
) -> Test:
    summary = run.methods[method]
    if summary.traits.one_split:
        (truth, first), (_, second) = (run.held_out(model, method) for model in pair)
        unit = pd.factorize(run.tested_rows(method)["group"])[0]
        first, second = (each.take(np.argsort(each.row)) for each in (first, second))
        return by_row(metric, difference, first, second, truth, unit)
    key = (pair[0], method, metric.name)
    test, train = run.by_split(key, "test_rows"), run.by_split(key, "train_rows")
    paired = run.paired(*pair, method, metric.name)
    repeats = int(run.by_split(key, "repeat")[len(paired) - 1]) + 1
    return by_split(
        difference, paired, summary.traits, repeats, test.mean() / (test + train).mean()
    )


def _minority(run: Measurements, method: str) -> float:
    """How many rows of the rarest class the method tests."""
    if not run.classes:
        return np.inf
    counts = run.tested_rows(method)["actual"].value_counts()
    return float(counts.min()) if len(counts) == len(run.classes) else 0


def holm(p_values: Sequence[float]) -> Floats:
    """Holm (1979). Pairs without a test stay NaN, and do not count."""
    p = np.array(p_values, dtype=float)
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    p[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)), 1)
    return p
