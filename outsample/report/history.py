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
    gate: str | None  # "passed" or "failed"
    estimates: list[Estimate]  # in the order of its leaderboard


def narrowed(runs: Sequence[PastRun], **wanted: str | None) -> list[PastRun]:
    """Only the estimates of the model, method or metric that is named."""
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
    """A line per run, for its best model."""
    method, metric, series = _followed(runs)
    firsts = [next(iter(each.values()), None) for each in series]
    show = metric_format(metric, [each.value for each in firsts if each and each.value])
    rows: list[list[Cell]] = []
    for run, first in zip(runs, firsts, strict=True):
        figure = Number(NO_VALUE)
        if first and first.value is not None:
            figure = Number(show(first.value), interval_text(first.low, first.high, show))
        marks = ["data changed"] * run.data_changed + ["gate failed"] * (run.gate == "failed")
        model = first.model if first else ""
        rows.append([_when(run), short_id(run.run_id), model, figure, "; ".join(marks)])
    blocks: list[Block] = [
        Heading(f"{experiment}: {count(len(runs), 'finished run')}, under {method}"),
        Table(["started", "run", "model", metric, ""], rows, keys=5),
    ]
    if None in firsts:
        blocks.append(Remark(f"{NO_VALUE}: see --model, --method and --metric for what else ran."))
    return blocks


def history_chart(experiment: str, runs: Sequence[PastRun]) -> Chart:
    """A line per model. Runs are evenly spaced, so that a burst of them stays readable."""
    method, metric, series = _followed(runs)
    models = colours(list(dict.fromkeys(model for each in reversed(series) for model in each)))
    figures = {
        model: np.array(
            [(e.value, e.low, e.high) if (e := each.get(model)) else [None] * 3 for each in series],
            dtype=float,
        ).T
        for model in models
    }
    y = number_axis(f"{metric} ({words.direction(metric)})", *figures.values())
    changes = [i - 0.5 for i, run in enumerate(runs) if run.data_changed]
    marks: list[Mark] = [Line.segments(changes, y.low, changes, y.high, GREY, dashed=True)]
    for offset, (model, (value, low, high)) in zip(
        dodged(len(models), 0.2), figures.items(), strict=True
    ):
        x = np.arange(len(runs)) + offset
        marks.append(Line.segments(x, low, x, high, models[model], opacity=0.35))
        marks += [Line(x, value, models[model]), Dots(x, value, models[model], 2.5)]
    ticks = {float(i): _when(runs[i]) for i in thinned(len(runs), 4)}
    label = "runs in order" + ("; dashed: the data changed" if changes else "")
    x_axis = Axis(label, -0.5, len(runs) - 0.5, ticks)
    return Chart(f"{experiment}, under {method}", x_axis, y, marks, models, 320, wide=True)


def _followed(runs: Sequence[PastRun]) -> tuple[str, str, list[dict[str, Estimate]]]:
    """The method and metric that rank the latest run, and each run's such estimates by model."""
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
