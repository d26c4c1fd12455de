"""The sentences: what was read, what each method did, and how to read the tables."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from outsample.core.text import count, listed
from outsample.metrics.catalog import metric_named
from outsample.report.scores import Scores, is_auto
from outsample.results.metadata import DataSummary, RunMetadata
from outsample.splits.summary import MethodSummary

PAIRING = (
    "The models met the same splits, so their differences are paired. Verdicts, p-values and "
    "95% intervals allow for the number of models."
)


def has_test_file(about: RunMetadata) -> bool:
    return isinstance(about.config.get("data", {}).get("test"), str)


def what_was_run_on(about: RunMetadata) -> str:
    return what_was_read(about.data, has_test_file(about))


def what_was_read(data: DataSummary, test_file: bool = False) -> str:
    size = [count(data.rows, "row"), count(len(data.features), "feature")]
    if data.groups is not None:
        by = f" by {data.group}" if data.group else " kept together"
        size.append(count(data.groups, "group") + by)
    if test_file:
        size[0] = (
            f"{count(data.rows - data.test_rows, 'row')} (and {data.test_rows:,} in the test file)"
        )
    elif data.test_rows:
        size[0] += f" ({data.test_rows:,} set aside as the test set)"
    task = f"Regression on {data.target}"
    if data.classes:
        task = f"Classification of {data.target}: {len(data.classes):,} classes"
    if data.positive is not None:
        task += f', "{data.positive}" is positive'
    if data.weight:
        size.append(f"weighted by {data.weight}")
    text = f"{data.source}: {', '.join(size)}. {task}."
    if data.group_inferred:
        text += (
            f" {data.group} is an id that recurs, so its rows stay on one side of every drawn "
            "split (data.group: false undoes this)."
        )
    return text


def method_title(name: str, method: MethodSummary, repeats: Sequence[int] = ()) -> str:
    return f"{name}: {what_it_does(method, repeats)}"


def what_it_does(method: MethodSummary, repeats: Sequence[int], in_full: bool = False) -> str:
    """`repeats` are those that each model ran under `repeats: auto`; none before the run."""
    splits, times = method.splits, _how_many(method, repeats)
    match method.kind:
        case "kfold":
            folds = method.params["folds"]
            text = f"{folds:,}-fold cross-validation" if in_full else count(folds, "fold")
            if method.repeats > 1:
                text += f", repeated {times} times"
        case "holdout":
            text = "one random split"
        case "subsample":
            text = f"{times} random splits" if splits > 1 else "1 random split"
        case "loo":
            text = f"leave-one-out, {count(splits, 'split')}"
        case "bootstrap":
            text = f"{times} bootstrap rounds" if splits > 1 else "1 bootstrap round"
        case "rolling":
            text = f"{count(splits, 'split')} forward in time"
        case "apparent":
            text = "scored on its own training rows, so optimistic"
        case "test":
            text = "the rows set aside, scored once"
        case _:
            text = count(splits, "given split")
    if in_full and is_auto(method) and method.repeats > 1:
        text += " (for each model, until the luck of the split no longer mattered, up to a limit)"
    return text + (", stratified" if method.params.get("stratify") else "")


def _how_many(method: MethodSummary, repeats: Sequence[int]) -> str:
    if not repeats:
        return f"up to {method.repeats:,}" if is_auto(method) else f"{method.repeats:,}"
    fewest, most = min(repeats), max(repeats)
    return f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"


def direction(metric: str) -> str:
    declared = metric_named(metric)
    if declared.higher is None:
        return f"closer to {declared.ideal:g} is better"
    return f"{'higher' if declared.higher else 'lower'} is better"


def key(scores: Scores) -> list[str]:
    """How to read a table of estimates."""
    parts = []
    if any(row.interval == "next_period" for row in scores.rows):
        parts.append("Ranges hold the next test period's score, 95 times in 100.")
    elif any(pd.notna(row.low) for row in scores.rows):
        parts.append("Ranges are 95% confidence intervals.")
    if losses := [name for name, higher in scores.about.metrics.items() if higher is False]:
        parts.append(f"Lower is better for {listed(losses)}.")
    seasonal = [name for name, model in scores.about.models.items() if model.period]
    if seasonal and "skill" in scores.about.metrics:
        parts.append(f"skill is measured against {seasonal[0]}.")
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
