"""The rule `selected`: the first-ranked model's figures, less the luck that put it first.

This is the bootstrap bias correction of Tsamardinos et al. (2018) in its normal limit. A resample
moves the models' figures by some error, and the units that it leaves out move them by the opposite.
So the model that wins on figure + error is scored at figure - error, and that is averaged.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from outsample.estimates.joint import draw_errors
from outsample.estimates.measurements import Measurements
from outsample.estimates.ranking import ranked_models, ranking_metric
from outsample.estimates.significance import Pairing
from outsample.metrics.catalog import metric_named
from outsample.metrics.segments import ratio
from outsample.splits.summary import ranking_method

SELECTED = "selected"
# A rival counts as varying at most this many times as much as the winner. Or one wild row of a
# poor model would be charged to the winner, whose luck is only its own error.
MOST_ERRATIC = 2


def with_selected(run: Measurements) -> pd.DataFrame:
    """`estimates`, with this rule for the first-ranked of several models."""
    ranking, method = ranked_models(run), ranking_method(run.methods)
    if len(ranking) < 2 or method is None:
        return run.estimates
    picks = Pairing.of(run, method, ranking_metric(run, method))
    first, luck, rows = ranking[0], _luck(picks, ranking), []
    for name in run.metrics:
        if (own := run.headlines.get((first, method, name))) is None:
            continue
        figures = np.array([own.value, own.low, own.high])
        if luck and not run.is_fixed((first, method, name)):
            figures -= luck * _slope(Pairing.of(run, method, name), picks, first)
        value, low, high = np.clip(figures, *metric_named(name).range)
        rows.append(own._replace(rule=SELECTED, headline=False, value=value, low=low, high=high))
    return pd.DataFrame([*run.figures, *rows])


def _luck(picks: Pairing, ranking: Sequence[str]) -> float:
    """How much of the first model's figure is luck, on the metric that ranks."""
    run, method, metric, first = picks.run, picks.method, picks.metric, ranking[0]
    contrasts = picks.contrasts(ranking)
    gaps = np.array([0, *(run.difference(m, first, method, metric.name) for m in ranking[1:])])
    limit = MOST_ERRATIC * picks.moves(first, None, picks.by_split)[1]
    spread = np.linalg.norm(contrasts, axis=1)
    shrink = np.where(spread > limit, ratio(limit, spread), 1)[:, None]
    gaps, errors = np.nan_to_num(gaps)[:, None] * shrink, draw_errors(contrasts) * shrink
    value = run.headlines[first, method, metric.name].value
    winner = metric.merit(value + gaps + errors).argmax(axis=0)
    # The first model's own gap and error are 0, so one that never loses is not corrected at all.
    return float((errors - gaps)[winner, np.arange(len(winner))].mean())


def _slope(reports: Pairing, picks: Pairing, model: str) -> float:
    """How far the model's figure on one metric moves with its luck on the one that ranks."""
    if reports.metric.name == picks.metric.name:
        return 1
    by_split = reports.by_split or picks.by_split
    y, x = (each.moves(model, None, by_split)[0] for each in (reports, picks))
    return float(np.nan_to_num(ratio(x @ y, x @ x)))
