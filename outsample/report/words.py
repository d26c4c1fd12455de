"""The sentences: what was read, what each method did, and the answer."""

from typing import Any

import numpy as np
import pandas as pd

from outsample.core.finding import Code
from outsample.core.text import count, listed, p_value
from outsample.metrics.catalog import metric_named
from outsample.report.scores import Scores
from outsample.results.metadata import DataSummary
from outsample.splits.summary import MethodSummary

PAIRING = (
    "The models met the same splits, so their differences are paired. Verdicts and p-values allow "
    "for the number of pairs (Holm); the 95% intervals do not."
)
LEAKS: tuple[Code, ...] = (
    "target_leak",
    "duplicate_rows",
    "repeated_id",
    "dates_without_time",
    "frozen_part",
    "loo_class_counts",
)


def what_was_read(data: DataSummary) -> str:
    size = [count(data.rows, "row"), count(len(data.features), "feature")]
    if data.groups is not None:
        by = f" by {data.group}" if data.group else " kept together"
        size.append(count(data.groups, "group") + by)
    if data.test_rows:
        size[0] += f" ({data.test_rows:,} set aside as the test set)"
    task = f"Regression on {data.target}"
    if data.classes:
        task = f"Classification of {data.target}: {len(data.classes):,} classes"
    if data.positive is not None:
        task += f', "{data.positive}" is positive'
    text = f"{data.source}: {', '.join(size)}. {task}."
    if data.group_inferred:
        text += (
            f" {data.group} is an id that recurs, so its rows stay on one side of every drawn "
            "split (data.group: false undoes this)."
        )
    return text


def method_title(name: str, method: MethodSummary) -> str:
    return f"{name}: {what_it_does(method)}"


def what_it_does(method: MethodSummary) -> str:
    splits = method.splits
    match method.kind:
        case "kfold":
            text = count(method.params["folds"], "fold")
            if method.repeats > 1:
                text += f", repeated {method.repeats:,} times"
        case "holdout":
            text = "one random split"
        case "subsample":
            text = count(splits, "random split")
        case "loo":
            text = f"leave-one-out, {count(splits, 'split')}"
        case "bootstrap":
            text = count(splits, "bootstrap round")
        case "rolling":
            text = f"{count(splits, 'split')} forward in time"
        case "apparent":
            text = "scored on its own training rows, so optimistic"
        case "test":
            text = "the rows set aside, scored once by the chosen model"
        case _:
            text = count(splits, "given split")
    return text + (", stratified" if method.params.get("stratify") else "")


def direction(metric: str) -> str:
    declared = metric_named(metric)
    if declared.higher is None:
        return f"closer to {declared.ideal:g} is better"
    return f"{'higher' if declared.higher else 'lower'} is better"


def answer(scores: Scores, comparisons: pd.DataFrame, findings: pd.DataFrame) -> list[str]:
    """Which model is best, how good it is, and whether the data can tell it from the others."""
    if not scores.ranking:
        if scores.about.methods[scores.method].kind == "apparent":
            return ["No rows were held out, so these figures say nothing about new data."]
        return [f"No model has an estimate under {scores.method}."]
    best, *others = scores.ranking
    subject = f"{best} is best, with" if others else f"{best} has"
    sentences = [f"{subject} {_estimate(scores, best, scores.method)} under {scores.method}."]
    if not others:
        sentences += _other_methods(scores, best)
    rivals = dict.fromkeys(m for m in (*others[:1], scores.baseline) if m in others)
    ranked_by = (comparisons["method"] == scores.method) & (comparisons["metric"] == scores.metric)
    pairs = {(pair.model, pair.other): pair for pair in comparisons[ranked_by].itertuples()}
    sentences += [_verdict(scores, pairs[best, m]) for m in rivals if (best, m) in pairs]
    tested = [(m, test) for test in scores.methods_of("test") for m in scores.models_under(test)]
    for model, test in tested:
        rows = count(scores.about.data.test_rows, "row")
        who = model if model == best else f"{model}, the gated model,"
        sentences.append(f"On the {rows} set aside, {who} has {_estimate(scores, model, test)}.")
    contenders = [m for m in scores.ranking if m != scores.baseline]
    if len(contenders) > 1 and best != scores.baseline and best not in dict(tested):
        sentences.append(
            "It was chosen on these same splits, so its figure is a little optimistic."
        )
    if leaks := [code for code in LEAKS if code in set(findings["code"])]:
        sentences.append(f"These figures may be too good: see {listed(leaks)} under Findings.")
    return sentences


