"""`by`: each metric within subgroups, and those that the chosen model serves worse."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr

from outsample.core.finding import Finding
from outsample.core.text import count
from outsample.estimates.influence import influence, standard_error
from outsample.estimates.levels import Levels, is_about_time, levels_in_time, levels_of_column
from outsample.estimates.measurements import Measurements, figure
from outsample.estimates.periods import next_period
from outsample.estimates.scales import NoInterval, StandardError, bounds
from outsample.estimates.tested import Tested
from outsample.fitting.accumulator import Accumulator
from outsample.fitting.plan import Plan
from outsample.metrics.catalog import METRICS
from outsample.metrics.metric import Metric

FEWEST_ROWS = 10  # for an interval
FEWEST_TO_JUDGE, FEWEST_EVENTS_TO_JUDGE = 30, 10
MOST_NAMED = 3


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
    model, method, truth = held_out.model, held_out.method, tested.truth
    stable, is_baseline = model.stable or method.config.kind == "test", model.kind == "baseline"
    # The bootstrap's bias can exceed its spread.
    shows = stable or not tested.traits.with_replacement
    judges = shows and not is_baseline and _has_skill(held_out, tested, stable)
    overall = {each.name: _measured(each, tested, stable) for each in metrics if judges}
    for levels in columns:
        for code, level in enumerate(levels.names):
            own = tested.where(levels.codes == code)
            if not own.rows:
                continue
            if own.groups is not None and np.ptp(own.groups[own.predictions.row]) == 0:
                own = replace(own, groups=None)  # the figure is then that of this very group
            events = np.nan
            if truth.positive is not None:
                events = float(np.sum(truth.y[np.unique(own.predictions.row)] == truth.positive))
            for metric in metrics:
                low = high = p = np.nan
                if tested.fixes(metric, is_baseline) and metric.needs == "ranking":
                    value = figure(metric, "mean", own)
                else:
                    value, error = _measured(metric, own, stable)
                    usable = error.se >= 0 and error.df >= 1 and own.rows >= FEWEST_ROWS
                    if shows and usable and not _withheld(metric, tested, is_baseline):
                        low, high = _bounds(metric, value, error, own, levels.column == "period")
                        if judges:
                            p = _p_of_being_worse(
                                metric, own, (value, error), tested, overall[metric.name]
                            )
                place = model.name, method.name, levels.column, level
                yield Subgroup(*place, own.rows, events, metric.name, value, low, high, p)


def _measured(metric: Metric, tested: Tested, stable: bool) -> tuple[float, StandardError]:
    """Pooled over the splits, each of which holds too few of a subgroup's rows."""
    value = figure(metric, "pooled", tested)
    if np.isnan(value) or tested.rows < 2:
        return value, StandardError(np.nan)
    return value, standard_error(influence(metric, "pooled", tested), tested, stable)


def _withheld(metric: Metric, tested: Tested, is_baseline: bool) -> bool:
    rule = "pooled" if tested.single_rows else "mean"
    return tested.fixes(metric, is_baseline) or bool(tested.why_not(metric, rule))


def _bounds(
    metric: Metric, value: float, error: StandardError, own: Tested, is_period: bool
) -> tuple[float, float]:
    with suppress(NoInterval):
        if own.time is not None and not is_period:
            low, high = next_period(metric, value, own)
        else:
            low, high = bounds(metric, value, error, own)
        return max(low, metric.range[0]), min(high, metric.ceiling(own.truth))
    return np.nan, np.nan


def _has_skill(held_out: Accumulator, tested: Tested, stable: bool) -> bool:
    """A model that has learnt nothing still calls some subgroups positive and others not."""
    name, chance = "r2", 0.0
    if tested.truth.classes:
        name, chance = (
            ("roc_auc", 0.5) if held_out.model.gives(METRICS["roc_auc"]) else ("kappa", 0)
        )
    elif tested.time is not None:
        return True  # r2 says little of a series that wanders
    value, error = _measured(METRICS[name], tested, stable)
    return bool(value - chance > 2 * error.se)


def _p_of_being_worse(
    metric: Metric,
    own: Tested,
    measured: tuple[float, StandardError],
    tested: Tested,
    overall: tuple[float, StandardError],
) -> float:
    """A subgroup may show no variation by luck, so it varies at least as much as any would."""
    (value, error), (whole, whole_error), rows = measured, overall, own.rows / tested.rows
    rare = own.minority < FEWEST_EVENTS_TO_JUDGE and not metric.per_row
    if own.rows < FEWEST_TO_JUDGE or rare or rows == 1 or metric.higher is None:
        return np.nan
    share = (
        rows
        if metric.per_row or not own.truth.classes
        else min(rows, own.minority / tested.minority)
    )
    # In time the periods are the units, and each subgroup has its own few.
    se = max(error.se, whole_error.se / np.sqrt(1 if own.time is not None else share))
    if own.refitted and metric.needs == "labels" and not metric.per_row:
        # A model that is given the column shifts each level's calls by that level's own luck.
        se *= np.sqrt(2)
    gap = metric.merit(value) - metric.merit(whole)
    return float(stdtr(error.df, gap / (se * np.sqrt(1 - rows)))) if se > 0 else np.nan


def _adjusted(rows: list[Subgroup]) -> list[Subgroup]:
    """By Bonferroni's rule, over every column, level and metric."""
    judged = sum(not np.isnan(row.p_value) for row in rows)
    return [row._replace(p_value=float(np.minimum(row.p_value * judged, 1))) for row in rows]


def subgroup_findings(
    table: pd.DataFrame, run: Measurements, model: str | None
) -> Iterator[Finding]:
    """For the chosen model, under the first method, on the metric that shows it most clearly."""
    own = table[(table["model"] == model) & table["p_value"].notna()]
    own = own[own["method"] == own["method"].iloc[0]] if len(own) else own
    looked_at = len(own.drop_duplicates(["column", "level"]))
    worse = own[own["p_value"] < 0.05].sort_values("p_value", kind="stable")
    for row in worse.drop_duplicates(["column", "level"]).head(MOST_NAMED).itertuples():
        whole = run.headlines[row.model, row.method, row.metric].value
        yield Finding(
            "weak_subgroup",
            f'{row.model} does worse where "{row.column}" is {row.level} '
            f"({count(row.rows, 'row')}): {row.metric} {_number(row.value)}, against "
            f"{_number(whole)} on all rows. Chance does not explain "
            f"that, even among {count(looked_at, 'subgroup')}.",
            row.column,
        )


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
