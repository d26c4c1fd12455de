"""Any value of a config, as something that can be printed and stored."""

from collections.abc import Mapping
from typing import Any

import numpy as np


def describe(value: Any) -> Any:
    """Plain values as they are; any other object as one line of text."""
    if isinstance(value, np.generic | np.ndarray):
        return describe(value.tolist())
    if value is None or isinstance(value, str | bool | int | float):
        return value
    if isinstance(value, list | tuple):
        return [describe(each) for each in value]
    if isinstance(value, Mapping):
        return {str(key): describe(each) for key, each in value.items()}
    return getattr(value, "__name__", None) or " ".join(repr(value).split())
