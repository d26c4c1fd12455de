"""The tables of `by` and `inspect`."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from outsample.core.text import count, listed, number_format, p_value
from outsample.report.blocks import Block, Cell, Heading, Number, Remark, Table
from outsample.report.scores import Scores, interval_text, metric_format
from outsample.results.result import Result


def in_short(result: Result, scores: Scores) -> Iterator[Block]:
    """For the leaderboard: the model that the sentences are about, and its leading rows."""
    yield from subgroups(of_subject(result, scores, result.subgroups), scores)
    yield from importance(of_subject(result, scores, result.importance), scores, most=10)
    yield from coefficients(
        of_subject(result, scores, result.coefficients), scores, 20, narrow=True
    )
    yield from learning_curve(of_subject(result, scores, result.learning_curve), scores)
    yield from chance(result.chance, scores)


def subgroups(table: pd.DataFrame, scores: Scores) -> Iterator[Block]:
    for model, of_model in _by_model(table, scores):
        for (method, column), own in of_model.groupby(["method", "column"], sort=False):
            counts = ["rows", "events"] if own["events"].notna().any() else ["rows"]
            rows: list[list[Cell]] = []
            for level, figures in own.groupby("level", sort=False):
                sizes = [Number(f"{size:,.0f}") for size in figures.iloc[0][counts]]
                cells = [_figure(row, scores.formats[row.metric]) for row in figures.itertuples()]
                rows.append([str(level), *sizes, *cells])
            yield Heading(f"{model} by {column}, under {method}")
            yield Table([column, *counts, *own["metric"].unique()], rows)
    if scores.about.data.ordered and table["low"].notna().any():
        yield Remark("A subgroup's range is for the periods that were tested, not for the next.")


def importance(table: pd.DataFrame, scores: Scores, most: int) -> Iterator[Block]:
    for model, own in _by_model(table, scores):
        show, metric = effect_format(own), own["metric"].iloc[0]
        yield Heading(f"How much worse the {metric} of {model} gets when a column is shuffled")
        yield Table(
            ["column", "worse by"],
            [[row.feature, _figure(row, show)] for row in own.head(most).itertuples()],
        )
        if len(own) > most:
            yield Remark(f"These are {most} of {len(own):,} columns. `importance` holds them all.")
    if len(table):
        yield Remark(
            "Columns that stand in for each other each seem less important than they are together."
        )


def coefficients(
    table: pd.DataFrame, scores: Scores, most: int, narrow: bool = False
) -> Iterator[Block]:
    """In a `narrow` table the reference levels go below, so that terms keep their whole names."""
    for model, own in _by_model(table, scores):
        is_intercept = own["feature"].isna()
        shown = own[is_intercept | own.index.isin(largest_terms(own, most).index)]
        header = ["term", "coefficient"]
        rows: list[list[Cell]] = [[row.term, _figure(row, _digits)] for row in shown.itertuples()]
        if own["odds_ratio"].notna().any():
            header.append("odds ratio")
            for cells, row in zip(rows, shown.itertuples(), strict=True):
                cells.append(_odds_ratio(row))
        levels = shown.dropna(subset="reference").drop_duplicates("feature")
        if len(levels) and not narrow:
            header.append("against")
            for cells, reference in zip(rows, shown["reference"].fillna(""), strict=True):
                cells.append(reference)
        yield Heading(f"Coefficients of {model}, in {unit_of(model, scores)} for each unit")
        yield Table(header, rows)
        if len(shown) < len(own):
            yield Remark(
                f"Of {(~is_intercept).sum():,} terms, these {most} have the largest effect for a "
                "standard deviation. `coefficients` holds them all."
            )
        if len(levels) and narrow:
            named = [f"{row.feature} = {row.reference}" for row in levels.itertuples()]
            yield Remark(f"Levels are set against {listed(named)}.")
        yield from map(Remark, own["note"].dropna().unique())


def largest_terms(coefficients: pd.DataFrame, most: int) -> pd.DataFrame:
    """By their effect for one standard deviation, the largest first."""
    sizes = (coefficients["value"] * coefficients["sd"]).abs().dropna()
    return coefficients.loc[sizes.nlargest(most).index]


def unit_of(model: str, scores: Scores) -> str:
    """Of what a linear model predicts."""
    data = scores.about.data
    if data.classes:
        return "log odds"
    return f"log(1 + {data.target})" if scores.about.models[model].log_target else data.target


def learning_curve(table: pd.DataFrame, scores: Scores) -> Iterator[Block]:
    for model, own in _by_model(table, scores):
        metric = own["metric"].iloc[0]
        show = metric_format(metric, list(own["value"]))
        yield Heading(f"{model} by its number of training rows")
        yield Table(
            ["rows", metric],
            [[f"{row.train_rows:,}", _figure(row, show)] for row in own.itertuples()],
        )


def chance(table: pd.DataFrame, scores: Scores) -> Iterator[Block]:
    rows: list[list[Cell]] = []
    for _, own in _by_model(table, scores):
        (row,) = own.itertuples()
        show = metric_format(row.metric, [row.value, row.chance])
        shuffled = Number(show(row.chance), interval_text(row.low, row.high, show))
        rows.append([row.model, Number(show(row.value)), shuffled, Number(p_value(row.p_value))])
    if rows:
        yield Heading(f"Against {count(row.permutations, 'run')} on shuffled targets")
        yield Table(["model", row.metric, "shuffled", "test"], rows)


def subject(result: Result, scores: Scores, table: pd.DataFrame) -> str | None:
    """The model that the words are about: the chosen one, else the best that the table holds."""
    held = set(table["model"])
    leaders = [result.chosen if result.chosen != scores.baseline else None, scores.leader]
    return next((model for model in (*leaders, *scores.models) if model in held), None)


def of_subject(result: Result, scores: Scores, table: pd.DataFrame) -> pd.DataFrame:
    return table[table["model"] == subject(result, scores, table)]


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


def _odds_ratio(row: Any) -> Cell:
    if pd.isna(row.odds_ratio):
        return ""
    low, high = np.exp(np.minimum([row.low, row.high], 700))
    # For one small unit it lies so near 1 that the usual digits would all be zeros.
    show = (
        number_format([row.value * 100], has_unit=True) if 1e-6 < abs(row.value) < 1e-3 else _digits
    )
    return Number(show(row.odds_ratio), interval_text(low, high, show))
