"""Test blocks at the end of time, each trained on what precedes it."""

import re
from datetime import timedelta
from itertools import pairwise
from typing import Annotated, Any

import numpy as np
from pydantic import PlainValidator

from outsample.core.arrays import Array, Ints
from outsample.core.errors import InputError
from outsample.splits.block import SplitBlock

_UNITS = {
    "s": "seconds",
    "min": "minutes",
    "h": "hours",
    "d": "days",
    "w": "weeks",
    "mo": "months",
    "y": "years",
}
_SPAN = re.compile(rf"(\d{{1,9}}) *({'|'.join(_UNITS)})", re.IGNORECASE)


def _extent(given: Any) -> Any:
    if isinstance(given, str) and _SPAN.fullmatch(given):
        return given
    if isinstance(given, int | np.integer) and not isinstance(given, bool) and given >= 0:
        return int(given)
    raise ValueError(
        f"give a whole number of rows, or a span such as 4w (units: {', '.join(_UNITS)})."
    )


# A number of rows, or a span of time.
Extent = Annotated[int | str, PlainValidator(_extent)]


def rolling_block(
    time: Array, folds: int | None, test_size: Extent | None, gap: Extent, window: Extent | None
) -> SplitBlock:
    order = np.argsort(time, kind="stable")
    times = time[order]
    tests, trains = [], []
    for start, stop in pairwise(_cuts(times, folds, test_size)):
        if start == stop and isinstance(test_size, str):
            continue  # nothing happened in this span: a weekend, say
        if start == stop:
            raise InputError(
                f"rolling cannot make {folds or 5} test blocks of {test_size} rows: there are "
                "too few rows, or many share one time. Change test_size, or use fewer folds."
            )
        end = _training_end(times, start, gap)
        if window is None or end == 0:
            begin = 0
        elif isinstance(window, str):
            begin = int(np.searchsorted(times, _before(times[end - 1], window), side="right"))
        else:
            begin = _rows_back(times, end, window)
        if begin == end:
            raise InputError(
                "rolling leaves its first test block no rows to train on. "
                "Use fewer folds, a smaller test_size or gap, or a larger window."
            )
        tests.append(order[start:stop])
        trains.append(order[begin:end])
    if not tests:
        raise InputError(f"test_size {test_size} holds no rows. Make it longer.")
    return SplitBlock.of(len(time), tests, trains)


def inner_block(time: Array, gap: Extent, classes: Ints | None) -> SplitBlock:
    """The default splits of a training set, less the early ones that have nothing to learn from.

    The gap may leave those no rows, and a rare class may not have occurred yet.
    """
    block = rolling_block(time, None, None, 0, None)
    trains = [before_gap(time, block.test(i), gap) for i in range(len(block))]
    kept = [i for i, train in enumerate(trains) if len(train)]
    if classes is not None:
        kept = [i for i in kept if np.ptp(classes[trains[i]])] or kept
    if not kept:
        raise InputError(
            f"the gap of {gap} leaves a training set no rows to tune or stop early on. "
            "Shorten it, or use fewer folds or a smaller test_size."
        )
    return SplitBlock.of(len(time), [block.test(i) for i in kept], [trains[i] for i in kept])


def before_gap(time: Array, test: Ints, gap: Extent) -> Ints:
    """The rows that a model may train on to be tested on these, in time order."""
    order = np.argsort(time, kind="stable")
    times = time[order]
    return order[: _training_end(times, int(np.searchsorted(times, time[test].min())), gap)]


def _training_end(times: Array, start: int, gap: Extent) -> int:
    """Among the sorted times, where training ends for a test block that begins at `start`."""
    if isinstance(gap, str):
        return int(np.searchsorted(times, _before(times[start], gap)))
    return _rows_back(times, start, gap)


def _cuts(times: Array, folds: int | None, test_size: Extent | None) -> list[int]:
    """Where each test block starts among the sorted times, and where the last one ends."""
    n = len(times)
    if test_size == 0:
        raise InputError("test_size must be at least 1.")
    if test_size is None:
        firsts = np.unique(times, return_index=True)[1]
        folds = folds or max(1, min(5, len(firsts) - 1))
        if folds >= len(firsts):
            raise InputError(
                f"rolling with {folds} folds needs {folds + 1} distinct times, and there are "
                f"{len(firsts)}. Use fewer folds, or a finer time column."
            )
        step = len(firsts) // (folds + 1)
        return [*(int(firsts[-k * step]) for k in range(folds, 0, -1)), n]
    back = range(folds or 5, 0, -1)
    if isinstance(test_size, str):
        edges = [_before(times[-1], test_size, k) for k in back]
        return [*np.searchsorted(times, edges, side="right").tolist(), n]
    return [*(_rows_back(times, n, k * test_size) for k in back), n]


def _rows_back(times: Array, position: int, rows: int) -> int:
    """At least that many rows earlier: rows of one time stay together."""
    return int(np.searchsorted(times, times[max(position - rows, 0)]))


def phases(time: Array, period: Extent) -> Ints:
    """A code for each row, equal for rows that lie a whole number of periods apart.

    A bare number counts the time column's units, or with dates, its distinct times.
    """
    if isinstance(period, str):
        _before(time[0], period)  # it refuses a time that is no date
        count, unit = _SPAN.findall(period)[0]
        length, unit = int(count), _UNITS[unit.lower()]
    else:
        length, unit = period, None
    if not length:
        raise InputError("a period must be longer than 0.")
    if unit is None:
        steps = np.unique(time, return_inverse=True)[1] if time.dtype.kind == "M" else time
        place = steps % length
    elif unit in ("months", "years"):
        month = time.astype("datetime64[M]")
        place = month.astype(np.int64) % (length * (12 if unit == "years" else 1))
        if len(np.unique(month)) < len(np.unique(time)):  # else any day stands for its month
            place = place * 31 * 86_400 + (time - month) // np.timedelta64(1, "s")
    else:
        place = (time - time.min()) % np.timedelta64(timedelta(**{unit: length}))
    return np.asarray(np.unique(place, return_inverse=True)[1])


def _before(moment: Any, span: str, times: int = 1) -> Any:
    import pandas as pd

    if not isinstance(moment, np.datetime64):
        raise InputError(f"the span {span} needs dates in data.time. Give a number of rows.")
    count, unit = _SPAN.findall(span)[0]
    try:
        offset = pd.DateOffset(**{_UNITS[unit.lower()]: int(count) * times})
        return (pd.Timestamp(moment) - offset).to_datetime64()
    except (OverflowError, ValueError):
        raise InputError(f"the span {span} reaches too far back. Make it shorter.") from None
