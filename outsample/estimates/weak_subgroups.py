"""Which subgroups a model serves worse than chance explains."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr

from outsample.core.arrays import Floats
from outsample.core.finding import Finding
from outsample.core.text import count, number_format
from outsample.estimates.influence import influence, standard_error
from outsample.estimates.measurements import Measurements, figure
from outsample.estimates.scales import StandardError
from outsample.estimates.tested import Tested
from outsample.metrics.catalog import METRICS, metric_named
from outsample.metrics.metric import Metric
from outsample.models.model import Model

FEWEST_ROWS, FEWEST_OF_EACH_CLASS = 30, 10
MOST_NAMED = 3
# These are means within each class, so they stay the same when a class becomes rarer.
WITHIN_CLASSES = ("roc_auc", "balanced_accuracy", "recall", "specificity")
AGAINST_GUESSING = ("balanced_accuracy", "kappa", "mcc", "r2")
OTHER_MIX = 0.1  # classes are mixed otherwise once a share moves by this much of the rarest's


class Pooled(NamedTuple):
    """A figure over all splits at once, since each holds too few of a subgroup's rows."""

    tested: Tested
    value: float
    error: StandardError


def pooled(metric: Metric, tested: Tested, stable: bool) -> Pooled:
    value = figure(metric, "pooled", tested)
    if np.isnan(value) or tested.rows < 2:
        return Pooled(tested, value, StandardError(np.nan))
    error = standard_error(influence(metric, "pooled", tested), tested, stable)
    return Pooled(tested, value, error)


def has_skill(model: Model, tested: Tested, stable: bool) -> bool:
    """A model that has learnt nothing still calls some subgroups positive and others not."""
    if not tested.truth.classes and tested.time is not None:
        return True  # r2 says little of a series that wanders
    name, chance = "r2", 0.0
    if tested.truth.classes:
        name, chance = ("roc_auc", 0.5) if model.gives(METRICS["roc_auc"]) else ("kappa", 0)
    _, value, error = pooled(METRICS[name], tested, stable)
    return bool(value - chance > 2 * error.se)


def p_values(metric: Metric, levels: Sequence[Pooled], whole: Pooled) -> list[float]:
    """For each level of one column, of being this much worse by chance. NaN if it is not judged."""
    defined = [level for level in levels if not np.isnan(level.value)]
    if defined and (metric.needs == "ranking" or metric.name in AGAINST_GUESSING):
        # Within its own levels a column no longer tells rows apart, so all of them may score lower.
        sizes = [level.tested.rows for level in defined]
        usual = np.average([level.value for level in defined], weights=sizes)
        whole = whole._replace(value=min(whole.value, float(usual)))
    return [_p_of_being_worse(metric, level, whole) for level in levels]


def _p_of_being_worse(metric: Metric, level: Pooled, whole: Pooled) -> float:
    own, rows = level.tested, level.tested.rows / whole.tested.rows
    rare = own.minority < FEWEST_OF_EACH_CLASS and not metric.per_row
    if own.rows < FEWEST_ROWS or rare or rows == 1 or np.isnan(level.value):
        return np.nan
    if _follows_class_shares(metric, own) and _has_a_foreseen_mix(own, whole.tested):
        return np.nan
    share = rows
    if own.time is not None:  # the periods are the units, and each subgroup has its own few
        share = 1
    elif own.truth.classes and not metric.per_row:
        share = min(rows, own.minority / whole.tested.minority)
    # A subgroup may show no variation by luck, so it varies at least as much as any would.
    se = max(level.error.se, whole.error.se / np.sqrt(share))
    if own.refitted and metric.needs == "labels" and not metric.per_row:
        # A model that is given the column shifts each level's calls by that level's own luck.
        se *= np.sqrt(2)
    if not se > 0:
        return np.nan
    gap = metric.merit(level.value) - metric.merit(whole.value)
    sides = 2 if metric.higher is None else 1
    return sides * float(stdtr(level.error.df, gap / (se * np.sqrt(1 - rows))))


def _follows_class_shares(metric: Metric, tested: Tested) -> bool:
    """As net benefit does: where events are rare, even a perfect model has little."""
    calibration = metric.higher is None
    return bool(tested.truth.classes) and not calibration and metric.name not in WITHIN_CLASSES


def _has_a_foreseen_mix(own: Tested, whole: Tested) -> bool:
    """Whether the subgroup's classes are mixed otherwise, and mostly as the model predicts."""
    actual, overall = _class_shares(own), _class_shares(whole)
    predicted = actual
    if (proba := own.predictions.proba) is not None:
        predicted = np.average(proba, axis=0, weights=own.pooled.weights)
    foreseen, missed = (np.abs(predicted - each).max() for each in (overall, actual))
    return bool(foreseen > max(missed, OTHER_MIX * overall.min()))


def _class_shares(tested: Tested) -> Floats:
    sizes = np.bincount(tested.pooled.y, tested.pooled.weights, tested.truth.classes)
    return np.asarray(sizes / sizes.sum())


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
        show = number_format([whole], metric_named(row.metric).has_unit)
        yield Finding(
            "weak_subgroup",
            f'{row.model} does worse where "{row.column}" is {row.level} '
            f"({count(row.rows, 'row')}): {row.metric} {show(row.value)}, against "
            f"{show(whole)} on all rows. Chance does not explain "
            f"that, even among {count(looked_at, 'subgroup')}.",
            row.column,
        )
