"""The tables that the leaderboard and the report share."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from outsample.core.text import count, listed, p_value
from outsample.estimates.measurements import own_rows
from outsample.fitting.metric_choice import threshold_metric
from outsample.metrics.catalog import metric_named
from outsample.report import words
from outsample.report.blocks import Block, Cell, Heading, Number, Remark, Table, Terms
from outsample.report.meanings import meaning
from outsample.report.pooling import pooling_notes
from outsample.report.scores import Scores, interval_text
from outsample.splits.methods import BOOTSTRAP_RULES

_MODELS_IN_ALL_PAIRS = 4
Rows = Mapping[tuple[str, str, str], Sequence[Cell]]  # by model, method and metric


def estimates(scores: Scores) -> Iterator[Block]:
    """One model has a row per method. Several have a table per method, best first."""
    about = scores.about

    def line(name: str, model: str, method: str) -> list[Cell]:
        return [name, *(scores.figure(scores.headline[model, method, m]) for m in about.metrics)]

    def title(method: str) -> str:
        return words.method_title(method, about.methods[method], scores.repeats_run(method))

    if len(about.models) == 1 and len(about.methods) > 1:
        (model,) = about.models
        yield Heading(f"{model}, by method")
        rows = [line(method, model, method) for method in about.methods]
        yield Table(["method", *about.metrics], rows)
        yield from (Remark(title(method)) for method in about.methods)
    else:
        for method in about.methods:
            yield Heading(title(method))
            rows = [line(model, model, method) for model in scores.models_under(method)]
            yield Table(["model", *about.metrics], rows)
    # The metric that ranks is explained beside the answer, where it first appears.
    meanings = [meaning(name, about.data) for name in about.metrics if name != scores.metric]
    yield from map(
        Remark, [*words.key(scores), *meanings, *words.notes(scores), *pooling_notes(scores)]
    )


def differences(
    scores: Scores, comparisons: pd.DataFrame, metrics: Sequence[str]
) -> Iterator[Block]:
    """A row for every pair of models, or if there are many, only for the reference's pairs."""
    pairs = comparisons[comparisons["metric"].isin(metrics)]
    if len(scores.models) > _MODELS_IN_ALL_PAIRS:
        pairs = pairs_of(scores.reference or scores.models[0], pairs)
    rows = []
    for pair in pairs.itertuples():
        show = scores.formats[pair.metric]
        difference = Number(show(pair.difference), interval_text(pair.low, pair.high, show))
        verdict = Number("no test")
        if pd.notna(pair.p_value):
            remarks = [p_value(pair.p_value)]
            if pair.periods > 1:
                remarks.append(f"won {pair.won:.0f} of {pair.periods:.0f}")
            verdict = Number(pair.verdict, tuple(remarks))
        rows.append([pair.metric, pair.method, pair.model, pair.other, difference, verdict])
    if rows:
        header = ["metric", "method", "model", "other", "difference", "verdict"]
        # Leading columns that would hold a single value are left out.
        if len(metrics) > 1:
            start = header.index("metric")
        elif len(scores.about.methods) > 1:
            start = header.index("method")
        else:
            start = header.index("model")
        yield Heading(f"Model minus other, in {listed(metrics)}")
        yield Table(header[start:], [row[start:] for row in rows], keys=4 - start)


def against_reference(scores: Scores, comparisons: pd.DataFrame) -> Iterator[Block]:
    if scores.reference is not None and len(scores.models) > 2:
        pairs = pairs_of(scores.reference, comparisons[comparisons["method"] == scores.method])
        yield from differences(scores, pairs, [scores.metric])


def pairs_of(model: str, comparisons: pd.DataFrame) -> pd.DataFrame:
    return comparisons[(comparisons["model"] == model) | (comparisons["other"] == model)]


def bootstrap_rules(scores: Scores, metrics: Sequence[str]) -> Iterator[Block]:
    rules: dict[tuple[str, str, str], dict[str, Cell]] = {}
    for row in (row for row in scores.rows if row.rule in BOOTSTRAP_RULES):
        has_estimate = pd.notna(scores.headline[row.model, row.method, row.metric].value)
        if row.metric in metrics and has_estimate:
            text = scores.formats[row.metric](row.value) + ("*" if row.headline else "")
            rules.setdefault((row.model, row.method, row.metric), {})[row.rule] = Number(text)
    yield from _titled(
        scores,
        "Bootstrap rules{} (* is the headline)",
        list(next(iter(rules.values()), ())),
        {key: list(cells.values()) for key, cells in rules.items()},
    )


