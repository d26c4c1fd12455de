"""What a reader must know before the figures, and what can be said if there is nothing.

To add a kind of news, write a function that yields its alerts and list it in `_CHECKS`.
"""

from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from outsample.core.finding import LEAKS
from outsample.core.text import count, listed, p_value
from outsample.estimates.measurements import own_rows
from outsample.metrics.catalog import metric_named
from outsample.report.blocks import Alert, Level
from outsample.report.scores import Scores
from outsample.results.result import Result
from outsample.results.verdict import Outcome

_MOST_QUOTED = 2
_GATE_LEVELS: dict[Outcome, Level] = {"failed": "bad", "not checked": "caution", "passed": "good"}


def alerts(result: Result, scores: Scores) -> list[Alert]:
    """If none of them is bad, the last says so."""
    found = [alert for check in _CHECKS for alert in check(result, scores)]
    if not any(alert.level == "bad" for alert in found):
        found.append(_all_clear(result, scores))
    return found


def _gate(result: Result, scores: Scores) -> Iterator[Alert]:
    if gate := result.gate:
        yield Alert(_GATE_LEVELS[gate.outcome], f"Gate {gate.outcome}", gate.reason)


def _leaks(result: Result, scores: Scores) -> Iterator[Alert]:
    leaks = result.findings[result.findings["code"].isin(LEAKS)]
    if len(leaks):
        codes = [code for code in LEAKS if code in set(leaks["code"])]
        messages = [text for code in codes for text in leaks.loc[leaks["code"] == code, "message"]]
        text = " ".join([*messages[:_MOST_QUOTED], f"See {listed(codes)} under Findings."])
        yield Alert("bad", "Possible leak", f"These figures may be too good. {text}")


def _no_estimate(result: Result, scores: Scores) -> Iterator[Alert]:
    if scores.ranking:
        return
    if scores.method in scores.methods_of("apparent"):
        yield Alert("bad", "No rows were held out", "These figures say nothing about new data.")
    elif all(model.remembers for model in result.about.models.values()):
        yield Alert("bad", "No estimate", "No tested row is new to the frozen models.")
    else:
        yield Alert("bad", "No estimate", f"No model has an estimate under {scores.method}.")


def _baseline_unbeaten(result: Result, scores: Scores) -> Iterator[Alert]:
    if scores.baseline is None or scores.leader == scores.baseline or _beats_baseline(scores):
        return
    pair = _against_baseline(scores).get(str(scores.leader))
    where = f"in {scores.metric} under {scores.method}"
    if pair is None:
        text = f"{scores.leader}, the best of the others, does no better {where}."
        yield Alert("bad", "No model beats the baseline", text)
    elif pd.isna(pair.p_value):
        text = f"{scores.leader} leads {where}, but no test can say here whether that is chance."
        yield Alert("caution", "Not tested against the baseline", text)
    else:
        text = f"The lead of {scores.leader} {where} could be chance ({p_value(pair.p_value)})."
        yield Alert("bad", "No model is shown to beat the baseline", text)


def _worse_on_the_test_set(result: Result, scores: Scores) -> Iterator[Alert]:
    """Intervals that do not even overlap are far beyond chance."""
    merit, show = metric_named(scores.metric).merit, scores.formats[scores.metric]
    for test in scores.methods_of("test"):
        for model in (each for each in scores.models_under(test) if each == result.chosen):
            there, before = (
                scores.headline[model, m, scores.metric] for m in (test, scores.method)
            )
            apart = there.high < before.low or there.low > before.high
            if apart and merit(there.value) < merit(before.value):
                yield Alert(
                    "bad",
                    f"{model} does worse on the test set",
                    f"Its {scores.metric} is {show(there.value)} there, against "
                    f"{show(before.value)} under {scores.method}.",
                )


def _weak_subgroups(result: Result, scores: Scores) -> Iterator[Alert]:
    for message in result.findings.loc[result.findings["code"] == "weak_subgroup", "message"][:1]:
        yield Alert("caution", "A weak subgroup", message)


def _promotion(result: Result, scores: Scores) -> Iterator[Alert]:
    if result.promotion:
        title = "Promoted" if result.promoted else "Not promoted"
        yield Alert("good" if result.promoted else "caution", title, result.promotion)


def _failed_models(result: Result, scores: Scores) -> Iterator[Alert]:
    for model in scores.models:
        rows = [scores.headline[*pair, scores.metric] for pair in scores.pairs if pair[0] == model]
        worst = max(rows, key=lambda row: row.failed)
        if worst.failed:
            total = count(scores.splits_run(model, worst.method), "split")
            outcome = "it has no estimate" if pd.isna(worst.value) else "its figures are partial"
            text = f"It failed on {worst.failed:,} of {total} under {worst.method}, so {outcome}."
            commonest = own_rows(result.splits, model, worst.method)["error"].mode().head(1)
            yield Alert("bad", f"{model} failed", " ".join([text, *commonest]))
    if not any(row.failed for row in scores.rows):  # the extra fits of a method may still have
        for message in result.findings.loc[result.findings["code"] == "failed_splits", "message"]:
            yield Alert("bad", "A model failed", message)


_CHECKS: tuple[Callable[[Result, Scores], Iterator[Alert]], ...] = (
    _gate,
    _leaks,
    _no_estimate,
    _baseline_unbeaten,
    _worse_on_the_test_set,
    _failed_models,
    _weak_subgroups,
    _promotion,
)


def _all_clear(result: Result, scores: Scores) -> Alert:
    """It claims only what was checked."""
    facts, unchecked = ["no fit failed"], []
    if "data" in result.about.config:
        facts.append("no leak was found")
    else:
        unchecked.append("A table that is given as X and y is not checked for leaks.")
    if winner := _beats_baseline(scores):
        facts.append(f"{winner} beats the baseline")
    elif scores.baseline is None:
        unchecked.append("There is no baseline to compare with.")
    first = listed(facts)
    return Alert("good", "No bad news", " ".join([f"{first[0].upper()}{first[1:]}.", *unchecked]))


def _beats_baseline(scores: Scores) -> str | None:
    """The best-ranked model that a test shows to be better."""
    pairs = _against_baseline(scores)
    return next((model for model in pairs if pairs[model].verdict == "better"), None)


def _against_baseline(scores: Scores) -> dict[str, Any]:
    """The comparisons of the models that are ranked above the baseline and do not tie with it."""
    return {
        model: pair
        for (method, model, other), pair in scores.comparisons.items()
        if (method, other) == (scores.method, scores.baseline) and not scores.is_tie(pair)
    }
