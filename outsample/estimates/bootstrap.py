"""The bootstrap's six rules, from one set of fits (Efron 1983; Efron and Tibshirani 1997)."""

import numpy as np

from outsample.fitting.accumulator import Accumulator
from outsample.metrics.metric import Metric
from outsample.metrics.no_information import by_permutation
from outsample.metrics.segments import count_defined, mean_defined


def bootstrap_rules(metric: Metric, rounds: Accumulator) -> dict[str, tuple[float, int]]:
    """Each rule's value, and the number of rounds that it rests on."""
    assert rounds.extra is not None
    out_of_bag, resample, all_rows = (
        rounds.values[p][metric.name] for p in ("test", "train", "all")
    )
    apparent = float(rounds.extra.values["test"][metric.name][0])
    err, e1 = apparent_and_held_out(metric, rounds)
    b632 = 0.368 * err + 0.632 * e1
    plus = np.nan if np.isnan(b632) else b632 + _overfitting_term(metric, rounds, err, e1)

    held_out = count_defined(
        rounds.values["test"][metric.error if metric.per_row and metric.error else metric.name]
    )

    def from_loss(loss: float) -> tuple[float, int]:
        return float(metric.from_mean(loss, rounds.truth)), held_out

    return {
        "simple": (mean_defined(all_rows), count_defined(all_rows)),
        "oob": (mean_defined(out_of_bag), count_defined(out_of_bag)),
        "loo_boot": from_loss(e1),
        "b632": from_loss(b632),
        "b632plus": from_loss(plus),
        "optimism": (
            apparent + mean_defined(all_rows - resample),
            count_defined(all_rows - resample),
        ),
    }


def apparent_and_held_out(metric: Metric, rounds: Accumulator) -> tuple[float, float]:
    """err and E1, as means of the metric's value per row if it has one."""
    assert rounds.extra is not None
    if metric.name not in rounds.row_sums or not rounds.tested.any():
        err, oob = (each.values["test"][metric.name] for each in (rounds.extra, rounds))
        return float(err[0]), mean_defined(oob)
    apparent, e1 = (each.mean_over_rows(metric.name) for each in (rounds.extra, rounds))
    return apparent, e1


def _overfitting_term(metric: Metric, rounds: Accumulator, err: float, e1: float) -> float:
    """What .632+ adds to .632. The formula is for a loss; a score is mirrored into one."""
    assert rounds.extra is not None
    fit = rounds.truth.segments(rounds.extra.predictions)
    if metric.no_information:
        g = metric.no_information(fit)
    elif per_row := metric.per_row:
        g = by_permutation(lambda segments: segments.mean(per_row(segments)), fit)
    else:
        g = by_permutation(metric.compute, fit)
    if metric.per_row:
        sign = 1 if metric.per_row_is_loss else -1
    else:
        sign = int(np.sign(np.nan_to_num(g - err))) if metric.higher is None else -1
    err, e1, g = sign * err, sign * e1, sign * g
    capped = min(e1, g)
    rate = (capped - err) / (g - err) if capped > err else 0
    return sign * (capped - err) * 0.368 * 0.632 * rate / (1 - 0.368 * rate)
