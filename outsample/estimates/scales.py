"""From a standard error to 95% bounds that respect a metric's range and skew.

The constants were chosen by simulation. docs/intervals.md gives what they reach on other data.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import gammaincinv, ndtri, stdtrit

from outsample.core.arrays import Floats
from outsample.estimates.tested import Tested
from outsample.metrics.metric import Metric, Scale
from outsample.metrics.segments import ratio

Bounds = tuple[float, float]

NORMAL_QUANTILE = float(ndtri(0.975))
FEWEST_MINORITY_ROWS = 5
# From this many rows of each class, one split's figures are close enough to normal.
MANY_MINORITY_ROWS = 20
# A sample may hold none of the rare, confident mistakes that drive a loss. Allow for this many.
UNSEEN_MISTAKES = 2
# A target is near zero under this share of the median.
NEAR_ZERO = 0.05
# Prices and other amounts thin out toward zero. They spread this much further above their median.
SKEW_OF_AMOUNTS = 1.5
# A smaller sample may hide tails as heavy as Student's t on 3 degrees of freedom. At this many
# standard deviations from zero, those add under half a standard error to the relative error.
ROWS_TO_SEE_TAILS, DEVIATIONS_FROM_ZERO = 1_000, 20


class NoInterval(Exception):
    """Says why."""


@dataclass(frozen=True)
class StandardError:
    se: float
    df: float = np.inf
    carriers: float = np.inf  # how many units the variance rests on, in effect
    moving: float = 0  # the share of the variance that is put down to the model's movement
    luck: float = np.nan  # the part of `se` that comes from the splits, which repeats remove

    @property
    def quantile(self) -> float:
        return float(stdtrit(self.df, 0.975))

    @property
    def half_width(self) -> float:
        """With Satterthwaite's (1946) degrees of freedom, where a few units carry the variance."""
        return self.se * replace(self, df=min(self.df, 2 * self.carriers)).quantile


def bounds(metric: Metric, value: float, error: StandardError, tested: Tested) -> Bounds:
    assert metric.scale
    return _FORMS[metric.scale](metric, value, error, tested)


def wilson(p: float, error: StandardError, rows: float) -> Bounds:
    """Wilson (1927), with as many trials as the standard error implies.

    A sample with few misses or hits says little of their variance. So there are at most `rows`
    trials, or more only while the standard error stays above the weight of one and a half rows.
    With one or two, the near bound is Poisson's (Brown, Cai and DasGupta 2001).
    """
    p = min(max(p, 0), 1)
    trials = max(rows, p * (1 - p) * (rows / 1.5) ** 2)
    if error.se > 0 and 0 < p < 1:
        trials = min(trials, p * (1 - p) / error.se**2)
    pull = error.quantile**2 / trials

    def lower(p: float) -> float:
        bound = (p + pull / 2 - np.sqrt(pull * p * (1 - p) + pull**2 / 4)) / (1 + pull)
        if 0 < p * trials < 2.5:
            bound = min(bound, gammaincinv(p * trials, 0.05) / trials)
        return float(min(max(bound, 0), p))

    return lower(p), 1 - lower(1 - p)


def _logarithmic(value: float, half_width: float) -> Bounds:
    """Far from the value the logarithm gives way to its tangent, or a bound could explode."""
    if not (value > 0 and half_width > 0):
        raise NoInterval("the errors do not vary")
    share, knee = half_width / value, 0.4
    factor = float(np.exp(min(share, knee))) * (1 + max(share - knee, 0))
    return value / factor, value * factor


def _proportion(metric: Metric, value: float, error: StandardError, tested: Tested) -> Bounds:
    """The rows are those in the denominator; of several denominators, their harmonic mean."""
    rows, below, above = tested.effective_rows * metric.share_of_rows, 0.0, 0.0
    if metric.fractions:
        hits, counts = (
            each[0] / tested.pooled.size[0] for each in metric.fractions(tested.pooled.confusion)
        )
        sizes = rows * np.maximum(counts, 0.5 / len(tested.predictions))
        rows = len(sizes) ** 2 / np.sum(1 / sizes)
        # A share of 0 or 1 adds nothing to the standard error, yet has Wilson's bound on its own.
        reach = NORMAL_QUANTILE**2 / (sizes + NORMAL_QUANTILE**2) / len(sizes) * (counts > 0)
        below, above = (reach[hits == edge].max(initial=0) for edge in (counts, 0))
    low, high = wilson(value, error, rows)
    low, high = min(low, value - below), max(high, value + above)
    if not tested.traits.with_replacement:
        return low, high
    # Fits on resamples call a rare class now and then, where the final fit may never call it.
    half_a_row = 0.5 / rows
    return (0.0 if low < half_a_row else low), (1.0 if high > 1 - half_a_row else high)


