"""A range of values to tune over: `{range: [a, b]}`, or `{log: [a, b]}` for a log scale."""

from collections.abc import Mapping
from math import isfinite
from numbers import Real
from typing import Any

from outsample.config.describing import plain
from outsample.core.errors import suggest

_SCALES = ("range", "log")

# One scale and its two ends. It stays a plain mapping, so that it is stored as it was written.
Range = dict[str, list[Any]]


def is_range(given: Any) -> bool:
    """Whether it is meant as one. Any other mapping is a value, such as class weights."""
    if not isinstance(given, Mapping):
        return False
    misspelled = len(given) == 1 and _two_numbers(plain(next(iter(given.values()))))
    return misspelled or any(scale in given for scale in _SCALES)


def checked_range(given: Mapping[Any, Any]) -> Range:
    if len(given) > 1:
        raise ValueError("a range has one key: write {range: [low, high]} or {log: [low, high]}.")
    ((scale, ends),) = plain(given).items()
    if scale not in _SCALES:
        raise ValueError(f'unknown kind of range "{scale}". {suggest(scale, _SCALES)}')
    if not _two_numbers(ends) or not all(map(isfinite, ends)):
        raise ValueError(f"{scale} takes two finite numbers, such as {{{scale}: [1, 10]}}.")
    if ends[0] >= ends[1]:
        raise ValueError("a range's first end must be below its second.")
    if scale == "log" and ends[0] <= 0:
        raise ValueError("a log range must start above 0. Raise its first end, or use range.")
    return {scale: ends}


def _two_numbers(ends: Any) -> bool:
    return (
        isinstance(ends, list)
        and len(ends) == 2
        and all(isinstance(end, Real) and not isinstance(end, bool) for end in ends)
    )
