"""95% intervals for the score on new data of the model fitted on all rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from outsample.estimates.influence import influence, standard_error
from outsample.estimates.nadeau_bengio import BY_SPLIT, MOST_DEGREES, conservative, corrected
from outsample.estimates.periods import next_period
from outsample.estimates.rules import RuleValue
from outsample.estimates.scales import Bounds, NoInterval, StandardError, bounds
from outsample.estimates.tested import Tested
from outsample.fitting.accumulator import Accumulator
from outsample.metrics.catalog import METRICS
from outsample.metrics.metric import Metric
from outsample.metrics.segments import ratio

# Fits with fewer training rows for each test row than this are notably worse than the one on all.
SMALL_TRAINING_SETS = 3.9
ROWS_FOR_A_SLOPE = 50  # of each class, under holdout and loo
# Rows that understate the signal lower the held-out slope, and raise the final fit's, whose
# coefficients they make too small. So the two part by more than the standard error says.
ALLOWANCE_FOR_A_SLOPE = 0.5


class Interval(NamedTuple):
    low: float = np.nan
    high: float = np.nan
    name: str | None = None
    note: str | None = None  # why there is none


def interval(
    metric: Metric,
    rule: str,
    figures: Mapping[str, RuleValue],
    held_out: Accumulator,
    tested: Tested,
) -> Interval:
    """For the figure under `rule`."""
    name = getattr(held_out.method.config, "interval", "influence")
    if name == "none":
        return Interval()
    if name in BY_SPLIT and not tested.refitted:  # those allow for training sets that overlap
        name = "influence"
    if not tested.traits.holds_out:
        return Interval(note="Scored on its own training rows, so optimistic.")
    try:
        if reason := _why_none(metric, rule, held_out, tested):
            raise NoInterval(reason)
        if tested.time is not None:
            name, (low, high) = "next_period", next_period(metric, figures[rule].value, tested)
        else:
            error = _standard_error(metric, rule, figures[rule].value, held_out, tested, name)
            centres = [figures[rule].value]
            if name not in BY_SPLIT:
                centres = _centres(metric, rule, figures, error, held_out, tested)
            low, high = _span([bounds(metric, centre, error, tested) for centre in centres])
    except NoInterval as why:
        return Interval(note=f"No interval: {why}.")
    return Interval(max(low, metric.range[0]), min(high, metric.ceiling(tested.truth)), name)


def _why_none(metric: Metric, rule: str, held_out: Accumulator, tested: Tested) -> str | None:
    if metric.scale is None:
        return "a scorer does not say how each row moves it"
    if tested.fixes(metric, held_out.model.kind == "baseline"):
        return "fixed by definition"
    if tested.traits.with_replacement and (rule == "simple" or not _is_stable(held_out)):
        return "the bootstrap's bias can exceed its spread here. kfold gives one"
    if metric.name == "calibration_slope" and not _has_the_final_fits_slope(held_out, tested):
        return "the slope of these fits can be far from the final one's. kfold gives one"
    return tested.why_not(metric, rule)


def _has_the_final_fits_slope(held_out: Accumulator, tested: Tested) -> bool:
    if held_out.method.config.kind == "test" or tested.time is not None or not tested.refitted:
        return True
    if tested.traits.one_split or tested.single_rows:
        return tested.minority >= ROWS_FOR_A_SLOPE
    return tested.traits.partition or tested.traits.with_replacement


def _is_stable(held_out: Accumulator) -> bool:
    """The fit that meets the test set is the very one in question, so it does not move."""
    return held_out.method.config.kind == "test" or held_out.model.stable


def _standard_error(
    metric: Metric, rule: str, value: float, held_out: Accumulator, tested: Tested, name: str
) -> StandardError:
    moves = influence(metric, rule, tested)
    error = standard_error(moves, tested, _is_stable(held_out))
    if name in BY_SPLIT and not (tested.traits.one_split or tested.single_rows):
        named = _by_split(metric, value, held_out, tested, name)
        # Stratified splits hide how much the share of each class varies, which rows still show.
        floor = float(np.linalg.norm(moves.between))
        if metric.scale == "proportion" and metric.per_row and tested.groups is None:
            floor = np.sqrt(value * (1 - value) / tested.effective_rows)
        df = named.df if tested.groups is None else min(named.df, error.df)
        error = StandardError(float(np.maximum(named.se, floor)), df)
    elif metric.scale == "proportion":  # Wilson's variance is over n, not n - 1
        error = replace(error, se=error.se * np.sqrt(1 - 1 / tested.rows))
    elif metric.name == "calibration_slope" and tested.refitted and not tested.traits.one_split:
        error = replace(error, se=error.se * np.sqrt(1 + ALLOWANCE_FOR_A_SLOPE))
    if not (error.se >= 0 and error.df >= 1 and tested.rows > 1):
        raise NoInterval("too few rows, groups or splits define this metric")
    return error


def _by_split(
    metric: Metric, value: float, held_out: Accumulator, tested: Tested, name: str
) -> StandardError:
    if metric.error:  # a split's own r2 is erratic, so it is judged by its error
        loss = held_out.mean_over_rows(metric.error)
        error = _by_split(METRICS[metric.error], loss, held_out, tested, name)
        return replace(error, se=float(ratio(error.se * (1 - value), loss)))
    if name == "corrected_t":
        error = corrected(held_out.values["test"][metric.name], tested)
        steady = held_out.model.stable and metric.scale in ("proportion", "correlation")
        return error if steady else replace(error, df=min(error.df, MOST_DEGREES))
    assert held_out.extra is not None
    return conservative(held_out.extra.values["test"][metric.name])


def _centres(
    metric: Metric,
    rule: str,
    figures: Mapping[str, RuleValue],
    error: StandardError,
    held_out: Accumulator,
    tested: Tested,
) -> list[float]:
    """The figure, and where it might lie if its fits had seen all rows."""
    value = figures[rule].value
    if tested.traits.with_replacement and tested.refitted:
        other = figures["b632" if rule in ("oob", "loo_boot") else "b632plus"].value
    elif tested.train_per_test < SMALL_TRAINING_SETS and not _is_stable(held_out):
        other = value + (error.se if metric.higher or value < metric.ideal else -error.se)
        if metric.range[0] == 0:
            other = max(other, value / 2)
        if metric.scale == "explained":
            other = min(other, (1 + value) / 2)
    else:
        return [value]
    return [value] if np.isnan(other) else [value, other]


def _span(intervals: Sequence[Bounds]) -> Bounds:
    lows, highs = zip(*intervals, strict=True)
    return min(lows), max(highs)