def _area(metric: Metric, value: float, error: StandardError, tested: Tested) -> Bounds:
    # Near 1 an area varies less than a share of its rarest class would, as it compares pairs.
    rows = 2.5 * max(tested.minority, 1) ** 1.2
    if _is_all_or_nothing(tested.predictions.proba):  # then it is a mean of two shares
        rows = min(rows, tested.effective_rows)
    if metric.name == "roc_auc":
        half = error.quantile * error.se
        normal = tested.minority >= MANY_MINORITY_ROWS and 0 < 1.5 * half < min(value, 1 - value)
        if tested.traits.one_split and normal:  # DeLong's own interval
            return value - half, value + half
        return wilson(value, replace(error, df=min(error.df, tested.minority + 1)), rows)
    if tested.minority < FEWEST_MINORITY_ROWS:
        raise NoInterval(f"a class has under {FEWEST_MINORITY_ROWS} tested rows")
    # Small test sets overstate average precision; pooling them does not.
    pooled = min(value, float(metric.compute(tested.pooled)[0]))
    return wilson(pooled, error, rows)[0], wilson(value, error, rows)[1]


def _correlation(metric: Metric, value: float, error: StandardError, tested: Tested) -> Bounds:
    rarest = tested.minority
    if metric.name == "mcc":  # one hit moves it by 1 / sqrt(rows of a class * rows called so)
        called = (
            tested.pooled.confusion.called.min() * tested.effective_rows / tested.pooled.size[0]
        )
        rarest = np.sqrt(rarest * np.clip(called, 1, max(rarest, 1)))
    rows = max(1, min(tested.effective_rows, 3 * rarest))
    low, high = wilson((value + 1) / 2, replace(error, se=error.se / 2), rows)
    return 2 * low - 1, 2 * high - 1


def _probability_loss(metric: Metric, value: float, error: StandardError, tested: Tested) -> Bounds:
    proba, ceiling = tested.pooled.proba, metric.ceiling(tested.truth)
    if _is_all_or_nothing(proba):  # the loss is an error rate times its ceiling
        low, high = wilson(
            value / ceiling, replace(error, se=error.se / ceiling), tested.effective_rows
        )
        return low * ceiling, high * ceiling
    mistake = ceiling if _rules_classes_out(proba) else min(ceiling, -np.log(0.05))
    low, high = _logarithmic(value, error.half_width)
    return low, value + float(
        np.hypot(high - value, UNSEEN_MISTAKES * mistake / tested.effective_rows)
    )


def _is_all_or_nothing(proba: Floats | None) -> bool:
    return proba is not None and bool(((proba == 0) | (proba == 1)).all())


def _rules_classes_out(proba: Floats) -> bool:
    """As shares of votes do: they are 0, or well above it. One day the true class gets that 0."""
    tiny = proba[proba < 1e-6]
    return bool(len(tiny)) and not tiny.any()


def _error(metric: Metric, value: float, error: StandardError, tested: Tested) -> Bounds:
    if metric.name == "mape" and _may_near_zero(tested):
        raise NoInterval("one target near zero could outweigh all other rows. mae gives one")
    return _logarithmic(value, error.half_width)


def _may_near_zero(tested: Tested) -> bool:
    """Whether a new target might. The mean relative error then has no upper bound.

    The samples that mislead hold no such target, so the spread and the tails must show it.
    """
    y = tested.pooled.y * np.sign(np.median(tested.pooled.y))
    low, median, high = np.quantile(y, [0.1, 0.5, 0.9])
    if y.min() <= NEAR_ZERO * median:
        return True
    above, below = np.array([high, y.max()]) - median, median - np.array([low, y.min()])
    if (above > SKEW_OF_AMOUNTS * below).all():
        return False
    if tested.rows < ROWS_TO_SEE_TAILS:
        return bool(median < DEVIATIONS_FROM_ZERO * y.std())
    squares = (tested.pooled.y - tested.predictions.value) ** 2
    kurtosis = float(ratio(np.mean(squares**2), np.mean(squares) ** 2))
    # 7.5 standard deviations for normal errors, and more as their tails grow.
    return bool(median < 2.5 * max(kurtosis, 3) * y.std())


def _explained(metric: Metric, value: float, error: StandardError, tested: Tested) -> Bounds:
    low, high = _logarithmic(1 - value, error.half_width)
    return 1 - high, 1 - low


def _real(metric: Metric, value: float, error: StandardError, tested: Tested) -> Bounds:
    """Wald's interval, for the coefficients of the calibration line."""
    if tested.minority < 2 * FEWEST_MINORITY_ROWS:
        raise NoInterval(f"a class has under {2 * FEWEST_MINORITY_ROWS} tested rows")
    if _rules_classes_out(tested.pooled.proba):
        raise NoInterval("some probabilities are 0 or 1, which have no log odds")
    if error.se < 1e-9:
        raise NoInterval("the errors do not vary")
    half = error.quantile * error.se if tested.traits.one_split else error.half_width
    return value - half, value + half


def _mean(metric: Metric, value: float, error: StandardError, tested: Tested) -> Bounds:
    """Of a few fixed amounts. The sample may lack a row or two with the largest."""
    half = float(
        np.hypot(error.half_width, UNSEEN_MISTAKES * metric.largest_step / tested.effective_rows)
    )
    return value - half, value + half


_FORMS: dict[Scale, Callable[[Metric, float, StandardError, Tested], Bounds]] = {
    "proportion": _proportion,
    "area": _area,
    "correlation": _correlation,
    "probability_loss": _probability_loss,
    "error": _error,
    "explained": _explained,
    "real": _real,
    "mean": _mean,
}
