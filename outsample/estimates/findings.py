"""Findings that follow from the fits."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy.special import xlogy

from outsample.core.finding import Finding
from outsample.core.text import count
from outsample.data.names import quoted
from outsample.estimates.bootstrap import apparent_and_held_out
from outsample.estimates.measurements import FEWEST_NEW_ROWS
from outsample.fitting.accumulator import Accumulator
from outsample.fitting.metric_choice import threshold_metric
from outsample.fitting.plan import Plan
from outsample.metrics.catalog import METRICS
from outsample.models.model import Model

# Of the errors. A normal distribution has 3, Laplace's 6, Student's t on 5 degrees of freedom 9.
HEAVY_KURTOSIS = 8
MOST_WARNINGS = 3
# Times the baseline's log loss. A model that has learnt nothing is a hair above it.
POOR_PROBABILITIES = 1.005
ONE_SIDED = ("recall", "specificity", "precision", "npv")  # each counts one kind of mistake


def fitted_findings(
    plan: Plan, results: Sequence[Accumulator], ranking: Sequence[str], comparisons: pd.DataFrame
) -> Iterator[Finding]:
    yield from _skipped_rounds(results)
    yield from _one_sided_threshold(plan)
    for name, model in plan.models.items():
        own = [held_out for held_out in results if held_out.model.name == name]
        yield from _failures(name, own)
        yield from _warnings(name, own)
        yield from _separable(model, own)
        sound = [held_out for held_out in own if not held_out.failed and held_out.tested.any()]
        yield from _new_rows(model, own)
        if model.kind != "baseline" and sound:
            yield from _constant(name, sound[0])
            if not model.given:
                yield from _memorises(name, sound)
            yield from _poor_probabilities(sound, results)
        if (
            ranking
            and name == ranking[0]
            and any(m.name in ("rmse", "mse", "r2") for m in plan.metrics)
        ):
            yield from _heavy_tails(name, sound[0])
    yield from _against_baseline(plan, ranking, comparisons)


def _new_rows(model: Model, results: Sequence[Accumulator]) -> Iterator[Finding]:
    """A frozen model that few of the tested rows are left for."""
    if model.given and (lost := model.given.unrecognised):
        yield Finding(
            "unrecognised_rows",
            f"{lost:,} of the rows that {model.name} was trained on are not found in this table. "
            "If they are there with changed values, they count as new, and its figures are too "
            "good.",
        )
    if model.given is None or model.given.scored.all():
        return
    for held_out in results:
        if (rows := int(np.count_nonzero(held_out.tested))) < FEWEST_NEW_ROWS:
            why = "new to" if model.given.remembers else "predicted by"
            yield Finding(
                "few_new_rows",
                f"Under {held_out.method.name}, {f'only {rows}' if rows else 'none'} of the tested "
                f"rows {'is' if rows < 2 else 'are'} {why} {model.name}. It takes "
                f"{FEWEST_NEW_ROWS} to compare it with another model, so that is undecided.",
            )


def _skipped_rounds(results: Sequence[Accumulator]) -> Iterator[Finding]:
    for name, held_out in {each.method.name: each for each in results}.items():
        if skipped := np.count_nonzero(held_out.test_rows == 0):
            yield Finding(
                "skipped_rounds",
                f"Under {name}, {skipped} of {len(held_out.test_rows)} rounds left no row out, and "
                "are skipped by the rules that need such rows.",
            )


def _failures(name: str, results: Sequence[Accumulator]) -> Iterator[Finding]:
    for held_out in results:
        if held_out.extra and held_out.extra.errors and not held_out.failed:
            yield Finding(
                "failed_splits",
                f"{name} failed on {len(held_out.extra.errors)} of the extra fits that "
                f"{held_out.method.name} needs. {next(iter(held_out.extra.errors.values()))}",
            )
        if errors := held_out.errors:
            commonest = Counter(errors.values()).most_common(1)[0][0]
            outcome = (
                "so it has no estimate"
                if held_out.failed
                else "which are left out, also when other models are set against it"
            )
            yield Finding(
                "failed_splits",
                f"{name} failed on {len(errors)} of {len(held_out.splits)} splits under "
                f"{held_out.method.name}, {outcome}. {commonest}",
            )


def _warnings(name: str, results: Sequence[Accumulator]) -> Iterator[Finding]:
    """Warnings that differ only in their numbers are one warning."""
    counts: Counter[str] = Counter()
    example: dict[str, str] = {}
    for held_out in results:
        for message, fits in held_out.warnings.items():
            pattern = re.sub(r"[-+]?\d[\d.e+-]*", "0", message)[:120]
            counts[example.setdefault(pattern, message)] += fits
    for message, fits in counts.most_common(MOST_WARNINGS):
        yield Finding("fit_warning", f"{name} warned in {count(fits, 'fit')}. {message}")


def _separable(model: Model, results: Sequence[Accumulator]) -> Iterator[Finding]:
    separated = np.concatenate([held_out.separated for held_out in results])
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


def _constant(name: str, held_out: Accumulator) -> Iterator[Finding]:
    kept, classes = held_out.predictions, held_out.dataset.classes
    changes = kept.value[1:] != kept.value[:-1]
    same_split = kept.split[1:] == kept.split[:-1]
    if classes and len(kept) > 1 and not changes.any():
        yield Finding(
            "constant_predictions",
            f"{name} predicts {quoted([classes[kept.value[0]]])} for every row. Try another "
            "threshold, class weights or better features.",
        )
    elif not classes and same_split.any() and not changes[same_split].any():
        yield Finding(
            "constant_predictions",
            f"{name} predicts one number for all rows of a split. Try less regularisation or "
            "better features.",
        )


def _memorises(name: str, results: Sequence[Accumulator]) -> Iterator[Finding]:
    for held_out in results:
        if held_out.splits.traits.with_replacement:
            classes = held_out.dataset.classes
            pair = apparent_and_held_out(METRICS["accuracy" if classes else "mse"], held_out)
            err, e1 = (1 - each if classes else each for each in pair)
            if err < e1 / 2:
                yield Finding(
                    "memorises",
                    f"{name} has under half the loss on its training rows that it has on new ones "
                    f"({err:.3g} against {e1:.3g}), so the simple, b632, b632plus and optimism "
                    "rules flatter it. Trust loo_boot or oob.",
                )
                return


def _poor_probabilities(
    own: Sequence[Accumulator], results: Sequence[Accumulator]
) -> Iterator[Finding]:
    """A model can rank the rows well, and so lead, while its probabilities mislead."""
    held_out = next((each for each in own if each.splits.traits.holds_out), None)
    if held_out is None or not len(held_out.predictions) or held_out.predictions.proba is None:
        return
    baselines = [
        each
        for each in results
        if each.model.kind == "baseline" and each.method is held_out.method and not each.failed
    ]
    if baselines:
        limit = _log_loss(baselines[0])
    else:  # what it would score: the classes' entropy, and the cost of estimating their shares
        dataset = held_out.dataset
        weights = np.ones(len(dataset)) if dataset.weights is None else dataset.weights
        shares, tested = (
            np.bincount(dataset.y, each) / each.sum()
            for each in (weights, weights * held_out.tested)
        )
        limit = (len(shares) - 1) / len(dataset) - float(xlogy(tested, shares).sum())
    if (loss := _log_loss(held_out)) > POOR_PROBABILITIES * limit:
        yield Finding(
            "poor_probabilities",
            f"The probabilities of {held_out.model.name} are worse than the baseline's: log_loss "
            f"{loss:.3g} against {limit:.3g} under {held_out.method.name}. Do not read them as "
            "risks. Calibrate or regularise the model, or remove its class weights.",
        )


def _log_loss(held_out: Accumulator) -> float:
    if "log_loss" in held_out.row_sums:
        return held_out.mean_over_rows("log_loss")
    return float(METRICS["log_loss"].compute(held_out.truth.segments(held_out.predictions))[0])


def _heavy_tails(name: str, held_out: Accumulator) -> Iterator[Finding]:
    squares = held_out.row_means("mse")[held_out.tested > 0]
    if squares.any() and np.mean((squares / squares.mean()) ** 2) > HEAVY_KURTOSIS:
        worst = np.sort(squares)[::-1][: max(1, len(squares) // 100)]
        yield Finding(
            "heavy_tails",
            f"The worst {len(worst)} of {len(squares)} rows make up "
            f"{worst.sum() / squares.sum():.0%} of the squared error of {name}. With such errors, "
            "intervals for rmse, mse and r2 can be too narrow; mae is steadier.",
            held_out.dataset.target,
        )


def _one_sided_threshold(plan: Plan) -> Iterator[Finding]:
    metric = threshold_metric(plan.metrics)
    for name, model in plan.models.items():
        if model.tunes_threshold and metric and metric.name in ONE_SIDED:
            yield Finding(
                "one_sided_threshold",
                f"The threshold of {name} is tuned for {metric.name}, which is best when nearly "
                "all rows get the same class. Put cost, f1 or balanced_accuracy before it.",
            )


def _against_baseline(
    plan: Plan, ranking: Sequence[str], comparisons: pd.DataFrame
) -> Iterator[Finding]:
    """Of several baselines, the best is the one to beat."""
    baselines = [name for name in ranking if plan.models[name].kind == "baseline"]
    if not baselines or comparisons.empty:
        return
    baseline = baselines[0]
    method, metric = comparisons["method"].iloc[0], plan.metrics[0].name  # the method that ranks
    for pair in comparisons.itertuples():
        if (pair.method, pair.metric) != (method, metric):
            continue
        if np.isnan(pair.difference) or pair.other in baselines[1:]:
            continue
        if pair.model == baseline:
            cause = f"{pair.other} scores no better than the baseline"
        elif pair.other == baseline and pair.verdict == "undecided" and pair.p_value >= 0:
            cause = f"The data cannot tell {pair.model} from the baseline"
        else:
            continue
        yield Finding("no_better_than_baseline", f"{cause} on {metric} under {method}.")
