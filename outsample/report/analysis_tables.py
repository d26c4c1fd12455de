"""The tables of `by` and `inspect`."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from outsample.core.text import count, number_format, p_value
from outsample.report.blocks import Block, Cell, Heading, Number, Remark, Table
from outsample.report.scores import Scores, interval_text, metric_format
from outsample.results.result import Result


def subgroups(result: Result, scores: Scores, every_model: bool) -> Iterator[Block]:
    table = result.subgroups
    if not every_model:
        table = table[table["model"] == subject(result, scores, table)]
    for (model, method, column), own in table.groupby(["model", "method", "column"], sort=False):
        metrics, has_events = list(own["metric"].unique()), own["events"].notna().any()
        rows: list[list[Cell]] = []
        for level, figures in own.groupby("level", sort=False):
            sizes = figures.iloc[0][["rows", "events"] if has_events else ["rows"]]
            cells = [_figure(row, scores.formats[row.metric]) for row in figures.itertuples()]
            rows.append([str(level), *(Number(f"{size:,.0f}") for size in sizes), *cells])
        yield Heading(f"{model} by {column}, under {method}")
        yield Table([column, "rows", *(["events"] if has_events else []), *metrics], rows)


def importance(result: Result, scores: Scores, most: int) -> Iterator[Block]:
    for model, own in _by_model(result.importance, scores):
        show, metric = effect_format(own), own["metric"].iloc[0]
        yield Heading(f"How much worse the {metric} of {model} gets when a column is shuffled")
        yield Table(
            ["column", "worse by"],
            [[row.feature, _figure(row, show)] for row in own.head(most).itertuples()],
        )
        yield from _more(own, most, "column", "importance")
    if len(result.importance):
        yield Remark(
            "Columns that stand in for each other each seem less important than they are together."
        )


def coefficients(result: Result, scores: Scores, most: int) -> Iterator[Block]:
    for model, own in _by_model(result.coefficients, scores):
        has_odds, rows = own["odds_ratio"].notna().any(), list[list[Cell]]()
        for row in own.head(most).itertuples():
            against = f" (against {row.reference})" if pd.notna(row.reference) else ""
            rows.append([row.term + against, _figure(row, _digits)])
            if has_odds and pd.isna(row.odds_ratio):
                rows[-1].append("")
            elif has_odds:
                ends = np.exp(np.minimum([row.low, row.high], 700))
                rows[-1].append(
                    Number(_digits(row.odds_ratio), interval_text(ends[0], ends[1], _digits))
                )
        data, is_log = result.about.data, result.about.models[model].log_target
        unit = "log odds" if data.classes else f"log(1 + {data.target})" if is_log else data.target
        yield Heading(f"Coefficients of {model}, in {unit} for each unit")
        yield Table(["term", "coefficient", *(["odds ratio"] if has_odds else [])], rows)
        yield from _more(own, most, "term", "coefficients")
        yield from map(Remark, own["note"].dropna().unique())


def learning_curve(result: Result, scores: Scores) -> Iterator[Block]:
    for model, own in _by_model(result.learning_curve, scores):
        metric = own["metric"].iloc[0]
        show = metric_format(metric, list(own["value"]))
        yield Heading(f"{model} by its number of training rows")
        yield Table(
            ["rows", metric],
            [[f"{row.train_rows:,}", _figure(row, show)] for row in own.itertuples()],
        )


def chance(result: Result) -> Iterator[Block]:
    rows: list[list[Cell]] = []
    for row in result.chance.itertuples():
        show = metric_format(row.metric, [row.value, row.chance])
        shuffled = Number(show(row.chance), interval_text(row.low, row.high, show))
        rows.append([row.model, Number(show(row.value)), shuffled, Number(p_value(row.p_value))])
    if rows:
        yield Heading(f"Against {count(row.permutations, 'run')} on shuffled targets")
        yield Table(["model", row.metric, "shuffled", ""], rows)


def subject(result: Result, scores: Scores, table: pd.DataFrame) -> str | None:
    """The model that the words are about: the chosen one, else the best that the table holds."""
    held = set(table["model"])
    leaders = [result.chosen if result.chosen != scores.baseline else None, scores.leader]
    return next((model for model in (*leaders, *scores.models) if model in held), None)


def effect_format(importances: pd.DataFrame) -> Callable[[float], str]:
    return metric_format(importances["metric"].iloc[0], [importances["value"].abs().max()])


def _by_model(table: pd.DataFrame, scores: Scores) -> Iterator[tuple[str, pd.DataFrame]]:
    for model in scores.models:
        if len(own := table[table["model"] == model]):
            yield model, own


def _figure(row: Any, show: Callable[[float], str]) -> Number:
    return Number(show(row.value), interval_text(row.low, row.high, show))


def _digits(value: float) -> str:
    """Each coefficient has a unit of its own, and so its own digits."""
    return (
        number_format([value], has_unit=True)(value) if 1e-4 < abs(value) < 1e9 else f"{value:.3g}"
    )


def _more(table: pd.DataFrame, most: int, noun: str, name: str) -> Iterator[Block]:
    if len(table) > most:
        yield Remark(f"The table `{name}` holds the other {count(len(table) - most, noun)}.")
