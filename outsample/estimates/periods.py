"""Splits in time. The mean over past periods has no interval that covers, but the next one has."""

import numpy as np

from outsample.estimates.scales import Bounds, NoInterval, StandardError, wilson
from outsample.estimates.tested import FEWEST_PERIODS, Tested
from outsample.metrics.metric import Metric


def next_period(metric: Metric, value: float, tested: Tested) -> Bounds:
    """mean +- t(K - 1) s sqrt(1 + 1 / K) of K periods' scores, on the log scale for an error."""
    if metric.name == "skill" and len(tested.splits) < FEWEST_PERIODS:
        # The parts of one period share the baseline's last value, and so hide how much it varies.
        raise NoInterval(f"skill needs {FEWEST_PERIODS} test periods")
    scores = metric.compute(tested.by_period)
    scores = scores[~np.isnan(scores)]
    if (count := len(scores)) < FEWEST_PERIODS:
        raise NoInterval(f"under {FEWEST_PERIODS} test periods define this metric")
    errors = 1 - scores if metric.scale == "explained" else scores
    logs = metric.scale in ("error", "explained", "probability_loss") and errors.min() > 0
    sample = np.log(errors) if logs else scores
    spread = StandardError(float(sample.std(ddof=1) * np.sqrt(1 + 1 / count)), count - 1)
    ends = sample.mean() + spread.quantile * spread.se * np.array([-1, 1])
    if logs:
        ends = np.exp(np.minimum(ends, 700))
        if metric.scale == "explained":
            ends = 1 - ends
    if metric.scale == "proportion":  # equal counts in a few periods do not make the next certain
        ends = np.append(
            ends,
            wilson(value, StandardError(0), tested.effective_rows * metric.share_of_rows / count),
        )
    if not np.ptp(ends) > 0:
        raise NoInterval("every period has the same score")
    return float(min(ends.min(), value)), float(max(ends.max(), value))
