"""Whether one model beats another: what `gate.beats` and `tracking.promote` ask."""

from typing import NamedTuple

import numpy as np

from outsample.core.text import count
from outsample.estimates.measurements import FEWEST_NEW_ROWS, own_rows
from outsample.metrics.catalog import metric_named
from outsample.results.result import Result


class Contest(NamedTuple):
    won: bool
    reason: str


def contest(
    result: Result, model: str, rival: str, method: str, metric: str, margin: float = 0
) -> Contest:
    """With a margin, it is enough that the whole interval shows it to be worse by less."""
    run, pairs = result.measurements, result.comparisons
    undecided = f"whether {model} beats {rival} is undecided"
    both = all((each, method, metric) in run.headlines for each in (model, rival))
    rows = run.both_tested(model, rival, method)[0].rows if both else 0
    for each in (rival, model):
        tested = rows if both else rows_scored(result, each, method)
        if cause := too_few_rows(result, each, tested):
            return Contest(False, f"{undecided}: {cause}.")
    if not both:
        return Contest(
            False, f"{undecided}: one of them has no estimate of {metric} under {method}."
        )
    own = pairs["model"].isin([model, rival]) & pairs["other"].isin([model, rival])
    (pair,) = pairs[own & (pairs["method"] == method) & (pairs["metric"] == metric)].itertuples()
    sign = (1 if pair.model == model else -1) * (1 if metric_named(metric).higher else -1)
    lead, (low, high) = sign * pair.difference, sorted([sign * pair.low, sign * pair.high])
    where = f"in {metric} under {method}{_on_which_rows(result, rival, rows)}"
    if np.isnan(pair.p_value):
        if lead == 0 and _predict_alike(result, model, rival, method, metric):
            claim = f"is within {margin:g} of" if margin else "does not beat"
            return Contest(margin > 0, f"{model} {claim} {rival} {where}: they predict alike.")
        return Contest(False, f"{undecided} {where}: no test holds for these splits and rows.")
    gap = f"its lead is {lead:.3g} (95% interval {low:.3g} to {high:.3g})"
    if pair.verdict != "undecided" and lead > 0:
        return Contest(True, f"{model} beats {rival} {where}: {gap}.")
    if not margin:
        return Contest(False, f"{model} is not shown to beat {rival} {where}: {gap}.")
    holds = bool(low > -margin)
    claim = f"{'is' if holds else 'is not shown to be'} within {margin:g} of {rival}"
    return Contest(holds, f"{model} {claim} {where}: {gap}.")


def rows_scored(result: Result, model: str, method: str) -> int:
    return int((own_rows(result.rows, model, method)["tested"] > 0).sum())


def too_few_rows(result: Result, model: str, rows: int) -> str | None:
    """Why nothing is decided from so many rows of a model that is scored on only some."""
    summary = result.about.models[model]
    if not summary.partial or rows >= FEWEST_NEW_ROWS:
        return None
    few = f"only {count(rows, 'tested row')}" if rows else "no tested row"
    verb, how = "are" if rows > 1 else "is", "new to" if summary.remembers else "predicted by"
    return f"{few} {verb} {how} {model}, and it takes {FEWEST_NEW_ROWS}"


def _on_which_rows(result: Result, rival: str, rows: int) -> str:
    summary = result.about.models[rival]
    if summary.is_refitted:
        return ""
    known = "are" if summary.remembers else "are assumed to be"
    return f", on the {rows:,} rows that {known} new to it"


def _predict_alike(result: Result, model: str, rival: str, method: str, metric: str) -> bool:
    """Equal figures alone may be chance."""
    both = result.measurements.both_tested(model, rival, method)
    one, other = (each.predictions for each in both)
    parts = ["value"] if metric_named(metric).needs == "labels" else ["value", "proba", "score"]
    return all(np.array_equal(getattr(one, part), getattr(other, part)) for part in parts)
