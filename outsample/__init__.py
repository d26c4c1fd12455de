"""How well a model will do on new data, how sure that is, and whether it beats another."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from outsample.core.errors import InputError, RunError

if TYPE_CHECKING:
    from outsample.api import evaluate
    from outsample.results.result import Result

__all__ = ["InputError", "Result", "RunError", "evaluate"]

_HOMES = {"evaluate": "outsample.api", "Result": "outsample.results.result"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `outsample --help` does not wait for scikit-learn."""
    if name == "flows":
        return import_module("outsample.flows")
    if name not in _HOMES:
        raise AttributeError(f"module 'outsample' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
