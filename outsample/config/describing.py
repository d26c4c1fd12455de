"""Any value of a config, as something that can be printed and stored."""

import re
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from outsample.core.secrets import MASK, could_be_secret, is_secret_name, masked, secrets_in


def describe(value: Any) -> Any:
    """`plain`, with secrets masked. Values that differ may be described alike, so it is no key."""
    return _masked(plain(value), secrets_in(value), named=False)


def describe_config(config: Mapping[str, Any]) -> dict[str, Any]:
    """A dumped config. Users name models and methods, and one called "secret" is no secret."""
    return {
        key: {name: describe(each) for name, each in section.items()}
        if key in ("models", "methods")
        else describe(section)
        for key, section in config.items()
    }


def plain(value: Any) -> Any:
    """Plain values as they are; any other object as one line of text, without its secrets."""
    if isinstance(value, np.generic | np.ndarray):
        return plain(value.tolist())
    if value is None or isinstance(value, str | bool | int | float):
        return value
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    if isinstance(value, Mapping):
        return {str(key): plain(each) for key, each in value.items()}
    if name := getattr(value, "__name__", None):
        return name
    # scikit-learn wraps a long string over several lines, which would split a secret.
    text = re.sub(r"(?<= |n)'\n +'", "", repr(value))
    return masked(" ".join(text.split()), secrets_in(value))


def _masked(value: Any, secrets: Collection[str], named: bool) -> Any:
    if isinstance(value, list):
        return [_masked(each, secrets, named) for each in value]
    if isinstance(value, dict):
        return {
            key: _masked(each, secrets, named or is_secret_name(key)) for key, each in value.items()
        }
    if named and could_be_secret(value):
        return MASK
    return masked(value, secrets) if isinstance(value, str) else value
