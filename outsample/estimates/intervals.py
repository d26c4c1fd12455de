"""Intervals."""

from typing import NamedTuple

import numpy as np

from outsample.fitting.batches import MethodPlan
from outsample.fitting.tally import Tally
from outsample.metrics.catalog import Metric
from outsample.splits.layout import Layout


class Interval(NamedTuple):
    low: float = np.nan
    high: float = np.nan
    name: str | None = None
    note: str | None = None  # why there is none


def interval(
    metric: Metric, rule: str, value: float, tally: Tally, method: MethodPlan, layout: Layout
) -> Interval:
    return Interval()
