"""Charts of the estimates: their intervals, spread, differences, and how they settle."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from outsample.estimates.measurements import own_rows
from outsample.report import tables, words
from outsample.report.chart import (
    GREY,
    GRID,
    Axis,
    Box,
    Chart,
    Dots,
    Line,
    Mark,
    category_axis,
    dodged,
    number_axis,
    thinned,
)
from outsample.report.scores import Scores
from outsample.results.result import Result
from outsample.splits.methods import BOOTSTRAP_RULES

_ROW_HEIGHT = 24
_PERIODS_DRAWN = 500
_DATES_NAMED = 7


def estimates(result: Result, scores: Scores) -> Iterator[Chart]:
    for metric in result.about.metrics:
        rows = [scores.headline[*pair, metric] for pair in scores.pairs]
        ranges = {(r.model, r.method): (r.value, r.low, r.high) for r in rows}
        if any(np.isfinite(row.value) for row in rows):
            yield _by_row(scores, metric, words.direction(metric), ranges, _ranges(scores, ranges))


def spread(result: Result, scores: Scores) -> Iterator[Chart]:
    found = tables.spread_values(scores, result.spread)
    # Leave-one-out is drawn only if there is no other method. Scores of single rows vary so
    # widely that the other methods' boxes would be too narrow to read.
    pairs = [pair for pair in scores.pairs if not scores.tests_single_rows(pair[1])]
    if not pairs:
        pairs = scores.pairs
    for metric in result.about.metrics:
        boxes = {pair: found[*pair, metric] for pair in pairs if (*pair, metric) in found}
        marks: list[Mark] = []
        for y, ((model, _), (low, q1, median, _, q3, high)) in enumerate(boxes.items()):
            colour = scores.colours[model]
            marks.append(Line.segments(low, y, high, y, colour, width=1))
            marks.append(Box(q1, q3, y - 0.3, y + 0.3, colour, 0.35))
            marks.append(Line.segments(median, y - 0.3, median, y + 0.3, colour, width=2))
        if boxes:
            yield _by_row(scores, metric, "range, quartiles and median", boxes, marks)


def differences(result: Result, scores: Scores) -> Iterator[Chart]:
    reference = scores.reference or scores.models[0]
    table = tables.pairs_of(reference, result.comparisons)
    for metric in result.about.metrics:
        ranges = {}
        for pair in table[table["metric"] == metric].itertuples():
            if pair.model == reference:
                ranges[pair.other, pair.method] = pair.difference, pair.low, pair.high
            else:
                ranges[pair.model, pair.method] = -pair.difference, -pair.high, -pair.low
        if ranges:
            zero = Line.segments(0, -0.5, 0, len(ranges) - 0.5, GREY, dashed=True)
            axis_title = f"{scores.labels[reference]} minus the model named"
            marks = [zero, *_ranges(scores, ranges)]
            yield _by_row(
                scores, f"{metric} ({words.direction(metric)})", axis_title, ranges, marks, 0
            )


def settling(result: Result, scores: Scores) -> Iterator[Chart]:
    splits = result.splits[result.splits["metric"] == scores.metric]
    for method in (name for name, each in result.about.methods.items() if each.repeats > 2):
        own = splits[splits["method"] == method]
        by_repeat = own.groupby(["repeat", "model"], observed=True)["value"].mean().unstack()
        # A line ends with its model's last repeat.
        running = by_repeat.expanding().mean().where(by_repeat.bfill().notna())
        running = running.dropna(axis="columns", how="all")
        running = running.iloc[thinned(len(running), 200)]
        # The baseline is far off and barely moves, and would flatten the other lines.
        shown = [m for m in scores.contenders if m in running]
        x, legend = running.index.to_numpy() + 1.0, {m: scores.colours[m] for m in shown}
        if shown:
            yield Chart(
                f"{scores.metric} under {method}",
                number_axis("repeats", x, whole=True),
                number_axis("mean of the splits so far", running[shown]),
                [Line(x, running[model].to_numpy(), legend[model], 2) for model in reversed(shown)],
                legend,
            )


def periods(result: Result, scores: Scores) -> Iterator[Chart]:
    """Each test period's score. Runs that 0.1.0 stored have no dates."""
    if "test_start" not in result.splits or result.about.methods[scores.method].splits < 2:
        return
    shown = list(dict.fromkeys(filter(None, [*scores.contenders, scores.baseline])))
    splits = result.splits[result.splits["metric"] == scores.metric]
    own = {
        model: own_rows(splits, model, scores.method).sort_values("test_start") for model in shown
    }
    values = {model: own[model]["value"].to_numpy(float) for model in shown}
    if not any(np.isfinite(each).any() for each in values.values()):
        return
    starts, marks = _moments(own[shown[0]]["test_start"]), list[Mark]()
    for model in reversed(shown):
        drawn, colour = thinned(len(values[model]), _PERIODS_DRAWN), scores.colours[model]
        x, y = drawn.astype(float), values[model][drawn]
        marks += [Line(x, y, colour, 2), Dots(x, y, colour, 3 if len(x) < 50 else 1.5)]
    ticks = {
        float(i): starts[i] for i in range(0, len(starts), math.ceil(len(starts) / _DATES_NAMED))
    }
    yield Chart(
        f"{scores.metric} by period, under {scores.method}",
        Axis("start of the test period", -0.5, len(starts) - 0.5, ticks),
        number_axis(words.direction(scores.metric), *values.values()),
        marks,
        {model: scores.colours[model] for model in shown},
        wide=True,
    )