def _estimate(scores: Scores, model: str, method: str) -> str:
    row, show = scores.headline[model, method, scores.metric], scores.formats[scores.metric]
    interval = f" (95% interval {show(row.low)} to {show(row.high)})" if pd.notna(row.low) else ""
    return f"{row.metric} {show(row.value)}{interval}"


def _other_methods(scores: Scores, model: str) -> list[str]:
    apart = [scores.method, *scores.methods_of("apparent"), *scores.methods_of("test")]
    rows = [
        scores.headline[model, m, scores.metric] for m in scores.about.methods if m not in apart
    ]
    values, show = [r.value for r in rows if pd.notna(r.value)], scores.formats[scores.metric]
    if len(values) < 2:
        return []
    return [
        f"The other methods that hold rows out give {show(min(values))} to {show(max(values))}."
    ]


def _verdict(scores: Scores, pair: Any) -> str:
    other = pair.other
    if other == "baseline":
        other = "the baseline"
    elif other == scores.baseline and "baseline" not in other:
        other += " (the baseline)"
    gap = scores.formats[pair.metric](abs(pair.difference))
    if not gap.strip("0."):
        gap = np.format_float_positional(abs(pair.difference), 1, fractional=False, trim="-")
    if abs(pair.difference) <= 1e-9 * abs(
        scores.headline[pair.model, pair.method, pair.metric].value
    ):
        return f"It ties with {other}."
    if any(scores.headline[m, pair.method, pair.metric].failed for m in (pair.model, pair.other)):
        gap += " on the rows that both predicted"
    if pd.isna(pair.p_value):
        return f"It leads {other} by {gap}; no test can say here whether that is chance."
    if pair.verdict == "better":
        return f"It beats {other} by {gap} ({p_value(pair.p_value)})."
    return f"The data cannot tell it from {other} (a lead of {gap}, {p_value(pair.p_value)})."


def key(scores: Scores) -> list[str]:
    """How to read a table of estimates."""
    parts = []
    if any(pd.notna(row.low) for row in scores.rows):
        parts.append("Ranges are 95% confidence intervals.")
    if losses := [name for name, higher in scores.about.metrics.items() if higher is False]:
        parts.append(f"Lower is better for {listed(losses)}.")
    return [" ".join(parts)] if parts else []


def notes(scores: Scores) -> list[str]:
    """Why a figure or its interval is missing. Each reason is given once."""
    by_note: dict[str, list[Any]] = {}
    for row in scores.headline.values():
        plain_from_title = row.method in scores.methods_of("apparent") and pd.notna(row.value)
        if pd.notna(row.note) and not plain_from_title:
            by_note.setdefault(row.note, []).append(row)
    return [_where(scores, rows) + note for note, rows in by_note.items()]


def _where(scores: Scores, rows: list[Any]) -> str:
    """Names only the metrics, models and methods that set these rows apart from the rest."""
    text, peers = "", list(scores.headline.values())
    for column, word in (("method", "under"), ("model", "for"), ("metric", "in")):
        names = list(dict.fromkeys(getattr(row, column) for row in rows))
        if any(getattr(row, column) not in names for row in peers):
            text = f" {word} {listed(names)}{text}"
        peers = [row for row in peers if getattr(row, column) in names]
    return f"{text[1].upper()}{text[2:]}: " if text else ""
