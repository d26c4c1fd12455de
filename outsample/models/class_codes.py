"""Parameters that name labels, rewritten to name the codes that estimators are given."""

from collections.abc import Mapping
from copy import copy
from typing import Any

from outsample.core.errors import InputError, suggest


def with_codes(params: Mapping[str, Any], classes: tuple[Any, ...]) -> dict[str, Any]:
    """Those of the parameters that had to change."""
    coded = {name: _coded(name, value, classes) for name, value in params.items() if classes}
    return {name: value for name, value in coded.items() if value is not params[name]}


def _coded(name: str, value: Any, classes: tuple[Any, ...]) -> Any:
    name = name.rpartition("__")[2]
    if name == "class_weight" and isinstance(value, Mapping):
        return {_code(label, classes): weight for label, weight in value.items()}
    if name in ("constant", "pos_label") and value is not None:
        return _code(value, classes)
    if name in ("param_grid", "param_distributions", "scoring"):
        if isinstance(value, list):
            return [_coded(name, each, classes) for each in value]
        if isinstance(value, Mapping) and name == "scoring":
            return {key: _coded(name, each, classes) for key, each in value.items()}
        if isinstance(value, Mapping):
            return {
                key: [_coded(key, v, classes) for v in each] if isinstance(each, list) else each
                for key, each in value.items()
            }
        if changed := with_codes(getattr(value, "_kwargs", {}), classes):
            value = copy(value)
            value._kwargs = value._kwargs | changed
    return value


def _code(label: Any, classes: tuple[Any, ...]) -> int:
    if label in classes:
        return classes.index(label)
    spellings = [str(known).casefold() for known in classes]
    if str(label).casefold() not in spellings:
        raise InputError(f'"{label}" is not a class. {suggest(label, classes)}')
    return spellings.index(str(label).casefold())
