"""Findings that follow from the fits."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from outsample.core.finding import Finding
from outsample.data.names import quoted
from outsample.estimates.bootstrap import apparent_and_held_out
from outsample.estimates.ranking import ranking_method
from outsample.estimates.tables import Entry
from outsample.fitting.plan import Plan
from outsample.metrics.catalog import METRICS
from outsample.models.model import Model

# Of the errors. A normal distribution has 3, Laplace's 6, Student's t on 5 degrees of freedom 9.
HEAVY_KURTOSIS = 8
MOST_WARNINGS = 3


def fitted_findings(
    plan: Plan, entries: Sequence[Entry], ranking: Sequence[str], comparisons: pd.DataFrame
) -> Iterator[Finding]:
    yield from _skipped_rounds(entries)
    for label, model in plan.models.items():
        own = [entry for entry in entries if entry.tally.name == label]
        yield from _failures(label, own)
        yield from _warnings(label, own)
        yield from _separable(model, own)
        sound = [entry for entry in own if not entry.failed]
        if model.kind != "baseline" and sound:
            yield from _constant(label, sound[0])
            yield from _memorises(label, sound)
        if (
            ranking
            and label == ranking[0]
            and any(m.name in ("rmse", "mse", "r2") for m in plan.metrics)
        ):
            yield from _heavy_tails(label, sound[0])
    yield from _against_baseline(plan, comparisons)


def _skipped_rounds(entries: Sequence[Entry]) -> Iterator[Finding]:
    for label, tally in {entry.method.name: entry.tally for entry in entries}.items():
        if skipped := np.count_nonzero(tally.test_rows == 0):
            yield Finding(
                "skipped_rounds",
                f"Under {label}, {skipped} of {len(tally.test_rows)} rounds left no row out, and "
                "are skipped by the rules that need such rows.",
            )


def _failures(label: str, entries: Sequence[Entry]) -> Iterator[Finding]:
    for entry in entries:
        if entry.tally.extra and entry.tally.extra.errors and not entry.failed:
            yield Finding(
                "failed_splits",
                f"{label} failed on {len(entry.tally.extra.errors)} of the extra fits that "
                f"{entry.method.name} needs. {next(iter(entry.tally.extra.errors.values()))}",
            )
        if errors := entry.tally.errors:
            outcome = "so it has no estimate" if entry.failed else "which are left out"
            yield Finding(
                "failed_splits",
                f"{label} failed on {len(errors)} of {len(entry.method.splits)} splits under "
                f"{entry.method.name}, {outcome}. {Counter(errors.values()).most_common(1)[0][0]}",
            )


def _warnings(label: str, entries: Sequence[Entry]) -> Iterator[Finding]:
    """Warnings that differ only in their numbers are one warning."""
    counts: Counter[str] = Counter()
    example: dict[str, str] = {}
    for entry in entries:
        for message, count in entry.tally.warnings.items():
            pattern = re.sub(r"[-+]?\d[\d.e+-]*", "0", message)[:120]
            counts[example.setdefault(pattern, message)] += count
    for message, count in counts.most_common(MOST_WARNINGS):
        yield Finding("fit_warning", f"{label} warned in {count} fit{'s' * (count > 1)}. {message}")


def _separable(model: Model, entries: Sequence[Entry]) -> Iterator[Finding]:
    separated = np.concatenate([entry.tally.separated for entry in entries])
    if not separated.any():
        return
    start = (
        f"{model.name} separates the classes perfectly in {separated.sum()} of "
        f"{len(separated)} training sets."
    )
    if model.unpenalised:
        yield Finding(
            "separable",
            f"{start} Without a penalty its probabilities there are 0 or 1, and depend on the "
            "solver. A finite C avoids this.",
        )
    elif separated.mean() > 0.5:
        yield Finding(
            "separable",
            f"{start} The task is easy, there are many columns for the rows, or a column gives "
            "the target away.",
        )


def _constant(label: str, entry: Entry) -> Iterator[Finding]:
    kept, classes = entry.tally.predictions, entry.dataset.classes
    changes = kept.value[1:] != kept.value[:-1]
    same_split = kept.split[1:] == kept.split[:-1]
    if classes and len(kept) > 1 and not changes.any():
        yield Finding(
            "constant_predictions",
            f"{label} predicts {quoted([classes[kept.value[0]]])} for every row. Try another "
            "threshold, class weights or better features.",
        )
    elif not classes and same_split.any() and not changes[same_split].any():
        yield Finding(
            "constant_predictions",
            f"{label} predicts one number for all rows of a split. Try less regularisation or "
            "better features.",
        )


def _memorises(label: str, entries: Sequence[Entry]) -> Iterator[Finding]:
    for entry in entries:
        if entry.method.splits.design == "bootstrap":
            classes = entry.dataset.classes
            pair = apparent_and_held_out(METRICS["accuracy" if classes else "mse"], entry.tally)
            err, e1 = (1 - each if classes else each for each in pair)
            if err < e1 / 2:
                yield Finding(
                    "memorises",
                    f"{label} has under half the loss on its training rows that it has on new ones "
                    f"({err:.3g} against {e1:.3g}), so the simple, b632, b632plus and optimism "
                    "rules flatter it. Trust loo_boot or oob.",
                )
                return


def _heavy_tails(label: str, entry: Entry) -> Iterator[Finding]:
    squares = entry.tally.row_means("mse")[entry.tally.tested > 0]
    if squares.any() and np.mean((squares / squares.mean()) ** 2) > HEAVY_KURTOSIS:
        worst = np.sort(squares)[::-1][: max(1, len(squares) // 100)]
        yield Finding(
            "heavy_tails",
            f"The worst {len(worst)} of {len(squares)} rows make up "
            f"{worst.sum() / squares.sum():.0%} of the squared error of {label}. With such errors, "
            "intervals for rmse, mse and r2 can be too narrow; mae is steadier.",
            entry.dataset.target,
        )


def _against_baseline(plan: Plan, comparisons: pd.DataFrame) -> Iterator[Finding]:
    baseline = next((label for label, m in plan.models.items() if m.kind == "baseline"), None)
    if baseline is None or comparisons.empty:
        return
    method, metric = ranking_method(plan.about), plan.metrics[0].name
    for pair in comparisons.itertuples():
        if (pair.method, pair.metric) != (method, metric):
            continue
        if pair.model == baseline:
            cause = f"{pair.other} scores no better than the baseline"
        elif pair.other == baseline and pair.verdict == "undecided" and pair.p_value >= 0:
            cause = f"The data cannot tell {pair.model} from the baseline"
        else:
            continue
        yield Finding("no_better_than_baseline", f"{cause} on {metric} under {method}.")
