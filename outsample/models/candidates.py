"""The parameters that a search tries: its whole grid, or seeded draws from lists and ranges."""

from collections.abc import Mapping, Sequence
from math import exp, floor, inf, log, log10, prod
from typing import Any
from zlib import crc32

import numpy as np
from sklearn.model_selection import ParameterGrid

from outsample.config.ranges import Range
from outsample.core.errors import InputError
from outsample.core.limits import MAX_CANDIDATES

Values = list[Any] | Range

# Repeated draws are dropped. This bounds the work where few values are left to draw.
_DRAWS_PER_TRIAL = 100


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
