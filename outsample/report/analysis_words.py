"""What there is to say of frozen models, and of the tables of `inspect`."""

from collections.abc import Iterator

import pandas as pd

from outsample.core.text import count, listed, p_value
from outsample.estimates.measurements import own_rows
from outsample.report.analysis_tables import effect_format, subject
from outsample.report.scores import Scores, metric_format
from outsample.results.result import Result

_MOST_NAMED = 3


def frozen_models(result: Result, scores: Scores) -> Iterator[str]:
    for name, model in result.about.models.items():
        if model.is_refitted:
            continue
        tested = own_rows(result.rows, name, scores.method)["tested"] > 0
        start = f"{name} is not refitted"
        shared = ", and is compared with the others on those" if len(scores.models) > 1 else ""
        if model.remembers and not tested.any():
            yield f"{name} ({model.estimator}) has no figure: no tested row is new to it."
        elif model.remembers:
            rows = count(int(tested.sum()), "tested row")
            yield f"{start}. It is {model.estimator}, scored on the {rows} new to it{shared}."
        else:
            gaps = (
                f" It is scored on the rows that have a prediction{shared}."
                if model.partial
                else ""
            )
            yield (
                f"{start}, and the rows are assumed to be new to it. If it has seen any, its "
                f"figures are too good.{gaps}"
            )


def importance(result: Result, scores: Scores) -> Iterator[str]:
    table = result.importance
    if (model := subject(result, scores, table)) is None:
        return
    own = table[table["model"] == model]
    clear, show = own[own["low"] > 0].head(_MOST_NAMED), effect_format(own)
    if len(clear):
        first = clear.iloc[0]
        yield (
            f"{model} relies most on {listed(list(clear['feature']))}: shuffling "
            f"{first['feature']} makes its {first['metric']} worse by {show(first['value'])}."
        )
    elif own["low"].notna().any():
        yield f"No single column is shown to matter to {model}."


def coefficients(result: Result, scores: Scores) -> Iterator[str]:
    table = result.coefficients.dropna(subset="low")
    if (model := subject(result, scores, table)) is None:
        return
    own = table[table["model"] == model].iloc[1:]  # the first is the intercept
    clear = own[own["low"] * own["high"] > 0]
    if len(clear):
        row = clear.loc[(clear["value"].abs() / (clear["high"] - clear["low"])).idxmax()]
        against = f"against {row['reference']}" if pd.notna(row["reference"]) else "for each unit"
        effect = f"a change of {row['value']:.3g}"
        if pd.notna(row["odds_ratio"]):
            effect = f"an odds ratio of {row['odds_ratio']:.3g}"
        yield f"The clearest term of {model} is {row['term']}, with {effect} {against}."


def more_rows(result: Result, scores: Scores) -> Iterator[str]:
    """By what about the last doubling of the training rows has gained."""
    table = result.learning_curve
    own = table[table["model"] == subject(result, scores, table)]
    if len(own) < 3 or pd.isna((half := own.iloc[-3])["gain_low"]):
        return
    show = metric_format(half["metric"], list(own["value"]))
    step = f"from {half['train_rows']:,} to {own['train_rows'].iloc[-1]:,} training rows"
    figure = f"the {half['metric']} of {half['model']}"
    if half["gain_low"] > 0:
        yield f"More rows would probably help: {step}, {figure} improved by {show(half['gain'])}."
    elif half["gain_high"] < 0:
        yield f"More rows did not help: {step}, {figure} got worse by {show(-half['gain'])}."
    else:
        yield (
            f"There is no sign that more rows would help: {step}, {figure} improved by at most "
            f"{show(half['gain_high'])}."
        )


def chance(result: Result, scores: Scores) -> Iterator[str]:
    table = result.chance
    for row in table[table["model"] == subject(result, scores, table)].itertuples():
        verdict = "does better than" if row.p_value <= 0.05 else "cannot be told from"
        yield f"{row.model} {verdict} the same model on shuffled targets ({p_value(row.p_value)})."
