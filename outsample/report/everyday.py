"""The result in everyday words: how often a model is right, or how far off it is."""

import math

import numpy as np
import pandas as pd

from outsample.estimates.measurements import own_rows
from outsample.metrics.segments import mean_defined
from outsample.report.scores import Scores
from outsample.results.result import Result

# For a class below this share, being right on most rows says little about finding it.
_MINORITY = 1 / 3


def everyday_answer(result: Result, scores: Scores) -> str:
    """It does not depend on the run's metrics, since every row's loss is on record."""
    assert scores.leader
    if result.about.data.classes:
        return _how_often_right(result, scores, scores.leader)
    return _how_far_off(result, scores, scores.leader)


def _how_often_right(result: Result, scores: Scores, model: str) -> str:
    rows, positive = _tested_rows(result, scores, model), result.about.data.positive
    if rows.empty:  # it gives only a score
        return f'{model} ranks the rows by how likely they are to be "{positive}".'
    right = _expected(scores, model, "accuracy", 1 - _mean_loss(rows))
    shares = rows.groupby("actual", sort=False)["weight"].sum() / rows["weight"].sum()
    shares = shares.sort_values(ascending=False, kind="stable")
    commonest, guessed = shares.index[0], shares.iloc[0]
    of = _out_of(right, guessed)
    text = (
        f"{model} is right on {right * of:,.0f} of {of:,} new rows, against {guessed * of:,.0f} "
        f'by always saying "{commonest}".'
    )
    if positive is not None and 0 < shares.get(positive, 0) < _MINORITY:
        found = 1 - _mean_loss(rows[rows["actual"] == positive])
        found = _expected(scores, model, "recall", found)
        of = _out_of(found)
        text += f' Of {of:,} rows that are "{positive}", it finds {found * of:,.0f}.'
    return text


def _how_far_off(result: Result, scores: Scores, model: str) -> str:
    def error_of(name: str) -> float:
        return _expected(scores, name, "mae", _mean_loss(_tested_rows(result, scores, name)))

    actual, error = _tested_rows(result, scores, model)["actual"], error_of(model)
    # Two digits of the error, and the other numbers to the same place.
    size = max(error, 1e-3 * actual.std(ddof=0))
    decimals = 1 - math.floor(math.log10(size)) if 0 < size < math.inf else 0

    def show(value: float) -> str:
        return f"{round(value, decimals):z,.{max(decimals, 0)}f}"

    text = (
        f"{model} is off by about {show(error)} on new rows, where {result.about.data.target} is "
        f"typically {show(actual.median())}."
    )
    if scores.baseline not in (None, model) and not result.about.models[model].partial:
        text += f" The baseline is off by {show(error_of(str(scores.baseline)))}."
    return text


def _tested_rows(result: Result, scores: Scores, model: str) -> pd.DataFrame:
    rows = own_rows(result.rows, model, scores.method)
    return rows.assign(weight=rows.get("weight", 1.0))[rows["loss"].notna()]


def _mean_loss(rows: pd.DataFrame) -> float:
    return mean_defined(rows["loss"].to_numpy(), rows["weight"].to_numpy())


def _expected(scores: Scores, model: str, metric: str, from_rows: float) -> float:
    """The run's own figure if it has one, without the luck of being ranked first."""
    row = scores.headline.get((model, scores.method, metric))
    if model == scores.ranking[0]:
        row = scores.corrected.get(metric, row)
    return float(from_rows if row is None or np.isnan(row.value) else row.value)


def _out_of(*shares: float) -> int:
    """100, or more if a share that is not perfect would be rounded to it."""
    for whole in (100, 1000):
        if all(share == 1 or round(share * whole) < whole for share in shares):
            return whole
    return 10_000
