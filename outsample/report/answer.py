"""The answer in words: which model leads, how good it is, and how sure that is."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from outsample.core.text import count, p_value, printable
from outsample.estimates.between_groups import BETWEEN_GROUPS
from outsample.estimates.measurements import own_rows
from outsample.metrics.catalog import metric_named
from outsample.report import analysis_words
from outsample.report.alerts import alerts
from outsample.report.blocks import Answer, Block, Remark
from outsample.report.everyday import everyday_answer
from outsample.report.meanings import meaning
from outsample.report.scores import Scores
from outsample.results.result import Result


def first_screen(result: Result, scores: Scores) -> list[Block]:
    """How every view of a result opens: bad news, the answer, and then any other news."""
    news = alerts(result, scores)
    blocks: list[Block] = [alert for alert in news if alert.level == "bad"]
    if scores.ranking:
        blocks.append(Answer(answer(result, scores)))
    blocks.append(Remark(meaning(scores.metric, result.about.data)))
    return [*blocks, *(alert for alert in news if alert.level != "bad")]


def short_answer(result: Result) -> str:
    """For a log or a message: a line each for bad news, the everyday answer and the figure."""
    scores = Scores(result)
    lines = [str(alert) for alert in alerts(result, scores) if alert.level == "bad"]
    if scores.ranking:
        lines += [everyday_answer(result, scores), _figure(scores), *_without_luck(result, scores)]
        lines += _frozen_models(result, scores)
    return "\n".join(map(printable, lines))


def answer(result: Result, scores: Scores) -> list[str]:
    """The sentences for a result that ranks at least one model."""
    details = [sentence for part in _DETAILS for sentence in part(result, scores)]
    return [everyday_answer(result, scores), _figure(scores), *details]


def _figure(scores: Scores) -> str:
    first, own = scores.ranking[0], _pairs_of_first(scores)
    if len(scores.ranking) == 1:
        subject = f"{first} has"
    elif own and first != scores.baseline and all(p.verdict == "better" for p in own.values()):
        subject = f"{first} is best, with"
    else:
        subject = f"{first} is ranked first, with"
    row = scores.headline[first, scores.method, scores.metric]
    return f"{subject} {_estimate(scores, row)} under {scores.method}."


def _pairs_of_first(scores: Scores) -> dict[str, Any]:
    first, *others = scores.ranking
    keys = {other: (scores.method, first, other) for other in others}
    return {
        other: pair
        for other, key in keys.items()
        if (pair := scores.comparisons.get(key)) and pd.notna(pair.difference)
    }


def _estimate(scores: Scores, row: Any) -> str:
    show = scores.formats[row.metric]
    if pd.isna(row.low):
        return f"{row.metric} {show(row.value)}"
    kind = "95% range for the next period" if row.interval == "next_period" else "95% interval"
    return f"{row.metric} {show(row.value)} ({kind} {show(row.low)} to {show(row.high)})"


def _without_luck(result: Result, scores: Scores) -> Iterator[str]:
    if row := scores.corrected.get(scores.metric):
        yield (
            f"Without the luck of being picked from {len(scores.ranking):,} models, expect "
            f"{_estimate(scores, row)}."
        )


def _other_methods(result: Result, scores: Scores) -> Iterator[str]:
    if len(scores.ranking) > 1:
        return
    model = scores.ranking[0]
    apart = [scores.method, *scores.methods_of("apparent"), *scores.methods_of("test")]
    rows = [
        scores.headline[model, m, scores.metric] for m in scores.about.methods if m not in apart
    ]
    values, show = [r.value for r in rows if pd.notna(r.value)], scores.formats[scores.metric]
    if len(values) > 1:
        ends = f"{show(min(values))} to {show(max(values))}"
        yield f"The other methods that hold rows out give {ends}."


def _against_rivals(result: Result, scores: Scores) -> Iterator[str]:
    own = _pairs_of_first(scores)
    unbeaten = [other for other, pair in own.items() if pair.verdict != "better"]
    rivals = [scores.reference, *scores.ranking[1:2], *unbeaten[:1], scores.baseline]
    yield from (_verdict(scores, own[rival]) for rival in dict.fromkeys(rivals) if rival in own)


def _on_the_test_set(result: Result, scores: Scores) -> Iterator[str]:
    rows = count(scores.about.data.test_rows, "row")
    for test in scores.methods_of("test"):
        told = {scores.ranking[0], result.chosen, scores.reference}  # the table has them all
        for model in filter(told.__contains__, scores.models_under(test)):
            who = model
            if model != scores.ranking[0]:
                who += ", the reference," if model == scores.reference else ", the gated model,"
            estimate = _estimate(scores, scores.headline[model, test, scores.metric])
            yield f"On the {rows} set aside, {who} has {estimate}."
        for pair in scores.comparisons.values():
            if (
                pair.method == test
                and {pair.model, pair.other} <= told
                and pd.notna(pair.difference)
            ):
                yield _verdict(scores, pair, pair.model)


def _between_groups(result: Result, scores: Scores) -> Iterator[str]:
    model = scores.ranking[0]
    for row in scores.under_rule(BETWEEN_GROUPS, model):
        if row.value > 0:
            yield (
                f"The {row.metric} of {model} is pooled over groups, whose errors cancel. Between "
                f"them it has a standard deviation of {scores.formats[row.metric](row.value)} "
                "beyond chance."
            )


def _frozen_models(result: Result, scores: Scores) -> Iterator[str]:
    for name, model in result.about.models.items():
        if model.is_refitted:
            continue
        tested = own_rows(result.rows, name, scores.method)["tested"] > 0
        start = f"{name} is not refitted"
        shared = ", and is compared with the others on those" if len(scores.models) > 1 else ""
        if model.remembers and not tested.any():
            yield f"{name} ({model.estimator}) has no figure: no tested row is new to it."
        elif model.remembers:
            rows = count(int(tested.sum()), "tested row")
            yield f"{start}. It is {model.estimator}, scored on the {rows} new to it{shared}."
        else:
            gaps = (
                f" It is scored on the rows that have a prediction{shared}."
                if model.partial
                else ""
            )
            yield (
                f"{start}, and the rows are assumed to be new to it. If it has seen any, its "
                f"figures are too good.{gaps}"
            )


# The sentences that follow the figure, in order. A new one is a function in this list.
_DETAILS: tuple[Callable[[Result, Scores], Iterator[str]], ...] = (
    _without_luck,
    _other_methods,
    _against_rivals,
    _on_the_test_set,
    _between_groups,
    _frozen_models,
    analysis_words.importance,
    analysis_words.coefficients,
    analysis_words.more_rows,
    analysis_words.chance,
    analysis_words.decision,
    analysis_words.calibration,
)


def _verdict(scores: Scores, pair: Any, on_test_set: str | None = None) -> str:
    """Of the first-ranked model against another, or of the pair on the test set."""
    subject, it = (f"There, {on_test_set}", on_test_set) if on_test_set else ("It", "it")
    other, gap = _named(scores, pair.other), _amount(scores, pair.difference)
    rows = [scores.headline[model, pair.method, pair.metric] for model in (pair.model, pair.other)]
    if scores.is_tie(pair):
        return f"{subject} ties with {other}."
    metric = metric_named(pair.metric)
    leads = metric.higher is None or metric.merit(pair.difference) > 0
    if any(row.failed or scores.about.models[row.model].partial for row in rows):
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
    start = "There, the data" if on_test_set else "The data"
    return (
        f"{start} cannot tell {it} from {other} (a {'lead' if leads else 'lag'} of {gap}, "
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
