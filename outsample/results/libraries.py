"""The libraries that a model's code comes from, beyond those that every run uses."""

import sys
from collections.abc import Iterator
from functools import cache
from importlib.metadata import distributions
from types import FunctionType, ModuleType
from typing import Any

from outsample.models.model import Model
from outsample.models.parts import Part

_IN_EVERY_RUN = {"outsample", "sklearn", "numpy", "scipy", "pandas", *sys.stdlib_module_names}


def libraries_of(model: Model) -> dict[str, str]:
    """Their versions, by the names under which they are imported."""
    if model.built_in:
        modules = {type(model.estimator).__module__}
    else:
        modules = set(_modules(model.estimator))
        for values in model.config.tune.values():
            if isinstance(values, list):
                modules.update(name for value in values for name in _modules(value))
    packages = _packages(modules)
    # The user's own module has no version, but may wrap a library that it imports.
    own = [name for name in modules if any(not _version(each) for each in _packages({name}))]
    packages |= _packages({used for name in own for used in _imported_by(name)})
    return {name: version for name in sorted(packages) if (version := _version(name))}


def _modules(value: Any) -> Iterator[str]:
    parts = list(Part.of(value).walk()) if hasattr(value, "get_params") else []
    for each in [
        value,
        *(held for part in parts for _, held in [("", part.estimator), *part.params]),
    ]:
        if isinstance(each, FunctionType):
            yield str(each.__module__)
        else:
            yield from (base.__module__ for base in type(each).__mro__)


def _imported_by(module: str) -> Iterator[str]:
    for value in list(getattr(sys.modules.get(module), "__dict__", {}).values()):
        if isinstance(value, ModuleType):
            yield value.__name__
        elif isinstance(value, type | FunctionType):
            yield str(value.__module__)


def _packages(modules: set[str]) -> set[str]:
    return {name.partition(".")[0] for name in modules} - _IN_EVERY_RUN


@cache
def _version(package: str) -> str | None:
    """A package's own word comes first, since its distribution may have another name."""
    own = getattr(sys.modules.get(package), "__version__", None)
    return str(own) if own else next((each.version for each in distributions(name=package)), None)
