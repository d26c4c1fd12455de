"""The rows' weights."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from outsample.core.arrays import Floats
from outsample.core.errors import InputError


def checked_weights(values: Any, name: str, locate: Callable[[int], str]) -> Floats:
    """`locate` names a row for a message."""
    given = pd.Series(values)
    weights = np.asarray(
        pd.to_numeric(
            given if given.dtype.kind in "biuf" else given.astype(object), errors="coerce"
        ),
        dtype=float,
    )
    if (wrong := ~((weights >= 0) & np.isfinite(weights))).any():
        row = int(wrong.argmax())
        value = "missing" if pd.isna(given.iloc[row]) else str(given.iloc[row]).removesuffix(".0")
        raise InputError(f"{name} is {value} in {locate(row)}. A weight is a number, 0 or more.")
    if np.count_nonzero(weights) < 2:
        raise InputError(f"{name} is 0 in all rows, or in all but one. Give more rows a weight.")
    return weights
