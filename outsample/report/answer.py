"""The answer in words: which model leads, how good it is, and how sure that is."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from outsample.core.finding import LEAKS
from outsample.core.text import count, listed, p_value
from outsample.estimates.between_groups import BETWEEN_GROUPS
from outsample.estimates.selection import SELECTED
from outsample.metrics.catalog import metric_named
from outsample.report.scores import Scores

# The winner's luck is worth a sentence from this share of its interval's width.
LUCK_THAT_MATTERS = 0.05


def answer(scores: Scores, comparisons: pd.DataFrame, findings: pd.DataFrame) -> list[str]:
    if not scores.ranking:
        if scores.about.methods[scores.method].kind == "apparent":
            return ["No rows were held out, so these figures say nothing about new data."]
        return [f"No model has an estimate under {scores.method}."]
    first, *others = scores.ranking
    pairs = {
        (pair.method, pair.model, pair.other): pair
        for pair in comparisons[comparisons["metric"] == scores.metric].itertuples()
    }
    own = {m: pairs[key] for m in others if (key := (scores.method, first, m)) in pairs}
    unbeaten = [other for other, pair in own.items() if pair.verdict != "better"]
    if not others:
        subject = f"{first} has"
    elif unbeaten or not own:
        subject = f"{first} is ranked first, with"
    else:
        subject = f"{first} is best, with"
    row = scores.headline[first, scores.method, scores.metric]
    sentences = [f"{subject} {_estimate(scores, row)} under {scores.method}."]
    sentences += _without_luck(scores, row) if others else _other_methods(scores, first)
    rivals = dict.fromkeys([scores.reference, *others[:1], *unbeaten[:1], scores.baseline])
    sentences += [_verdict(scores, own[rival]) for rival in rivals if rival in own]
    for test in scores.methods_of("test"):
        sentences += _on_the_test_set(scores, test)
        sentences += [_verdict(scores, p, p.model) for k, p in pairs.items() if k[0] == test]
    sentences += _between_groups(scores, first)
    if leaks := [code for code in LEAKS if code in set(findings["code"])]:
        sentences.append(f"These figures may be too good: see {listed(leaks)} under Findings.")
    return sentences


def _estimate(scores: Scores, row: Any) -> str:
    show = scores.formats[row.metric]
    if pd.isna(row.low):
        return f"{row.metric} {show(row.value)}"
    kind = "95% range for the next period" if row.interval == "next_period" else "95% interval"
    return f"{row.metric} {show(row.value)} ({kind} {show(row.low)} to {show(row.high)})"


def _without_luck(scores: Scores, headline: Any) -> Iterator[str]:
    show = scores.formats[scores.metric]
    for row in scores.under_rule(SELECTED, headline.model):
        slight = abs(row.value - headline.value) < LUCK_THAT_MATTERS * (row.high - row.low)
        if row.metric == scores.metric and not slight and show(row.value) != show(headline.value):
            yield (
                f"Without the luck of being picked from {len(scores.ranking):,} models, expect "
                f"{_estimate(scores, row)}."
            )


def _other_methods(scores: Scores, model: str) -> Iterator[str]:
    apart = [scores.method, *scores.methods_of("apparent"), *scores.methods_of("test")]
    rows = [
        scores.headline[model, m, scores.metric] for m in scores.about.methods if m not in apart
    ]
    values, show = [r.value for r in rows if pd.notna(r.value)], scores.formats[scores.metric]
    if len(values) > 1:
        ends = f"{show(min(values))} to {show(max(values))}"
        yield f"The other methods that hold rows out give {ends}."


def _on_the_test_set(scores: Scores, test: str) -> Iterator[str]:
    rows = count(scores.about.data.test_rows, "row")
    for model in scores.models_under(test):
        who = model
        if model != scores.ranking[0]:
            who += ", the reference," if model == scores.reference else ", the gated model,"
        estimate = _estimate(scores, scores.headline[model, test, scores.metric])
        yield f"On the {rows} set aside, {who} has {estimate}."


def _between_groups(scores: Scores, model: str) -> Iterator[str]:
    for row in scores.under_rule(BETWEEN_GROUPS, model):
        if row.value > 0:
            yield (
                f"The {row.metric} of {model} is pooled over groups, whose errors cancel. Between "
                f"them it has a standard deviation of {scores.formats[row.metric](row.value)} "
                "beyond chance."
            )


def _verdict(scores: Scores, pair: Any, on_test_set: str | None = None) -> str:
    """Of the first-ranked model against another, or of the pair on the test set."""
    subject, it = (f"There, {on_test_set}", on_test_set) if on_test_set else ("It", "it")
    other, gap = _named(scores, pair.other), _amount(scores, pair.difference)
    rows = [scores.headline[model, pair.method, pair.metric] for model in (pair.model, pair.other)]
    if abs(pair.difference) <= 1e-9 * abs(rows[0].value):
        return f"{subject} ties with {other}."
    metric = metric_named(pair.metric)
    leads = metric.higher is None or metric.merit(pair.difference) > 0
    if any(row.failed for row in rows):
        gap += " on the rows that both predicted"
    won = ""
    if pair.periods > 1:
        won = f" It did better in {pair.won:.0f} of {pair.periods:.0f} periods."
    if pd.isna(pair.p_value):
        lead = f"{subject} {'leads' if leads else 'trails'} {other} by {gap}"
        return f"{lead}; no test can say here whether that is chance.{won}"
    if pair.verdict != "undecided":
        verb = "beats" if leads else "loses to"
        return f"{subject} {verb} {other} by {gap} ({p_value(pair.p_value)}).{won}"
    worst, best = (
        f"{_amount(scores, end)} {'better' if end > 0 else 'worse'}"
        for end in sorted(metric.merit(end) for end in (pair.low, pair.high))
    )
    return (
        f"The data cannot tell {it} from {other} (a {'lead' if leads else 'lag'} of {gap}, "
        f"{p_value(pair.p_value)}): it could be from {worst} to {best}.{won}"
    )


def _named(scores: Scores, model: str) -> str:
    if model == "baseline":
        return "the baseline"
    if model == scores.baseline and "baseline" not in model:
        return f"{model} (the baseline)"
    return f"the reference {model}" if model == scores.reference else model


def _amount(scores: Scores, difference: float) -> str:
    """With one more digit where it would otherwise be written as 0."""
    text = scores.formats[scores.metric](abs(difference))
    if text.strip("0."):
        return text
    return np.format_float_positional(abs(difference), 1, fractional=False, trim="-")
