"""Charts of `by` and `inspect`, and the decision curve."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from outsample.estimates.measurements import own_rows
from outsample.report import words
from outsample.report.analysis_tables import subject
from outsample.report.chart import (
    GREY,
    Chart,
    Dots,
    Line,
    Mark,
    category_axis,
    dodged,
    number_axis,
)
from outsample.report.scores import Scores
from outsample.results.result import Result

_ROW_HEIGHT, _MOST_ROWS = 26, 20


def subgroups(result: Result, scores: Scores) -> Iterator[Chart]:
    """On the metric that ranks, and on any other that shows a weak subgroup."""
    table = result.subgroups[result.subgroups["method"] == scores.method]
    for column, own in table.groupby("column", sort=False):
        for metric in dict.fromkeys([scores.metric, *own.loc[own["p_value"] < 0.05, "metric"]]):
            shown = own[(own["metric"] == metric) & own["model"].isin(scores.contenders)]
            model = subject(result, scores, shown)
            if shown["value"].notna().any() and model:
                whole = scores.headline[model, scores.method, metric].value
                axis = f"{words.direction(metric)}; the line is {scores.labels[model]} on all rows"
                yield _by_row(f"{metric} by {column}", axis, shown, "level", scores, whole)


def importance(result: Result, scores: Scores) -> Iterator[Chart]:
    table = result.importance
    if len(table):
        order = table.groupby("feature")["value"].max().nlargest(_MOST_ROWS).index
        shown = table.set_index("feature").loc[order].reset_index()
        axis = f"how much worse {table['metric'].iloc[0]} gets when it is shuffled"
        yield _by_row("Importance of each column", axis, shown, "feature", scores, 0)


def coefficients(result: Result, scores: Scores) -> Iterator[Chart]:
    for model, own in result.coefficients.groupby("model", sort=False):
        shown = own[~own["term"].str.endswith("(intercept)")].head(_MOST_ROWS)
        if len(shown):
            axis = "for each unit, or against the reference level"
            yield _by_row(f"Coefficients of {model}", axis, shown, "term", scores, 0)


def learning_curve(result: Result, scores: Scores) -> Iterator[Chart]:
    table = result.learning_curve
    if len(table):
        marks = bands(table, "train_rows", scores)
        marks += [
            Dots(own["train_rows"], own["value"], scores.colours[model], 3)
            for model, own in table.groupby("model")
        ]
        x = number_axis("training rows", table["train_rows"], whole=True)
        y = number_axis(table["metric"].iloc[0], table[["value", "low", "high"]])
        yield Chart("Learning curve", x, y, marks, _legend(table, scores), 260)


def chance(result: Result, scores: Scores) -> Iterator[Chart]:
    table = result.chance
    if len(table):
        rows = np.arange(len(table))
        marks: list[Mark] = [Line.segments(table["low"], rows, table["high"], rows, GREY, width=8)]
        marks += [
            Dots([row.value], [i], scores.colours[row.model])
            for i, row in enumerate(table.itertuples())
        ]
        title = f"{table['metric'].iloc[0]}; the bar holds 95% of the shuffled runs"
        x, y = (
            number_axis(title, table[["value", "low", "high"]]),
            category_axis("", list(table["model"])),
        )
        yield Chart("Against shuffled targets", x, y, marks, height=_ROW_HEIGHT * len(table) + 10)


def decision(result: Result, scores: Scores) -> Iterator[Chart]:
    table = result.decision_curve[result.decision_curve["model"].isin(scores.contenders)]
    if table.empty:
        return
    rows = own_rows(result.rows, table["model"].iloc[0], scores.method).query("tested > 0")
    events = np.average(rows["actual"] == result.about.data.positive, weights=rows.get("weight"))
    floor, cuts = -events / 5, table["probability"].unique()
    everyone = events - (1 - events) * cuts / (1 - cuts)
    shown = table.assign(
        **{name: table[name].where(table[name] >= floor) for name in ("value", "low", "high")}
    )
    marks: list[Mark] = [
        Line.segments(0, 0, 1, 0, GREY, width=1),
        Line(cuts, np.where(everyone >= floor, everyone, np.nan), GREY, dashed=True),
        *bands(shown, "probability", scores),
    ]
    x = number_axis("threshold; dashed: acting on every row", [0, 1])
    y = number_axis("net benefit", [floor, events], shown["high"])
    yield Chart("Decision curve", x, y, marks, _legend(table, scores), 300)


def bands(table: pd.DataFrame, x: str, scores: Scores) -> list[Mark]:
    """Each model's line, between fainter ones for its interval."""
    marks: list[Mark] = []
    for model, own in table.groupby("model", sort=False):
        along, colour = own[x].to_numpy(float), scores.colours[model]
        marks += [
            Line(along, own[end].to_numpy(float), colour, 1, 0.35)
            for end in ("low", "high")
            if own[end].notna().any()
        ]
        marks.append(Line(along, own["value"].to_numpy(float), colour, 2))
    return marks


def _by_row(
    title: str, axis: str, table: pd.DataFrame, key: str, scores: Scores, line: float
) -> Chart:
    """A row for each value of `key`, with a dot and an interval for each model."""
    names: Sequence[str] = list(table[key].unique())
    legend = _legend(table, scores)
    marks: list[Mark] = [Line.segments(line, -0.5, line, len(names) - 0.5, GREY, dashed=True)]
    for model, offset in zip(legend, dodged(len(legend), 0.6), strict=True):
        own = table[(table["model"] == model) & table["value"].notna()]
        y = pd.Index(names).get_indexer(own[key]) + offset
        marks.append(Line.segments(own["low"], y, own["high"], y, legend[model]))
        marks.append(Dots(own["value"].to_numpy(), y, legend[model], 3.5))
    x = number_axis(axis, table[["value", "low", "high"]], line)
    height = max(_ROW_HEIGHT, 9 * len(legend)) * len(names) + 10
    return Chart(
        title, x, category_axis("", names), marks, legend if len(legend) > 1 else {}, height
    )


def _legend(table: pd.DataFrame, scores: Scores) -> dict[str, str]:
    return {model: scores.colours[model] for model in scores.models if model in set(table["model"])}
