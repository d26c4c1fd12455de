"""95% intervals for the loss on new data of the model fitted on all rows.

The inputs gives a standard error; the metric's scale turns it into bounds. The constants were
chosen by simulation, and docs/intervals.md gives the coverage that they reach on other settings.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from outsample.estimates.scales import (
    FEWEST_MINORITY_ROWS,
    Bounds,
    StandardError,
    logarithmic,
    wilson,
)
from outsample.estimates.variance import NoInterval, VarianceInputs
from outsample.metrics.catalog import METRICS, Metric, Scale
from outsample.metrics.probabilities import EPSILON, true_class_probability
from outsample.metrics.segments import mean_defined
from outsample.models.outputs import counts_votes

# A sample may hold none of the rare, large mistakes that drive a loss. Allow for this many.
UNSEEN_MISTAKES = 2

_NONE_FOR = {
    "apparent": "Scored on its own training rows, so optimistic.",
    "bootstrap": "No interval: the bootstrap's bias can exceed its spread. kfold gives one.",
    "rolling": "No interval: errors in time hang together and drift.",
    "other": "No interval: these splits are neither a k-fold partition nor one hold-out.",
}


class Interval(NamedTuple):
    low: float = np.nan
    high: float = np.nan
    name: str | None = None
    note: str | None = None  # why there is none


def interval(metric: Metric, value: float, inputs: VarianceInputs) -> Interval:
    if getattr(inputs.held_out.method.config, "interval", None) == "none":
        return Interval()
    design = inputs.held_out.splits.design
    if inputs.held_out.splits.traits.one_split and inputs.held_out.dataset.time is not None:
        design = "rolling"
    if note := _NONE_FOR.get(design):
        return Interval(note=note)
    try:
        if metric.scale is None:
            raise NoInterval("none is known to cover for this metric")
        low, high = _SCALES[metric.scale](metric, value, inputs)
    except NoInterval as reason:
        return Interval(note=f"No interval: {reason}.")
    return Interval(max(low, metric.range[0]), min(high, _ceiling(metric, inputs)), inputs.name)


def _ceiling(metric: Metric, inputs: VarianceInputs) -> float:
    return 1 if metric.name == "brier" and inputs.held_out.truth.classes == 2 else metric.range[1]


def _proportion(metric: Metric, value: float, inputs: VarianceInputs) -> Bounds:
    """There are no more trials than rows in the denominator; of several, their harmonic mean."""
    most = float(inputs.tested.n)
    if metric.fractions:
        sample = inputs.sample
        shares = np.maximum(metric.fractions(sample)[1][0], 0.5) / max(len(sample.y), 1)
        most *= len(shares) ** 2 / np.sum(1 / shares)
    return wilson(value, inputs.spread(metric), most)


def _few_trials(inputs: VarianceInputs) -> float:
    return max(1, min(inputs.tested.n, 3 * inputs.minority))


def _area(metric: Metric, value: float, inputs: VarianceInputs) -> Bounds:
    held_out = inputs.held_out
    if (
        held_out.splits.traits.leaves_one_out
        or np.median(held_out.test_rows) < metric.rows_for_mean
    ):
        raise NoInterval("leave-one-out biases this metric")
    spread = inputs.spread(metric).of_one_repeat()
    if metric.name == "roc_auc":
        return wilson(value, spread, _few_trials(inputs))
    if inputs.minority < FEWEST_MINORITY_ROWS:
        raise NoInterval(f"a class has under {FEWEST_MINORITY_ROWS} tested rows")
    # Small test sets overstate average precision; pooling them does not.
    pooled = min(value, mean_defined(inputs.held_out.pooled[metric.name]))
    most = _few_trials(inputs) / 2
    return wilson(pooled, spread, most)[0], wilson(value, spread, most)[1]


def _correlation(metric: Metric, value: float, inputs: VarianceInputs) -> Bounds:
    spread = inputs.spread(metric)
    low, high = wilson((value + 1) / 2, replace(spread, se=spread.se / 2), _few_trials(inputs))
    return 2 * low - 1, 2 * high - 1


def _relative(metric: Metric, inputs: VarianceInputs) -> StandardError:
    """A loss's standard error as a share of it. Rows set a floor: stratifying hides some."""
    held_out = inputs.held_out
    size = held_out.row_sums[metric.name].sum() / held_out.tested.sum()
    if not size > 0:
        raise NoInterval("every prediction is exact")
    spread = inputs.spread(metric).of_one_repeat()
    se = max(spread.se, inputs.row_error(metric)) / size
    return replace(spread, se=se, df=min(spread.df, inputs.tested.units - 1))


def _probability_loss(metric: Metric, value: float, inputs: VarianceInputs) -> Bounds:
    sample, ceiling, n = inputs.sample, _ceiling(metric, inputs), inputs.tested.n
    if np.isin(sample.proba, (0, 1)).all():  # the loss is an error rate times its ceiling
        spread = inputs.spread(metric)
        low, high = wilson(value / ceiling, replace(spread, se=spread.se / ceiling), n)
        return low * ceiling, high * ceiling
    zeros = (
        counts_votes(inputs.held_out.model.estimator)
        or (true_class_probability(sample) < EPSILON).any()
    )
    mistake = ceiling if zeros else min(ceiling, -np.log(0.05))
    low, high = logarithmic(value, _relative(metric, inputs))
    return low, high + UNSEEN_MISTAKES * mistake / n


def _error(metric: Metric, value: float, inputs: VarianceInputs) -> Bounds:
    if metric.name == "rmse":
        low, high = _error(METRICS["mse"], value**2, inputs)
        return low**0.5, high**0.5
    spread, losses = _relative(metric, inputs), inputs.losses(metric)
    # A sample whose errors look more even than normal ones has mostly been lucky.
    normal = np.sqrt((2 if metric.name == "mse" else np.pi / 2 - 1) / len(losses))
    low, high = logarithmic(value, replace(spread, se=max(spread.se, normal)))
    return low, high + UNSEEN_MISTAKES * losses.max() / len(losses)


def _explained(metric: Metric, value: float, inputs: VarianceInputs) -> Bounds:
    """On the log of the error over the reference's, which itself varies by about 2 / n."""
    spread = _relative(METRICS[metric.error], inputs)
    se = float(np.sqrt(spread.se**2 + 2 / inputs.tested.units))
    low, high = logarithmic(1 - value, replace(spread, se=se))
    return 1 - high, 1 - low


_SCALES: dict[Scale, Callable[[Metric, float, VarianceInputs], Bounds]] = {
    "proportion": _proportion,
    "area": _area,
    "correlation": _correlation,
    "probability_loss": _probability_loss,
    "error": _error,
    "explained": _explained,
}
