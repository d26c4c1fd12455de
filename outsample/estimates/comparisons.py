"""Paired comparisons, from a Result's tables alone, so that stored runs can be compared too."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from outsample.estimates.joint import draw_errors, independent_tests
from outsample.estimates.measurements import Measurements
from outsample.estimates.ranking import ranked_models
from outsample.estimates.significance import Pairing, Test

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
    "won",
    "periods",
]
Pair = tuple[str, str]


def compare_models(run: Measurements) -> pd.DataFrame:
    """Every pair of models, the better ranked first, under each method and metric."""
    found: list[tuple[Any, ...]] = []
    if len(run.models) > 1:
        order = list(dict.fromkeys([*ranked_models(run), *run.models]))
        for method in (name for name, summary in run.methods.items() if summary.traits.holds_out):
            for name in run.metrics:
                models = [model for model in order if (model, method, name) in run.headlines]
                found += _rows(Pairing.of(run, method, name), models)
    return pd.DataFrame(found or np.empty((0, len(COLUMNS)), object), columns=COLUMNS)


def _rows(pairing: Pairing, models: Sequence[str]) -> Iterator[tuple[Any, ...]]:
    run, method, metric = pairing.run, pairing.method, pairing.metric
    differences = {
        pair: run.difference(*pair, method, metric.name) for pair in combinations(models, 2)
    }
    tests = {
        pair: test
        for pair, difference in differences.items()
        # Without any variation there is nothing to judge a difference by.
        if (test := pairing.test(*pair)) and test.error.se > 1e-12 * abs(difference)
    }
    worth = _family_sizes(pairing, models, list(tests))
    for pair, difference in differences.items():
        half, p, name = np.nan, np.nan, None
        if pair in tests:
            (half, p), name = _adjusted(difference, tests[pair], worth[pair]), tests[pair].name
        verdict = "undecided"
        if p < 0.05:
            verdict = "better" if metric.merit(difference) > 0 else "worse"
        ends = difference - half, difference + half
        yield method, metric.name, *pair, difference, *ends, p, verdict, name, *_won(pairing, pair)


def _family_sizes(
    pairing: Pairing, models: Sequence[str], pairs: Sequence[Pair]
) -> dict[Pair, float]:
    """How many independent tests each pair's family is worth.

    Pairs with a named reference are one family, those with the baseline another, and the rest a
    third. The first-ranked model was picked from all, so its families include the pairs without it.
    """
    run = pairing.run
    families: dict[object, list[Pair]] = {}
    for pair in pairs:
        with_baseline = not run.baselines.isdisjoint(pair)
        named = run.reference in pair and (with_baseline or run.gated in pair)
        if named and run.reference not in run.baselines:
            families[pair] = [pair]
        else:
            families.setdefault((run.reference in pair, with_baseline), []).append(pair)
    worth = dict.fromkeys(pairs, 1.0)
    if several := [family for family in families.values() if len(family) > 1]:
        errors = draw_errors(pairing.contrasts(models))
        position = {model: i for i, model in enumerate(models)}
        for family in several:
            positions = np.array([[position[a], position[b]] for a, b in family])
            worth |= zip(family, independent_tests(errors, positions), strict=True)
    return worth


def _adjusted(difference: float, test: Test, tests: float) -> tuple[float, float]:
    """The half-width of the 95% interval and the p-value, among that many tests (Sidak 1967)."""
    error, p = test.error, test.exact_p
    if p is None:
        p = 2 * float(stdtr(error.df, -abs(difference) / error.se))
    half = error.se * float(stdtrit(error.df, (1 + 0.95 ** (1 / tests)) / 2))
    return half, float(-np.expm1(tests * np.log1p(-p))) if p < 1 else 1.0


def _won(pairing: Pairing, pair: Pair) -> tuple[float, float]:
    """In time: the test periods in which the first model did better, and those that both have."""
    run, metric = pairing.run, pairing.metric
    if not run.in_time:
        return np.nan, np.nan
    if run.partial.isdisjoint(pair):
        values = [run.by_split((model, pairing.method, metric.name)) for model in pair]
    elif metric.needs == "estimator":
        return np.nan, np.nan
    else:
        values = [metric.compute(each.by_split) for each in run.both_tested(*pair, pairing.method)]
    first, second = map(metric.merit, values)
    return float(np.sum(first > second)), float(np.sum(~np.isnan(first + second)))
