"""Tests of whether two models differ. docs/intervals.md gives their measured level and power."""

from typing import NamedTuple

import numpy as np
from scipy.special import bdtr, stdtr

from outsample.about import MethodSummary
from outsample.arrays import Floats, Ints
from outsample.estimates.resampled import resampled_deviations
from outsample.estimates.scales import Spread
from outsample.metrics.catalog import Metric
from outsample.metrics.sample import Predictions, Truth


class Test(NamedTuple):
    low: float = np.nan
    high: float = np.nan
    p_value: float = np.nan
    name: str | None = None


def by_split(difference: float, per_split: Floats, method: MethodSummary, ratio: float) -> Test:
    """A t test whose variance allows for overlapping training sets (Nadeau and Bengio 2003).

    `ratio` is test rows to training rows. Repeats of a k-fold reuse the same rows, so they steady
    the estimate of the variance but do not shrink it.
    """
    defined = per_split[~np.isnan(per_split)]
    if method.design == "folds":
        count = len(defined) / method.repeats
        ratio = 1 / max(count - 1, 1)
    elif method.design == "subsamples":
        count = len(defined)
    else:
        return Test()
    if count < 2:
        return Test()
    se = float(np.sqrt(defined.var(ddof=1) * (1 / count + ratio)))
    return _t_test(difference, Spread(se, count - 1), "corrected_t")


def by_row(
    metric: Metric, difference: float, a: Predictions, b: Predictions, truth: Truth, unit: Ints
) -> Test:
    """For one split: exact McNemar (1947) for accuracy, else a paired bootstrap of the test rows."""
    units = len(np.unique(unit))
    if metric.needs == "estimator" or units < 2:
        return Test()
    paired = np.subtract(*(resampled_deviations(metric, truth, side, unit) for side in (a, b)))
    paired = paired[~np.isnan(paired)]
    if len(paired) < 2:
        return Test()
    test = _t_test(difference, Spread(float(paired.std(ddof=1)), units - 1), "paired_bootstrap")
    if metric.name != "accuracy" or units < len(unit):
        return test
    right_a, right_b = (side.value == truth.y[side.row] for side in (a, b))
    only_a, only_b = int((right_a & ~right_b).sum()), int((right_b & ~right_a).sum())
    p_value = min(1.0, 2 * float(bdtr(min(only_a, only_b), only_a + only_b, 0.5)))
    return test._replace(p_value=p_value, name="mcnemar")


def _t_test(difference: float, spread: Spread, name: str) -> Test:
    if spread.se <= 1e-12 * abs(difference):  # no variation to judge the difference by
        return Test()
    half = spread.quantile * spread.se
    p_value = 2 * float(stdtr(spread.df, -abs(difference) / spread.se))
    return Test(difference - half, difference + half, p_value, name)
