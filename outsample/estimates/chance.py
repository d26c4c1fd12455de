"""`inspect: chance`: a permutation test (Ojala and Garriga 2010) on shuffled targets."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from outsample.estimates.rules import figures
from outsample.fitting.accumulator import Accumulator
from outsample.metrics.metric import Metric


class Chance(NamedTuple):
    """A row of the table `chance`."""

    model: str
    metric: str
    value: float  # on the real targets, from one pass of the folds
    chance: float  # the mean on shuffled ones
    low: float  # 95% of those lie between these two
    high: float
    p_value: float
    permutations: int


def chance_table(results: Iterable[Accumulator], metric: Metric) -> pd.DataFrame:
    """Each model's first result is the one on the real targets."""
    by_model: dict[str, list[float]] = {}
    for held_out in results:
        rules, headline = figures(metric, held_out, None)
        value = np.nan if held_out.errors else rules[headline].value
        by_model.setdefault(held_out.model.name, []).append(value)
    rows = []
    for model, (real, *others) in by_model.items():
        shuffled = np.array(others)[~np.isnan(others)]
        if np.isnan(real) or not len(shuffled):
            continue
        as_good = metric.merit(shuffled) >= metric.merit(real) - 1e-12 * abs(real)
        p = float(1 + as_good.sum()) / (1 + len(shuffled))
        low, high = np.quantile(shuffled, [0.025, 0.975])
        rows.append(Chance(model, metric.name, real, shuffled.mean(), low, high, p, len(shuffled)))
    return pd.DataFrame(rows, columns=list(Chance._fields))
