"""The array types used throughout, and a fast stable sort of integers."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.intp]
Bools: TypeAlias = NDArray[np.bool_]
Array: TypeAlias = NDArray[Any]

# A DataFrame, a NumPy array or a SciPy sparse matrix, with one row per observation.
Features: TypeAlias = Any


def stable_order(keys: Ints) -> Ints:
    """A stable argsort. The keys are narrowed, since NumPy sorts small types in linear time."""
    keys = keys - keys.min(initial=0)
    return np.argsort(keys.astype(np.min_scalar_type(keys.max(initial=0))), kind="stable")
