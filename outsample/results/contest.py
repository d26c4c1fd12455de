"""Whether one model beats another: what `gate.beats` and `tracking.promote` ask."""

from typing import NamedTuple

import numpy as np

from outsample.core.text import count
from outsample.estimates.significance import FEWEST_NEW_ROWS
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
    if rival in run.partial and rows < FEWEST_NEW_ROWS:
        new = f"only {count(rows, 'tested row')}" if rows else "no tested row"
        verb = "are" if rows > 1 else "is"
        return Contest(
            False, f"{undecided}: {new} {verb} new to {rival}, and it takes {FEWEST_NEW_ROWS}."
        )
    if not both:
        return Contest(
            False, f"{undecided}: one of them has no estimate of {metric} under {method}."
        )
    own = pairs["model"].isin([model, rival]) & pairs["other"].isin([model, rival])
    (pair,) = pairs[own & (pairs["method"] == method) & (pairs["metric"] == metric)].itertuples()
    sign = (1 if pair.model == model else -1) * (1 if metric_named(metric).higher else -1)
    lead, (low, high) = sign * pair.difference, sorted([sign * pair.low, sign * pair.high])
    where = f"in {metric} under {method}"
    if rival in run.partial:
        where += f", on the {rows:,} rows that are new to it"
    if np.isnan(pair.p_value):
        cause = (
            "they score alike on every row"
            if lead == 0
            else "no test holds for these splits and rows"
        )
        return Contest(bool(lead == 0 and margin > 0), f"{undecided} {where}: {cause}.")
    gap = f"its lead is {lead:.3g} (95% interval {low:.3g} to {high:.3g})"
    if pair.verdict != "undecided" and lead > 0:
        return Contest(True, f"{model} beats {rival} {where}: {gap}.")
    if not margin:
        return Contest(False, f"{model} is not shown to beat {rival} {where}: {gap}.")
    holds = bool(low > -margin)
    claim = f"{'is' if holds else 'is not shown to be'} within {margin:g} of {rival}"
    return Contest(holds, f"{model} {claim} {where}: {gap}.")
