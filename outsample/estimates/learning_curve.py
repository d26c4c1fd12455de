"""`inspect: learning_curve`: the score by the number of training rows, on the same test rows."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from outsample.estimates.influence import influence, standard_error
from outsample.estimates.intervals import interval
from outsample.estimates.rules import figures
from outsample.estimates.tables import tested_by
from outsample.fitting.accumulator import Accumulator
from outsample.metrics.metric import Metric


class Point(NamedTuple):
    """A row of the table `learning_curve`."""

    model: str
    train_rows: int
    metric: str
    value: float
    low: float
    high: float
    gain: float  # how much better the largest training sets do than these
    gain_low: float
    gain_high: float


def curve_table(results: Iterable[Accumulator], metric: Metric) -> pd.DataFrame:
    by_model: dict[str, list[Accumulator]] = {}
    for held_out in results:
        if not held_out.errors:  # too few rows for this model
            by_model.setdefault(held_out.model.name, []).append(held_out)
    rows = [point for sizes in by_model.values() for point in _points(sizes, metric)]
    return pd.DataFrame(rows, columns=list(Point._fields))


def _points(sizes: Sequence[Accumulator], metric: Metric) -> Iterator[Point]:
    tested = [tested_by(held_out) for held_out in sizes]
    rules = [figures(metric, held_out, None) for held_out in sizes]
    largest = rules[-1][0][rules[-1][1]].value
    for held_out, own, (values, rule) in zip(sizes, tested, rules, strict=True):
        if np.isnan(value := values[rule].value):
            continue
        low, high, *_ = interval(metric, rule, values, held_out, own)
        gain, half = metric.merit(largest) - metric.merit(value), np.nan
        if own is not tested[-1] and not own.why_not(metric, rule):
            difference = influence(metric, rule, tested[-1]) - influence(metric, rule, own)
            half = standard_error(difference, tested[-1], stable=False).half_width
        rows = round(held_out.train_rows.mean())
        yield Point(
            held_out.model.name, rows, metric.name, value, low, high, gain, gain - half, gain + half
        )
