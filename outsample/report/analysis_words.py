"""What there is to say of the tables of `inspect`, and of the curves."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import chdtri, logit, ndtri

from outsample.core.text import listed, p_value
from outsample.estimates.curves import KNOTS, acting_on_all
from outsample.metrics.catalog import metric_named
from outsample.report.analysis_tables import effect_format, of_subject, unit_of
from outsample.report.scores import Scores, metric_format
from outsample.results.result import Result

_MOST_NAMED = 3
_LITTLE = 0.05  # of the figure, or of what it lacks to be perfect
_SLIGHT_MISCALIBRATION = 0.02


def importance(result: Result, scores: Scores) -> Iterator[str]:
    own = of_subject(result, scores, result.importance)
    if own["low"].isna().all():
        return
    clear, model = own[(own["value"] > 0) & _stands_out(own)], own["model"].iloc[0]
    if len(clear):
        first = clear.iloc[0]
        yield (
            f"{model} relies most on {listed(list(clear['feature'].head(_MOST_NAMED)))}: "
            f"shuffling {first['feature']} makes its {first['metric']} worse by "
            f"{effect_format(own)(first['value'])}."
        )
    else:
        yield f"No single column is shown to matter to {model}."


def coefficients(result: Result, scores: Scores) -> Iterator[str]:
    own = of_subject(result, scores, result.coefficients.dropna(subset=["low", "feature"]))
    if len(own) and _stands_out(own).any():
        row = own.loc[_clearness(own).idxmax()]
        against = f"against {row['reference']}" if pd.notna(row["reference"]) else "for each unit"
        effect = f"a change of {row['value']:.3g} in {unit_of(row['model'], scores)}"
        if pd.notna(row["odds_ratio"]):
            effect = f"an odds ratio of {row['odds_ratio']:.3g}"
        yield f"The clearest term of {row['model']} is {row['term']}, with {effect} {against}."


def _clearness(table: pd.DataFrame) -> pd.Series:
    """How many times its interval's half-width each value lies from 0."""
    return 2 * table["value"].abs() / (table["high"] - table["low"])


def _stands_out(table: pd.DataFrame) -> pd.Series:
    """By Bonferroni's rule, since one of many intervals would exclude 0 by chance."""
    return _clearness(table) > ndtri(1 - 0.025 / len(table)) / ndtri(0.975)


def more_rows(result: Result, scores: Scores) -> Iterator[str]:
    """By what about the last doubling of the training rows has gained."""
    own = of_subject(result, scores, result.learning_curve)
    if len(own) < 3 or pd.isna((half := own.iloc[-3])["gain_low"]):
        return
    show, value = metric_format(half["metric"], list(own["value"])), own["value"].iloc[-1]
    step = f"from {half['train_rows']:,} to {own['train_rows'].iloc[-1]:,} training rows"
    figure = f"the {half['metric']} of {half['model']}"
    metric = metric_named(half["metric"])
    room = min(abs(value), metric.range[1] - value) if metric.higher else abs(value)
    if half["gain_low"] > 0:
        yield f"More rows would probably help: {step}, {figure} improved by {show(half['gain'])}."
    elif half["gain_high"] < 0:
        yield (
            f"There is no sign that more rows would help: {step}, {figure} got worse by "
            f"{show(-half['gain'])}."
        )
    elif half["gain_high"] <= _LITTLE * room:
        yield (
            f"More rows would probably help little: {step}, {figure} improved by at most "
            f"{show(half['gain_high'])}."
        )
    else:
        yield (
            f"The data cannot tell whether more rows would help: {step}, {figure} got between "
            f"{show(-half['gain_low'])} worse and {show(half['gain_high'])} better."
        )


def chance(result: Result, scores: Scores) -> Iterator[str]:
    for row in of_subject(result, scores, result.chance).itertuples():
        verdict = "does better than" if row.p_value <= 0.05 else "cannot be told from"
        yield f"{row.model} {verdict} the same model on shuffled targets ({p_value(row.p_value)})."


def decision(result: Result, scores: Scores) -> Iterator[str]:
    own = of_subject(result, scores, result.decision_curve)
    if own["low"].isna().all():
        return
    model, cuts = own["model"].iloc[0], own["probability"].to_numpy()
    simple = np.maximum(acting_on_all(result.measurements, model, cuts), 0)
    if span := _longest_span(own, own["low"] > simple):
        yield f"Acting on {model} beats acting on all rows or on none at thresholds {span}."
    else:
        yield f"At no threshold is acting on {model} shown to beat acting on all rows or on none."


def calibration(result: Result, scores: Scores) -> Iterator[str]:
    """The band holds for each point. Scheffé's (1953) factor widens it to hold for all at once."""
    own = of_subject(result, scores, result.calibration_curve)
    if own["low"].isna().all():
        return
    predicted, actual, high = (logit(own[each]) for each in ("probability", "value", "high"))
    reach = (high - actual) * np.sqrt(chdtri(len(KNOTS), 0.05)) / ndtri(0.975)
    matters = (own["value"] - own["probability"]).abs() > _SLIGHT_MISCALIBRATION
    for word, gap in (("high", predicted - actual), ("low", actual - predicted)):
        if span := _longest_span(own, matters & (gap > reach)):
            yield f"The probabilities of {own['model'].iloc[0]} are too {word} {span}."


def _longest_span(curve: pd.DataFrame, holds: pd.Series) -> str | None:
    """The longest unbroken stretch of a curve's points, such as "from 0.10 to 0.42"."""
    stretch = (~holds).cumsum()[holds]
    if len(stretch) < 2 or len(own := stretch[stretch == stretch.mode().iloc[0]]) < 2:
        return None
    low, high = curve.loc[own.index[[0, -1]], "probability"]
    return f"from {low:.2f} to {high:.2f}"
