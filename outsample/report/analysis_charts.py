"""Charts of `by` and `inspect`, and the decision curve."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from outsample.estimates.curves import acting_on_all
from outsample.report import words
from outsample.report.analysis_tables import largest_terms, subject, unit_of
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
    """For a standard deviation, since the table's own units cannot share an axis."""
    for model in _legend(result.coefficients, scores):
        own = result.coefficients[result.coefficients["model"] == model]
        if len(shown := largest_terms(own, _MOST_ROWS)):
            ends = {end: shown[end] * shown["sd"] for end in ("value", "low", "high")}
            which = "Largest coefficients" if len(shown) < own["sd"].count() else "Coefficients"
            axis = f"{unit_of(model, scores)} for a standard deviation"
            yield _by_row(f"{which} of {model}", axis, shown.assign(**ends), "term", scores, 0)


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
    if result.chance.empty:
        return
    legend = _legend(result.chance, scores)
    table, rows = result.chance.set_index("model").loc[list(legend)], np.arange(len(legend))
    marks: list[Mark] = [
        Line.segments(table["low"], rows, table["high"], rows, GREY, width=3),
        Dots(table["chance"].to_numpy(), rows, GREY),
        *(Dots([table["value"][model]], [i], legend[model]) for i, model in enumerate(legend)),
    ]
    title = f"{table['metric'].iloc[0]}; grey: 95% of the shuffled runs"
    x, y = number_axis(title, table[["value", "low", "high"]]), category_axis("", list(legend))
    yield Chart("Against shuffled targets", x, y, marks, height=_ROW_HEIGHT * len(table) + 10)


def decision(result: Result, scores: Scores) -> Iterator[Chart]:
    table = result.decision_curve[result.decision_curve["model"].isin(scores.contenders)]
    if table.empty:
        return
    # Past the highest predicted risk, no model acts at all.
    acts = table.loc[table["value"] != 0, "probability"]
    table = table[table["probability"] <= (acts.max() + 0.05 if len(acts) else 1)]
    cuts = np.r_[0, table["probability"].unique()]
    everyone = acting_on_all(result.measurements, table["model"].iloc[0], cuts)
    events = everyone[0]
    floor = -events / 5
    shown = table.assign(
        **{name: table[name].where(table[name] >= floor) for name in ("value", "low", "high")}
    )
    marks: list[Mark] = [
        Line.segments(0, 0, cuts[-1], 0, GREY, width=1),
        Line(cuts, np.where(everyone >= floor, everyone, np.nan), GREY, dashed=True),
        *bands(shown, "probability", scores),
    ]
    x = number_axis("threshold; dashed: acting on every row", cuts)
    y = number_axis("net benefit", [floor, events], shown["high"])
    yield Chart("Decision curve", x, y, marks, _legend(table, scores), 300)


def bands(table: pd.DataFrame, x: str, scores: Scores) -> list[Mark]:
    """Each model's line, between fainter ones for its interval. The best lies on top."""
    marks: list[Mark] = []
    for model, colour in reversed(_legend(table, scores).items()):
        own = table[table["model"] == model]
        along = own[x].to_numpy(float)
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
