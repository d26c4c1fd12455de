"""95% intervals for the loss on new data of the model fitted on all rows.

A method gives a standard error; the metric's scale turns it into bounds. docs/intervals.md gives
the coverage that was measured for each, which is the reason for every constant here.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from outsample.estimates.evidence import Evidence
from outsample.estimates.scales import Spread, logarithmic, wilson
from outsample.fitting.batches import MethodPlan
from outsample.fitting.tally import Tally
from outsample.metrics.catalog import METRICS, Metric, Scale
from outsample.metrics.probabilities import EPSILON, true_class_probability
from outsample.splits.layout import Layout

Bounds = tuple[float, float]
SpreadOf = Callable[[Metric], Spread]


class Interval(NamedTuple):
    low: float = np.nan
    high: float = np.nan
    name: str | None = None
    note: str | None = None  # why there is none


class _NoInterval(Exception):
    pass


_NONE_FOR = {
    "apparent": "Scored on its own training rows, so optimistic.",
    "rolling": "No interval: errors in time hang together and drift, so none covers.",
    "other": "No interval: these splits are neither a k-fold partition nor one hold-out.",
}


def interval(
    metric: Metric, rule: str, value: float, tally: Tally, method: MethodPlan, layout: Layout
) -> Interval:
    evidence, design = Evidence(tally, layout), method.splits.design
    wanted = getattr(method.config, "interval", None)
    if wanted == "none":
        return Interval()
    if design in _NONE_FOR:
        return Interval(note=_NONE_FOR[design])
    if metric.scale is None:
        return Interval(note="No interval is known to cover for this metric.")
    if design == "bootstrap" and rule not in ("loo_boot", "oob"):
        return Interval(note=f"No interval: {rule} is too biased for one to cover.")
    if wanted == "conservative_z":
        name, source = wanted, evidence.conservative
    elif design in ("single", "loo"):
        name, source = "test_rows", evidence.by_rows
    else:
        name, source = "corrected_t", evidence.corrected

    def spread_of(metric: Metric) -> Spread:
        if (spread := source(metric)) is None:
            raise _NoInterval("too few splits or rows define this metric")
        return spread

    try:
        low, high = _SCALES[metric.scale](metric, value, spread_of, evidence)
    except _NoInterval as reason:
        return Interval(note=f"No interval: {reason}.")
    return Interval(max(low, metric.range[0]), min(high, metric.range[1]), name)


def _proportion(metric: Metric, value: float, spread_of: SpreadOf, evidence: Evidence) -> Bounds:
    most = float(evidence.tested.n)
    if metric.fractions:
        rows = np.maximum(metric.fractions(evidence.sample)[1][0], 0.5)
        rows = rows * evidence.tested.n / len(evidence.sample.y)
        most = len(rows) ** 2 / np.sum(1 / rows)
    return wilson(value, spread_of(metric), most)


def _area(metric: Metric, value: float, spread_of: SpreadOf, evidence: Evidence) -> Bounds:
    return wilson(value, spread_of(metric), min(evidence.tested.n, 3 * evidence.class_rows.min()))


def _correlation(metric: Metric, value: float, spread_of: SpreadOf, evidence: Evidence) -> Bounds:
    spread = spread_of(metric)
    most = min(evidence.tested.n, 3 * evidence.class_rows.min())
    low, high = wilson((value + 1) / 2, replace(spread, se=spread.se / 2), most)
    return 2 * low - 1, 2 * high - 1


def _with_row_floor(metric: Metric, spread_of: SpreadOf, evidence: Evidence) -> Spread:
    spread, rows = spread_of(metric), evidence.by_rows(metric)
    df = evidence.folds(metric) - 1 if evidence.tally.splits.design == "folds" else spread.df
    return Spread(max(spread.se, rows.se if rows else 0), df)


def _probability_loss(
    metric: Metric, value: float, spread_of: SpreadOf, evidence: Evidence
) -> Bounds:
    spread = _with_row_floor(metric, spread_of, evidence)
    if np.isin(evidence.sample.proba, (0, 1)).any():
        ceiling = (
            1 if metric.name == "brier" and evidence.tally.truth.classes == 2 else metric.range[1]
        )
        low, high = wilson(
            value / ceiling, replace(spread, se=spread.se / ceiling), evidence.tested.n
        )
        return low * ceiling, high * ceiling
    return logarithmic(value, spread)


def _error(metric: Metric, value: float, spread_of: SpreadOf, evidence: Evidence) -> Bounds:
    if metric.name == "rmse":
        low, high = _error(METRICS["mse"], value**2, spread_of, evidence)
        return low**0.5, high**0.5
    if value <= 0:
        raise _NoInterval("every prediction is exact")
    return logarithmic(value, _with_row_floor(metric, spread_of, evidence))


def _explained(metric: Metric, value: float, spread_of: SpreadOf, evidence: Evidence) -> Bounds:
    error = METRICS[metric.error]
    size = evidence.tally.row_sums[error.name].sum() / evidence.tally.tested.sum()
    if value >= 1 or size <= 0:
        raise _NoInterval("every prediction is exact")
    spread = _with_row_floor(error, spread_of, evidence)
    se = np.sqrt((spread.se / size) ** 2 + 2 / evidence.tested.units)
    low, high = logarithmic(1 - value, replace(spread, se=se * (1 - value)))
    return 1 - high, 1 - low


_SCALES: dict[Scale, Callable[[Metric, float, SpreadOf, Evidence], Bounds]] = {
    "proportion": _proportion,
    "area": _area,
    "correlation": _correlation,
    "probability_loss": _probability_loss,
    "error": _error,
    "explained": _explained,
}
