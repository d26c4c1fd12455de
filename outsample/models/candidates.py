"""The parameters that a search tries: its whole grid, or seeded draws from lists and ranges."""

from collections import Counter
from collections.abc import Mapping, Sequence
from math import exp, floor, inf, log, log10, prod
from numbers import Integral, Real
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from sklearn.model_selection import ParameterGrid

from outsample.config.ranges import Range
from outsample.core.errors import InputError
from outsample.core.limits import MAX_CANDIDATES
from outsample.models.parts import last_step
from outsample.models.traits import traits

Values = list[Any] | Range

# Repeated draws are dropped. This bounds the work where few values are left to draw.
_DRAWS_PER_TRIAL = 100


class Place(NamedTuple):
    """Where a candidate lies on a path."""

    path: int  # the same for candidates that differ only in the path's parameter
    value: Any  # of that parameter


def candidate_params(
    tune: Mapping[str, Values], trials: int | None, seed: int
) -> list[dict[str, Any]]:
    """Each candidate's parameters, in the order in which ties are broken."""
    if not tune:
        return []
    size = prod(map(_size, tune.values()))
    if trials is not None and trials < size:
        return _drawn(tune, trials, seed)
    if size > MAX_CANDIDATES:
        raise InputError(
            f"tune has {size:,} candidates, over the limit of {MAX_CANDIDATES:,}. "
            "Set trials to draw some of them."
        )
    return list(ParameterGrid({name: _every(values) for name, values in tune.items()}))


def places(tried: Sequence[Mapping[str, Any]], estimators: Sequence[Any]) -> list[Place | None]:
    """Each candidate's place, if it shares a path with another."""
    found: list[Place | None] = []
    numbers: dict[tuple[Any, ...], int] = {}
    for params, estimator in zip(tried, estimators, strict=True):
        found.append(None)
        last = last_step(estimator)
        if not (path := traits(last).path) or not path.holds(last):
            continue
        name = (
            path.parameter if last is estimator else f"{estimator.steps[-1][0]}__{path.parameter}"
        )
        value = params.get(name)
        if isinstance(value, Real if path.along == "penalty" else Integral) and float(value) > 0:
            others = tuple(_identity(each) for key, each in params.items() if key != name)
            found[-1] = Place(numbers.setdefault(others, len(numbers)), value)
    sizes = Counter(place.path for place in found if place)
    return [place if place and sizes[place.path] > 1 else None for place in found]


def _identity(value: Any) -> Any:
    """1 and 1.0 differ, as they do for max_features. Other values come from one list."""
    return (type(value), value) if isinstance(value, Real) else id(value)


def _size(values: Values) -> float:
    if isinstance(values, list):
        return len(values)
    ((low, high),) = values.values()
    return high - low + 1 if _whole(low, high) else inf


def _every(values: Values) -> Sequence[Any]:
    if isinstance(values, list):
        return values
    ((low, high),) = values.values()
    return range(low, high + 1)


def _whole(low: float, high: float) -> bool:
    return isinstance(low, int) and isinstance(high, int)


def _drawn(tune: Mapping[str, Values], trials: int, seed: int) -> list[dict[str, Any]]:
    """Random search (Bergstra and Bengio, 2012). More trials start with the same candidates."""
    # Each parameter has its own stream, so that the order of the keys does not matter.
    streams = {name: np.random.default_rng([seed, crc32(name.encode())]) for name in sorted(tune)}
    found: dict[tuple[Any, ...], dict[str, Any]] = {}
    for _ in range(_DRAWS_PER_TRIAL * trials):
        key, params = [], {}
        for name, stream in streams.items():
            if isinstance(values := tune[name], list):
                key.append(int(stream.integers(len(values))))
                params[name] = values[key[-1]]
            else:
                params[name] = _at(values, stream.random())
                key.append(params[name])
        found.setdefault(tuple(key), params)
        if len(found) == trials:
            break
    return list(found.values())


def _at(values: Range, share: float) -> Any:
    """The value at a share of the way through a range."""
    ((scale, (low, high)),) = values.items()
    whole = _whole(low, high)
    end = high + 1 if whole else high
    if scale == "log":
        value = exp(log(low) + share * (log(end) - log(low)))
    else:
        value = low + share * (end - low)
    if whole:
        return min(max(floor(value), low), high)
    # Four digits can be read and copied. A narrow range needs more.
    digits = 3 - floor(log10(min(abs(value) or inf, high - low)))
    return float(min(max(round(value, digits), low), high))