def _moments(times: pd.Series) -> list[str]:
    """Dates, with the time of day only where it takes that to tell them apart."""
    if not pd.api.types.is_datetime64_any_dtype(times):
        return [f"{time:.12g}" for time in times]
    days = times.dt.strftime("%Y-%m-%d")
    return list(days if days.is_unique else times.dt.strftime("%Y-%m-%d %H:%M"))


def rules(result: Result, scores: Scores) -> Iterator[Chart]:
    bootstraps = result.estimates[result.estimates["rule"].isin(BOOTSTRAP_RULES)]
    for (method, metric), rows in bootstraps.groupby(["method", "metric"], sort=False):
        table = rows.pivot(index="rule", columns="model", values="value").loc[rows["rule"].unique()]
        if table.count().max() > 1:
            legend = {m: scores.colours[m] for m in scores.contenders if m in table}
            offsets = dodged(len(legend), 0.5)
            y = np.arange(len(table))
            x = number_axis(words.direction(metric), table[list(legend)])
            dividers = Line.segments(x.low, y[1:] - 0.5, x.high, y[1:] - 0.5, GRID, width=1)
            dots = [
                Dots(table[m], y + offset, legend[m])
                for m, offset in zip(legend, offsets, strict=True)
            ]
            yield Chart(
                f"{metric} under {method}",
                x,
                category_axis("", list(table.index)),
                [dividers, *dots],
                legend,
                _ROW_HEIGHT * len(table),
            )


Values = Mapping[tuple[str, str], Sequence[float]]  # by model and method


def _ranges(scores: Scores, ranges: Values) -> list[Mark]:
    marks: list[Mark] = []
    for y, ((model, _), (value, low, high)) in enumerate(ranges.items()):
        colour = scores.colours[model]
        marks += [Line.segments(low, y, high, y, colour, width=2), Dots(value, y, colour)]
    return marks


def _by_row(
    scores: Scores, title: str, axis_title: str, values: Values, marks: list[Mark], *in_view: float
) -> Chart:
    """A chart with a row for each model and method. Its x axis spans `values` and `in_view`."""
    if len(scores.about.methods) == 1:
        names = [scores.labels[model] for model, _ in values]
    elif len(scores.models) == 1:
        names = [method for _, method in values]
    else:
        names = [f"{model} / {method}" for model, method in values]
    x = number_axis(axis_title, *values.values(), in_view)
    return Chart(title, x, category_axis("", names), marks, height=_ROW_HEIGHT * max(len(names), 2))
