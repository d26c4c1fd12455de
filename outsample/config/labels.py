"""Labels for models and methods that were given without any."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from pydantic import BaseModel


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


def labelled_models(given: Any) -> Mapping[Any, Any]:
    if given is None:
        return {}
    if isinstance(given, Mapping) and "kind" not in given:
        return given
    return _label(given if isinstance(given, list | tuple) else [given])


def labelled_methods(given: Any) -> Mapping[Any, Any]:
    """As for models, except that a list of (train, test) pairs is one method."""
    if isinstance(given, list | tuple) and given and isinstance(given[0], list | tuple):
        return _label([given])
    return labelled_models(given)


def numbered(names: Sequence[str]) -> list[str]:
    """The names, with a number on each repetition."""
    counts = [names[: i + 1].count(name) for i, name in enumerate(names)]
    return [name if n == 1 else f"{name}_{n}" for name, n in zip(names, counts, strict=True)]


def _label(definitions: Sequence[Any]) -> dict[str, Any]:
    return dict(zip(numbered([_name(each) for each in definitions]), definitions, strict=True))


def _name(definition: Any) -> str:
    if isinstance(definition, Mapping | BaseModel):
        return _name(dict(definition).get("kind", "unnamed"))
    if isinstance(definition, str):
        return definition.replace(":", ".").rpartition(".")[2]
    if hasattr(definition, "fit") or hasattr(definition, "split"):
        return str(getattr(definition, "__name__", type(definition).__name__))
    return "predefined"
