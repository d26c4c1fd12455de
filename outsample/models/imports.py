"""Finding the object that a config's import path names. Nothing else is ever called."""

import re
import sys
from collections.abc import Callable
from importlib import import_module, invalidate_caches
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from outsample.core.errors import InputError, one_line, suggest
from outsample.models.traits import traits

_PATH = re.compile(r"(\w+(?:\.\w+)*)[.:](\w+)")

# Modules that were found beside a config, and that config's folder.
_beside: dict[str, Path] = {}


def is_estimator(thing: Any) -> bool:
    """Whether it is an estimator or an estimator's class, judged without running any of it."""
    kind = thing if isinstance(thing, type) else type(thing)
    if traits(thing).inputs.frozen:  # it borrows its methods from the model inside
        return is_estimator(thing.estimator)
    return all(hasattr(kind, method) for method in ("fit", "predict", "get_params", "set_params"))


def import_estimator(path: str, folder: Path) -> Any:
    fix = "Name a class or an object that has fit, predict, get_params and set_params."
    return import_named(path, folder, is_estimator, "estimator", fix)


def import_named(path: str, folder: Path, suits: Callable[[Any], bool], noun: str, fix: str) -> Any:
    """`package.Class` or `module:object`, installed or in `folder`."""
    match = _PATH.fullmatch(path)
    if not match:
        raise InputError(f'"{path}" is not an import path. Write package.Class or module:object.')
    module_name, name = match.groups()
    parts = module_name.split(".")
    # Importing runs a module. Some standard and __main__ modules act when run, and none of them
    # holds an estimator.
    harmless = parts[0] not in sys.stdlib_module_names and "__main__" not in parts[1:]
    module = _import(module_name, folder.resolve()) if harmless else None
    if module and not hasattr(module, name):
        known = [key for key, value in vars(module).items() if suits(value)]
        hint = suggest(name, known) if known else f"It holds no {noun}."
        raise InputError(f'the module {module_name} has no "{name}". {hint}')
    if not module or not suits(getattr(module, name)):
        raise InputError(f'"{path}" is not {"an" if noun[0] in "aeiou" else "a"} {noun}. {fix}')
    return getattr(module, name)


def _import(name: str, folder: Path) -> ModuleType:
    for stale in [known for known, home in _beside.items() if home != folder]:
        del _beside[stale]
        sys.modules.pop(stale, None)
    before = set(sys.modules)
    sys.path.insert(0, str(folder))
    invalidate_caches()
    try:
        module = import_module(name)
    except (Exception, SystemExit) as error:
        raise InputError(
            f"cannot import {name} ({one_line(error)}). "
            "Install it, or put a working module beside the config."
        ) from None
    finally:
        sys.path.remove(str(folder))
    for new in set(sys.modules) - before:
        file = getattr(sys.modules[new], "__file__", None)
        top = folder / new.partition(".")[0]
        if file and (Path(file).is_relative_to(top) or Path(file) == top.with_suffix(".py")):
            _beside[new] = folder
            cloudpickle.register_pickle_by_value(sys.modules[new])  # workers cannot import it
    return module
