"""`by`: each metric within subgroups."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from outsample.estimates.levels import Levels, is_about_time, levels_in_time, levels_of_column
from outsample.estimates.measurements import Measurements, figure
from outsample.estimates.scales import NoInterval, bounds
from outsample.estimates.tested import Tested
from outsample.estimates.weak_subgroups import Pooled, has_skill, p_values, pooled
from outsample.fitting.accumulator import Accumulator
from outsample.fitting.plan import Plan
from outsample.metrics.metric import Metric

FEWEST_ROWS = 10  # for an interval


class Subgroup(NamedTuple):
    """A row of the table `subgroups`."""

    model: str
    method: str
    column: str
    level: str
    rows: int
    events: float  # rows of the positive class
    metric: str
    value: float
    low: float
    high: float
    p_value: float  # of being this much worse than all rows by chance, among all that were judged


def subgroups(plan: Plan, results: Sequence[Accumulator], run: Measurements) -> pd.DataFrame:
    """Under the method that ranks, and on the test set. A baseline gets them only if alone."""
    found: list[Subgroup] = []
    for method in filter(None, (plan.ranking, plan.test)):
        dataset, names = method.dataset, dict.fromkeys(plan.settings.by)
        columns = {
            name: levels_of_column(name, dataset)
            for name in names
            if not is_about_time(name, dataset)
        }
        for held_out in results:
            if held_out.method is not method or held_out.failed or not held_out.tested.any():
                continue
            if held_out.model.kind == "baseline" and len(run.baselines) < len(run.models):
                continue
            tested = run.tested(held_out.model.name, method.name)
            levels = [
                columns[name]._replace(codes=columns[name].codes[tested.predictions.row])
                if name in columns
                else levels_in_time(name, tested)
                for name in names
            ]
            metrics = [metric for metric in plan.metrics if metric in held_out.metrics]
            found += _adjusted(list(_rows(held_out, tested, levels, metrics)))
    return pd.DataFrame(found, columns=list(Subgroup._fields))


def _rows(
    held_out: Accumulator, tested: Tested, columns: Sequence[Levels], metrics: Sequence[Metric]
) -> Iterator[Subgroup]:
    model, method = held_out.model, held_out.method
    stable, is_baseline = model.stable or method.config.kind == "test", model.kind == "baseline"
    # The bootstrap's bias can exceed its spread.
    shows = stable or not tested.traits.with_replacement
    judges = shows and not is_baseline and has_skill(model, tested, stable)
    overall = {each.name: pooled(each, tested, stable) for each in metrics if judges}

    def across(parts: Sequence[Tested], metric: Metric) -> list[tuple[float, float, float, float]]:
        """Each level's value, bounds and p-value."""
        if tested.fixes(metric, is_baseline) and metric.needs == "ranking":
            return [(figure(metric, "mean", own), np.nan, np.nan, np.nan) for own in parts]
        found = [pooled(metric, own, stable) for own in parts]
        if not shows or _withheld(metric, tested, is_baseline):
            return [(each.value, np.nan, np.nan, np.nan) for each in found]
        chances = p_values(metric, found, overall[metric.name]) if judges else [np.nan] * len(found)
        return [
            (each.value, *_bounds(metric, each), p) for each, p in zip(found, chances, strict=True)
        ]

    for levels in columns:
        parts = dict(_parts(tested, levels))
        figures = [across(list(parts.values()), metric) for metric in metrics]
        for i, (level, own) in enumerate(parts.items()):
            place = model.name, method.name, levels.column, level, own.rows, _events(own)
            for metric, by_level in zip(metrics, figures, strict=True):
                yield Subgroup(*place, metric.name, *by_level[i])


def _parts(tested: Tested, levels: Levels) -> Iterator[tuple[str, Tested]]:
    """Levels that are written alike, such as 1 and "1", are one."""
    first, names = pd.factorize(pd.Series(levels.names))
    codes = first[levels.codes]
    for code, level in enumerate(names):
        own = tested.where(codes == code)
        if not own.rows:
            continue
        if own.groups is not None and np.ptp(own.groups[own.predictions.row]) == 0:
            own = replace(own, groups=None)  # the figure is then that of this very group
        yield level, own


def _events(own: Tested) -> float:
    if own.truth.positive is None:
        return np.nan
    return float(np.sum(own.truth.y[np.unique(own.predictions.row)] == own.truth.positive))


def _withheld(metric: Metric, tested: Tested, is_baseline: bool) -> bool:
    rule = "pooled" if tested.single_rows else "mean"
    return tested.fixes(metric, is_baseline) or bool(tested.why_not(metric, rule))


def _bounds(metric: Metric, found: Pooled) -> tuple[float, float]:
    """In time, for the tested periods. One period to come has too few of a subgroup's rows."""
    own, value, error = found
    if error.se >= 0 and error.df >= 1 and own.rows >= FEWEST_ROWS:
        with suppress(NoInterval):
            low, high = bounds(metric, value, error, own)
            return max(low, metric.range[0]), min(high, metric.ceiling(own.truth))
    return np.nan, np.nan


def _adjusted(rows: list[Subgroup]) -> list[Subgroup]:
    """By Bonferroni's rule, over every column, level and metric."""
    judged = sum(not np.isnan(row.p_value) for row in rows)
    return [row._replace(p_value=float(np.minimum(row.p_value * judged, 1))) for row in rows]
