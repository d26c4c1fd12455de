"""Estimates over time, as a table and as a chart."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from outsample.core.errors import InputError, suggest
from outsample.core.text import NO_VALUE, count, short_id
from outsample.report import words
from outsample.report.blocks import Block, Cell, Heading, Number, Remark, Table
from outsample.report.chart import (
    GREY,
    Axis,
    Chart,
    Dots,
    Line,
    Mark,
    colours,
    dodged,
    number_axis,
    thinned,
)
from outsample.report.scores import interval_text, metric_format


@dataclass(frozen=True)
class Estimate:
    model: str
    method: str
    metric: str
    value: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True)
class PastRun:
    run_id: str
    started: datetime
    digest: str
    rows: int
    data_changed: bool  # since the run before
    gate: str | None  # "passed", "failed" or "not checked"
    estimates: list[Estimate]  # in the order of its leaderboard


def narrowed(runs: Sequence[PastRun], **wanted: str | None) -> list[PastRun]:
    """The runs, keeping only the estimates of the named model, method or metric."""
    for key, name in wanted.items():
        known = dict.fromkeys(getattr(each, key) for run in runs for each in run.estimates)
        if name is None:
            continue
        if name not in known:
            raise InputError(f'--{key}: no run has the {key} "{name}". {suggest(name, known)}')
        runs = [
            replace(run, estimates=[each for each in run.estimates if getattr(each, key) == name])
            for run in runs
        ]
    return list(runs)


def history_blocks(experiment: str, runs: Sequence[PastRun]) -> list[Block]:
    """A table with a row per run, which shows that run's best model."""
    method, metric, series = _ranking_estimates(runs)
    best_of_each = [next(iter(each.values()), None) for each in series]
    show = metric_format(metric, [each.value for each in best_of_each if each and each.value])
    rows: list[list[Cell]] = []
    for run, best in zip(runs, best_of_each, strict=True):
        number = Number(NO_VALUE)
        if best and best.value is not None:
            number = Number(show(best.value), interval_text(best.low, best.high, show))
        notes = []
        if run.data_changed:
            notes.append("data changed")
        if run.gate not in (None, "passed"):
            notes.append(f"gate {run.gate}")
        model = best.model if best else ""
        rows.append([_when(run), short_id(run.run_id), model, number, "; ".join(notes)])
    blocks: list[Block] = [
        Heading(f"{experiment}: {count(len(runs), 'finished run')}, under {method}"),
        Table(["started", "run", "model", metric, ""], rows, keys=5),
    ]
    if None in best_of_each:
        blocks.append(Remark(f"{NO_VALUE}: see --model, --method and --metric for what else ran."))
    return blocks


def history_chart(experiment: str, runs: Sequence[PastRun]) -> Chart:
    """A line per model. Runs are evenly spaced, so that a burst of them stays readable."""
    method, metric, series = _ranking_estimates(runs)
    models = colours(list(dict.fromkeys(model for each in reversed(series) for model in each)))
    ranges = {
        model: np.array([_range(each.get(model)) for each in series], dtype=float).T
        for model in models
    }
    y = number_axis(f"{metric} ({words.direction(metric)})", *ranges.values())
    changes = [i - 0.5 for i, run in enumerate(runs) if run.data_changed]
    marks: list[Mark] = [Line.segments(changes, y.low, changes, y.high, GREY, dashed=True)]
    for offset, (model, (value, low, high)) in zip(
        dodged(len(models), 0.2), ranges.items(), strict=True
    ):
        x = np.arange(len(runs)) + offset
        marks.append(Line.segments(x, low, x, high, models[model], opacity=0.35))
        marks += [Line(x, value, models[model]), Dots(x, value, models[model], 2.5)]
    ticks = {float(i): _when(runs[i]) for i in thinned(len(runs), 4)}
    axis_title = "runs in order; dashed: the data changed" if changes else "runs in order"
    x_axis = Axis(axis_title, -0.5, len(runs) - 0.5, ticks)
    return Chart(f"{experiment}, under {method}", x_axis, y, marks, models, 320, wide=True)


def _range(estimate: Estimate | None) -> tuple[float | None, float | None, float | None]:
    if estimate is None:
        return None, None, None
    return estimate.value, estimate.low, estimate.high


def _ranking_estimates(runs: Sequence[PastRun]) -> tuple[str, str, list[dict[str, Estimate]]]:
    """The method and metric that rank the latest run, and every run's estimates of them."""
    found = [each for run in reversed(runs) for each in run.estimates]
    if not found:
        raise InputError("these runs have no estimates left. Restore their child runs in MLflow.")
    latest = next((each for each in found if each.value is not None), found[0])
    key = latest.method, latest.metric
    return *key, [
        {e.model: e for e in run.estimates if (e.method, e.metric) == key} for run in runs
    ]


def _when(run: PastRun) -> str:
    return f"{run.started.astimezone():%Y-%m-%d %H:%M}"