def spread_values(scores: Scores, table: pd.DataFrame) -> dict[tuple[str, str, str], list[float]]:
    """The values of `table`, which is `Result.spread`, by model, method and metric.

    A method is left out if it has one split, or if its test sets are too small to be scored singly.
    """
    by_split = {(r.model, r.method, r.metric) for r in scores.rows if r.rule in ("mean", "oob")}
    return {
        (model, method, metric): values
        for model, method, metric, *values in table.itertuples(index=False)
        if scores.about.methods[method].splits > 1 and (model, method, metric) in by_split
    }


def spread(scores: Scores, table: pd.DataFrame) -> Iterator[Block]:
    rows = {
        key: [Number(scores.formats[key[2]](value)) for value in values]
        for key, values in spread_values(scores, table).items()
    }
    yield from _titled(scores, "Per-split spread{}", list(table.columns[3:]), rows)


def train_scores(scores: Scores, splits: pd.DataFrame, metrics: Sequence[str]) -> Iterator[Block]:
    if not scores.about.config.get("train_scores"):
        return
    by_name = splits.groupby(["model", "method", "metric"], observed=True)
    means = by_name[["train_value", "value"]].mean().dropna(subset="train_value")
    rows = {
        key: [Number(scores.formats[key[2]](value)) for value in (train, test, train - test)]
        for key, train, test in means.itertuples()
        if key[2] in metrics and key[1] not in scores.methods_of("apparent")
    }
    title = "Mean training and held-out scores{}"
    yield from _titled(scores, title, ["train", "held out", "gap"], rows)


def tuning(scores: Scores, splits: pd.DataFrame) -> Iterator[Block]:
    """The parameters that tuning chose most often, under the method that ranks the models."""
    items = []
    for model in scores.models:
        summary = scores.about.models[model]
        if not ((tunes_threshold := summary.threshold == "tune") or summary.tune):
            continue
        own = own_rows(splits, model, scores.method)
        chosen = list(map(json.loads, own.loc[own["metric"] == scores.metric, "params"].dropna()))
        choices = Counter(
            ", ".join(f"{name}={value}" for name, value in each.items() if name in summary.tune)
            for each in chosen
        )
        texts = [
            f"{params} in {times:,} of {count(choices.total(), 'split')}"
            for params, times in choices.most_common(2)
            if params
        ]
        if cuts := [each["threshold"] for each in chosen if tunes_threshold]:
            metric = threshold_metric([metric_named(name) for name in scores.about.metrics])
            assert metric
            ends = f"{min(cuts):#.2g} to {max(cuts):#.2g}"
            texts.append(f"threshold {np.median(cuts):#.2g} ({ends}), for {metric.name}")
        if texts:
            items.append((model, "; ".join(texts)))
    if items:
        yield Heading(f"Most often chosen by tuning, under {scores.method}")
        yield Terms(items)


def findings(table: pd.DataFrame) -> Iterator[Block]:
    if len(table):
        yield Heading("Findings")
        yield Terms(list(zip(table["code"], table["message"], strict=True)))


def _titled(scores: Scores, title: str, header: Sequence[str], rows: Rows) -> Iterator[Block]:
    """A table with the best model first, under a title.

    A metric, method or model that all rows share gets no column. It replaces the `{}` in `title`.
    """
    if not rows:
        return
    metrics, methods = list(scores.about.metrics), list(scores.about.methods)

    def order(key: tuple[str, str, str]) -> tuple[int, int, int]:
        model, method, metric = key
        return metrics.index(metric), methods.index(method), scores.models.index(model)

    keys = sorted(rows, key=order)
    names = [{"metric": metric, "method": method, "model": model} for model, method, metric in keys]
    first = names[0]
    columns = [column for column in first if any(row[column] != first[column] for row in names)]
    if not columns:
        columns = ["model"]
    shared = ""
    if "metric" not in columns:
        shared += f" of {first['metric']}"
    if "model" not in columns and len(scores.models) > 1:
        shared += f" for {first['model']}"
    if "method" not in columns and len(methods) > 1 and first["method"] not in title.lower():
        shared += f" under {first['method']}"
    yield Heading(title.format(shared))
    yield Table(
        [*columns, *header],
        [
            [*(row[column] for column in columns), *rows[key]]
            for row, key in zip(names, keys, strict=True)
        ],
        keys=len(columns),
    )
