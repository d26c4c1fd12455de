"""The subgroups that `by` makes of a column, or of the test periods."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from outsample.config.schema import IN_TIME
from outsample.core.arrays import Array, Ints
from outsample.data.dataset import Dataset
from outsample.estimates.tested import Tested
from outsample.models.encoding import MISSING

MOST_LEVELS = 20  # the rarest of any more are joined
FEW_NUMBERS, BINS = 10, 5  # more distinct numbers or dates than that are cut at quantiles


class Levels(NamedTuple):
    column: str
    names: list[str]
    codes: Ints  # of each row, or of each prediction if it is about time


def levels_of_column(name: str, dataset: Dataset) -> Levels:
    column = dataset.column(name, "by")
    is_group = column.name == dataset.group
    ordered = column.dtype.kind in "iufM" and not is_group
    if ordered and column.nunique() > FEW_NUMBERS:
        return Levels(str(column.name), *_bins(column, BINS))
    return Levels(str(column.name), *_commonest(column))


def is_about_time(name: str, dataset: Dataset) -> bool:
    """A column of that name goes first."""
    return name in IN_TIME and dataset.time is not None and not dataset.has_column(name)


def levels_in_time(name: str, tested: Tested) -> Levels:
    """period: each test period. horizon: 1 for a period's first time, 2 for its second, ..."""
    assert tested.time is not None
    time, split = pd.Series(tested.time[tested.predictions.row]), tested.predictions.split
    if name == "horizon":
        steps = time.groupby(split).rank(method="dense")
        return Levels(
            name, *(_commonest(steps) if steps.max() <= MOST_LEVELS else _bins(steps, 10))
        )
    codes = np.unique(split, return_inverse=True)[1]
    if (count := codes.max() + 1) > MOST_LEVELS:
        codes = codes * MOST_LEVELS // count
    return Levels(name, _ranges(time, codes), codes)


def _commonest(column: pd.Series) -> tuple[list[str], Ints]:
    codes, distinct = pd.factorize(column, sort=True)
    names = _texts(list(distinct))
    if len(names) > MOST_LEVELS:
        counts = np.bincount(codes[codes >= 0])
        kept = np.sort(np.argsort(-counts, kind="stable")[: MOST_LEVELS - 1])
        renumbered = np.full(len(names) + 1, len(kept))
        renumbered[kept], renumbered[-1] = np.arange(len(kept)), -1
        names = [*(names[each] for each in kept), f"({len(names) - len(kept):,} others)"]
        codes = renumbered[codes]
    return _with_missing(names, codes)


def _bins(column: pd.Series, count: int) -> tuple[list[str], Ints]:
    """Of about equal size. Equal values stay together."""
    share = (column.rank(method="min") - 1) / column.count()
    codes = pd.factorize(np.floor(share * count), sort=True)[0]
    return _with_missing(_ranges(column[codes >= 0], codes[codes >= 0]), codes)


def _ranges(values: pd.Series, codes: Array) -> list[str]:
    ends = values.groupby(codes).agg(["min", "max"])
    distinct = list(dict.fromkeys([*ends["min"], *ends["max"]]))
    text = dict(zip(distinct, _texts(distinct), strict=True))
    return [
        text[low] if low == high else f"{text[low]} to {text[high]}"
        for low, high in ends.itertuples(index=False)
    ]


def _with_missing(names: list[str], codes: Ints) -> tuple[list[str], Ints]:
    if codes.min() >= 0:
        return names, codes
    return [*names, MISSING], np.where(codes < 0, len(names), codes)


def _texts(distinct: Sequence[object]) -> list[str]:
    """With as many digits as it takes to tell the numbers apart."""
    for digits in (6, 9, 12, 17):
        texts = [_text(each, digits) for each in distinct]
        if len(set(texts)) == len(texts):
            break
    return texts


def _text(value: object, digits: int) -> str:
    if isinstance(value, pd.Timestamp):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else f"{value:.{digits}g}"
    return str(value)
