"""The tables that the leaderboard and the report share."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from outsample.core.text import count, listed, p_value
from outsample.report import words
from outsample.report.blocks import Block, Cell, Heading, Number, Remark, Table, Terms
from outsample.report.scores import Scores, interval_text
from outsample.results.result import own_rows

_MODELS_IN_ALL_PAIRS = 4
Rows = Mapping[tuple[str, str, str], Sequence[Cell]]  # by model, method and metric


def estimates(scores: Scores) -> Iterator[Block]:
    """One model has a row per method. Several have a table per method, best first."""
    about = scores.about

    def line(label: str, model: str, method: str) -> list[Cell]:
        return [label, *(scores.figure(scores.headline[model, method, m]) for m in about.metrics)]

    if len(about.models) == 1 < len(about.methods):
        (model,) = about.models
        yield Heading(f"{model}, by method")
        rows = [line(method, model, method) for method in about.methods]
        yield Table(["method", *about.metrics], rows)
        yield from (Remark(words.method_title(*each)) for each in about.methods.items())
    else:
        for method, summary in about.methods.items():
            yield Heading(words.method_title(method, summary))
            rows = [line(model, model, method) for model in scores.models_under(method)]
            yield Table(["model", *about.metrics], rows)
    yield from map(Remark, [*words.key(scores), *words.notes(scores)])


def differences(
    scores: Scores, comparisons: pd.DataFrame, metrics: Sequence[str]
) -> Iterator[Block]:
    """Every pair. Among many models, only the best one's pairs."""
    pairs = comparisons[comparisons["metric"].isin(metrics)]
    if len(scores.models) > _MODELS_IN_ALL_PAIRS:
        pairs = pairs[pairs["model"] == scores.models[0]]
    rows = []
    for pair in pairs.itertuples():
        show = scores.formats[pair.metric]
        difference = Number(show(pair.difference), interval_text(pair.low, pair.high, show))
        verdict = Number("no test")
        if pd.notna(pair.p_value):
            verdict = Number(pair.verdict, (p_value(pair.p_value),))
        rows.append([pair.metric, pair.method, pair.model, pair.other, difference, verdict])
    if rows:
        header = ["metric", "method", "model", "other", "difference", "verdict"]
        start = 0 if len(metrics) > 1 else 1 if len(scores.about.methods) > 1 else 2
        yield Heading(f"Model minus other, in {listed(metrics)}")
        yield Table(header[start:], [row[start:] for row in rows], keys=4 - start)


def bootstrap_rules(scores: Scores, metrics: Sequence[str]) -> Iterator[Block]:
    rules: dict[tuple[str, str, str], dict[str, Cell]] = {}
    for row in scores.rows:
        has_estimate = pd.notna(scores.headline[row.model, row.method, row.metric].value)
        if row.method in scores.methods_of("bootstrap") and row.metric in metrics and has_estimate:
            text = scores.formats[row.metric](row.value) + ("*" if row.headline else "")
            rules.setdefault((row.model, row.method, row.metric), {})[row.rule] = Number(text)
    rules = {key: cells for key, cells in rules.items() if len(cells) > 1}  # a scorer has one
    yield from _titled(
        scores,
        "Bootstrap rules{} (* is the headline)",
        list(next(iter(rules.values()), ())),
        {key: list(cells.values()) for key, cells in rules.items()},
    )


def spread_values(scores: Scores, table: pd.DataFrame) -> dict[tuple[str, str, str], list[float]]:
    """`table` is `Result.spread`.

    One split has no spread, and neither have test sets that are too small for the metric.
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
    """The choice that was made most often under the method that ranks."""
    items = []
    for model in (model for model in scores.models if scores.about.models[model].tune):
        own = own_rows(splits, model, scores.method)
        choices = Counter(own.loc[own["metric"] == scores.metric, "params"].dropna())
        texts = [
            ", ".join(f"{name}={value}" for name, value in json.loads(params).items())
            + f" in {times:,} of {count(choices.total(), 'split')}"
            for params, times in choices.most_common(2)
        ]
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
    """A table, best model first. What all its rows share goes into the title, at its braces."""
    if not rows:
        return
    orders = scores.models, list(scores.about.methods), list(scores.about.metrics)
    keys = sorted(rows, key=lambda key: [orders[i].index(key[i]) for i in (2, 1, 0)])
    varies = [i for i in (2, 1, 0) if len({key[i] for key in keys}) > 1] or [0]
    model, method, metric = keys[0]
    shared = {2: f" of {metric}", 0: f" for {model}", 1: f" under {method}"}
    obvious = {0: len(orders[0]) == 1, 1: len(orders[1]) == 1 or method in title.lower(), 2: False}
    named = [text for i, text in shared.items() if i not in varies and not obvious[i]]
    yield Heading(title.format("".join(named)))
    yield Table(
        [*(("model", "method", "metric")[i] for i in varies), *header],
        [[*(key[i] for i in varies), *rows[key]] for key in keys],
        keys=len(varies),
    )
