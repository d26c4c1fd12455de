"""What the splits held: each class's test rows, and how often each row was tested."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from outsample.estimates.measurements import own_rows
from outsample.report.blocks import Block, Cell, Heading, Number, Remark, Table
from outsample.report.chart import GREY, PALETTE, Box, Chart, colours, number_axis
from outsample.report.scores import Scores
from outsample.results.result import Result

_SPLITS_DRAWN = 50
_CLASSES_LISTED = 50


def class_charts(result: Result, scores: Scores) -> Iterator[Chart]:
    if len(result.about.data.classes) > len(PALETTE):
        return
    for method, counts in _class_counts(result, scores):
        drawn, legend = counts.head(_SPLITS_DRAWN), colours([str(label) for label in counts])
        tops = drawn.cumsum(axis="columns").to_numpy()
        bars = [
            Box(split - 0.42, split + 0.42, top - size, top, colour, 0.85)
            for split, sizes, ends in zip(drawn.index, drawn.to_numpy(), tops, strict=True)
            for size, top, colour in zip(sizes, ends, legend.values(), strict=True)
            if size
        ]
        axis_title = f"split (the first {len(drawn)})" if len(drawn) < len(counts) else "split"
        x = number_axis(axis_title, drawn.index - 0.5, drawn.index + 0.5, whole=True)
        y = number_axis("test rows", tops, 0, whole=True)
        if len(counts) > 1:
            yield Chart(f"Classes in each split of {method}", x, y, bars, legend, 160)


def tested_charts(result: Result, scores: Scores) -> Iterator[Chart]:
    for method, tested in _times_tested(result, scores):
        if tested.min() < tested.max() and result.about.methods[method].splits > 1:
            width = int(np.ptp(tested)) // 40 + 1
            rows = (tested // width * width).value_counts()
            bars = [Box(k - 0.45, k + width - 0.55, 0, n, GREY) for k, n in rows.items()]
            x = number_axis("times tested", rows.index - 0.5, rows.index + width - 0.5, whole=True)
            y = number_axis("rows", rows, 0, whole=True)
            yield Chart(f"How often each row was tested under {method}", x, y, bars, height=160)


def class_table(result: Result, scores: Scores) -> Iterator[Block]:
    rows, partial = [], []
    for method, counts in _class_counts(result, scores):
        rarest = counts.sum().nsmallest(_CLASSES_LISTED).index
        rows += [_summary(counts[label], method, str(label)) for label in rarest]
        if len(counts) < (splits := result.about.methods[method].splits):
            partial.append(
                f"{method}: {len(counts):,} of {splits:,} splits have predictions on record."
            )
    if rows:
        yield Heading("Test rows of each class in one split, rarest first")
        yield Table(["method", "class", "fewest", "median", "most", "splits with none"], rows, 2)
        yield from map(Remark, partial)


def tested_table(result: Result, scores: Scores) -> Iterator[Block]:
    if rows := [_summary(tested, method) for method, tested in _times_tested(result, scores)]:
        yield Heading("Times that a row was tested")
        yield Table(["method", "fewest", "median", "most", "rows never tested"], rows)


def _summary(counts: pd.Series, *names: str) -> list[Cell]:
    values = counts.min(), counts.median(), counts.max(), (counts == 0).sum()
    return [*names, *(Number(f"{value:,.1f}".removesuffix(".0")) for value in values)]


def _class_counts(result: Result, scores: Scores) -> Iterator[tuple[str, pd.DataFrame]]:
    """For each method, its test rows counted by split (the index) and class (the columns).

    Leave-one-out is left out, since each of its splits tests a single row.
    """
    data = result.about.data
    if not data.classes:
        return
    for model, method in _most_complete_models(scores):
        if not scores.tests_single_rows(method):
            table = own_rows(result.predictions, model, method)
            counts = table.groupby(["split", "actual"]).size().unstack(fill_value=0)
            if len(counts):
                yield method, counts.reindex(columns=data.classes, fill_value=0)


def _times_tested(result: Result, scores: Scores) -> Iterator[tuple[str, pd.Series]]:
    for model, method in _most_complete_models(scores):
        yield method, own_rows(result.rows, model, method)["tested"]


def _most_complete_models(scores: Scores) -> Iterator[tuple[str, str]]:
    """For each resampling method, the model that predicted the most splits, and that method.

    All models share the splits, so that model's predictions describe them best.
    """
    for method, summary in scores.about.methods.items():
        if summary.kind not in ("apparent", "test"):
            predicted = {
                m: scores.splits_run(m, method) - scores.headline[m, method, scores.metric].failed
                for m in scores.models
            }
            yield max(predicted, key=predicted.__getitem__), method
