"""Tests of whether two models differ. docs/intervals.md gives their measured level and power."""

from typing import NamedTuple

import numpy as np
from scipy.special import bdtr, stdtr

from outsample.core.arrays import Floats, Ints
from outsample.estimates.resampled import resampled, standard_error
from outsample.estimates.scales import FEWEST_MINORITY_ROWS, UNSTABLE, StandardError
from outsample.metrics.catalog import Metric
from outsample.metrics.segments import Predictions, Truth, count_defined
from outsample.splits.design import Traits


class Test(NamedTuple):
    low: float = np.nan
    high: float = np.nan
    p_value: float = np.nan
    name: str | None = None


def testable(metric: Metric, traits: Traits, minority: float) -> bool:
    """Outside k-fold, a handful of tested rows in a class makes its metrics' tests too eager."""
    # Resampling one split's rows says little where a model calls hardly any of them positive.
    fewest = FEWEST_MINORITY_ROWS * (3 if traits.one_split and metric.needs == "labels" else 1)
    enough = traits.is_kfold or metric.per_row or minority >= fewest
    return metric.higher is not None and bool(enough)


def by_split(
    difference: float, per_split: Floats, traits: Traits, repeats: int, share: float
) -> Test:
    """A t test that allows for overlapping training sets, after Nadeau and Bengio (2003).

    Its variance is s2 (1 / K + 1 / (K - 1)), where a split tests 1 / K of the rows: `share`.
    Repeats reuse the same rows, so they steady s2 but do not shrink the variance.
    """
    count = count_defined(per_split)
    if traits.is_kfold and count >= 2 * repeats:
        share, df = repeats / count, count / repeats - 1  # of the folds that define the metric
    elif traits.variance_from == "splits" and not traits.partition and count >= 2:
        df = count - 1
    else:
        return Test()
    se = standard_error(per_split) * np.sqrt(max(share, 1 / count) + share / (1 - share))
    spread = StandardError(se, df) if traits.is_kfold else StandardError(se, df).of_one_repeat()
    return _t_test(difference, spread, "corrected_t")


def by_row(
    metric: Metric, difference: float, a: Predictions, b: Predictions, truth: Truth, unit: Ints
) -> Test:
    """For one split: exact McNemar (1947) for accuracy, else a paired bootstrap of the rows."""
    units, y = len(np.unique(unit)), truth.y[a.row]
    if metric.needs == "estimator" or units < 2:
        return Test()
    first, second = (resampled([metric], truth, side, unit)[metric.name] for side in (a, b))
    spread = StandardError(standard_error(first - second), units - 1, UNSTABLE)
    if units < len(unit):
        return _t_test(difference, spread.of_groups(units), "paired_bootstrap")
    test = _t_test(difference, spread, "paired_bootstrap")
    if metric.name != "accuracy":
        return test
    only_a = np.count_nonzero((a.value == y) & (b.value != y))
    only_b = np.count_nonzero((a.value != y) & (b.value == y))
    p_value = min(1.0, 2 * float(bdtr(min(only_a, only_b), only_a + only_b, 0.5)))
    return test._replace(p_value=p_value, name="mcnemar")


def _t_test(difference: float, spread: StandardError, name: str) -> Test:
    if not spread.se > 1e-12 * abs(difference):  # no variation to judge by
        return Test()
    half = spread.quantile * spread.se
    p_value = 2 * float(stdtr(spread.df, -abs(difference) / (spread.se * spread.widen)))
    return Test(difference - half, difference + half, p_value, name)
