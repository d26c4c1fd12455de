"""`inspect: importance`: how much worse a model gets when one column is shuffled."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from outsample.estimates.influence import UNSEEN_IN_A_DIFFERENCE
from outsample.fitting.accumulator import Accumulator
from outsample.metrics.metric import Metric


class Importance(NamedTuple):
    """A row of the table `importance`."""

    model: str
    feature: str
    metric: str
    value: float
    low: float
    high: float


def importance_table(results: Iterable[Accumulator], metric: Metric) -> pd.DataFrame:
    rows = [row for held_out in results for row in _rows(held_out, metric)]
    return pd.DataFrame(rows, columns=list(Importance._fields))


def _rows(held_out: Accumulator, metric: Metric) -> Iterator[Importance]:
    """The mean over the splits that define it, the most important column first."""
    by_split = [each for each in held_out.importance.values() if not np.isnan(each).any()]
    if held_out.failed or not by_split:
        return
    dataset, splits = held_out.dataset, len(by_split)
    values, variances = np.array(by_split).swapaxes(0, 1)
    # Folds test other rows. Sub-samples test the same ones again.
    apart = splits if held_out.splits.traits.partition or dataset.time is not None else 1
    variance = (1 + UNSEEN_IN_A_DIFFERENCE) * variances.mean(axis=0) / apart
    units = dataset.layout.units if dataset.time is None else splits
    if splits > 1:
        variance = np.maximum(variance, values.var(axis=0, ddof=1) / splits)
    half = np.sqrt(variance) * stdtrit(units - 1, 0.975)
    means, names = values.mean(axis=0), dataset.features
    columns = held_out.model.view.columns or range(len(names))
    for j in np.argsort(-means, kind="stable"):
        ends = means[j] - half[j], means[j] + half[j]
        yield Importance(held_out.model.name, names[columns[j]], metric.name, means[j], *ends)
