"""Names for models and methods that were given without any."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel


def named_models(given: Any) -> Mapping[Any, Any]:
    """Definitions by name, from one definition, a list of them, or a mapping that names them."""
    if given is None:
        return {}
    if isinstance(given, Mapping) and not _is_a_definition(given):
        return given
    return _named(given if isinstance(given, list | tuple) else [given])


def named_methods(given: Any) -> Mapping[Any, Any]:
    """As for models, except that a list of (train, test) pairs is one method."""
    if isinstance(given, list | tuple) and given and isinstance(given[0], list | tuple):
        return _named([given])
    return named_models(given)


def numbered(names: Sequence[str]) -> list[str]:
    """The names made unique: a second "tree" becomes "tree_2"."""
    counts = [names[: i + 1].count(name) for i, name in enumerate(names)]
    return [name if n == 1 else f"{name}_{n}" for name, n in zip(names, counts, strict=True)]


def _is_a_definition(given: Mapping[Any, Any]) -> bool:
    """As opposed to models by name, one of which may be called "frozen"."""
    if "kind" in given:
        return True
    keys = [key for key in given if key != "threshold" or not isinstance(given[key], float)]
    return keys in (["frozen"], ["column"]) and not isinstance(given[keys[0]], Mapping)


def _named(definitions: Sequence[Any]) -> dict[str, Any]:
    return dict(zip(numbered([_name(each) for each in definitions]), definitions, strict=True))


def _name(definition: Any) -> str:
    if isinstance(definition, Mapping | BaseModel):
        keys = dict(definition)
        if keys.get("frozen") is not None:
            return "frozen"
        return (
            _name(keys["kind"])
            if keys.get("kind") is not None
            else str(keys.get("column") or "unnamed")
        )
    if isinstance(definition, str):
        return definition.replace(":", ".").rpartition(".")[2]
    if hasattr(definition, "fit") or hasattr(definition, "split"):
        return str(getattr(definition, "__name__", type(definition).__name__))
    return "predefined"
