"""Pickles that carry the user's own code, and digests of them."""

import pickle
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from hashlib import sha256
from io import BytesIO
from os import PathLike
from os.path import exists
from types import FunctionType, ModuleType
from typing import Any
from uuid import uuid4

import cloudpickle

from outsample.system.provenance import library_digest, own_modules

# What every fit runs through, whatever the estimator.
_ALWAYS_USED = ("numpy", "pandas", "scipy", "sklearn")

_CACHED = type(lru_cache(len))

_registry = threading.Lock()  # cloudpickle has one registry for the whole process


class CodePickler(cloudpickle.Pickler):  # type: ignore[misc]
    """cloudpickle sends a cached function by name, even from a module that goes by value."""

    def reducer_override(self, value: Any) -> Any:
        if (
            isinstance(value, _CACHED)
            and super().reducer_override(value.__wrapped__) is not NotImplemented
        ):
            return lru_cache, (value.__wrapped__,)
        return super().reducer_override(value)


def pack(value: object) -> bytes:
    """The user's own modules go by value: a worker may lack them, or hold an older version."""
    with _own_code_by_value():
        for _ in range(5):
            # A fit in another thread may cache something in `value` while it is being read.
            with suppress(RuntimeError):
                return _dumps(value)
        return _dumps(value)


def _dumps(value: object) -> bytes:
    CodePickler(file := BytesIO()).dump(value)
    return file.getvalue()


@dataclass(frozen=True)
class Fingerprint:
    digest: str  # equal only for equal values and equal code
    # Whether installed libraries and plain values decide all that it does. The user's own code,
    # or a file that a parameter names, may act differently tomorrow.
    self_contained: bool


def fingerprint(value: object) -> Fingerprint:
    """A value that cannot be pickled equals nothing, itself included."""
    try:
        with _own_code_by_value():
            seen = _Inspector(value)
            libraries = None if seen.reaches_out else library_digest(seen.modules)
            if libraries is None:
                return Fingerprint(seen.digest, self_contained=False)
            # Without its memo, a pickle does not depend on which equal values are one object.
            return Fingerprint(_Inspector(value, memo=False).digest + libraries, True)
    except (pickle.PicklingError, TypeError, ValueError, AttributeError, RuntimeError):
        return Fingerprint(uuid4().hex, self_contained=False)


class _Inspector(CodePickler):
    """Pickles a value for its digest, and notes what it refers to."""

    def __init__(self, value: object, memo: bool = True) -> None:
        super().__init__(file := BytesIO())
        self.fast = not memo
        self.modules = set(_ALWAYS_USED)
        self.reaches_out = False
        self.dump(value)
        self.digest = sha256(file.getbuffer()).hexdigest()

    def persistent_id(self, value: object) -> None:
        # Column names may match files by chance, but seldom ones with a suffix or a folder.
        if isinstance(value, str) and {*"./\\"} & {*value} and exists(value):  # noqa: PTH110
            self.reaches_out = True

    def reducer_override(self, value: Any) -> Any:
        module = value.__name__ if isinstance(value, ModuleType) else type(value).__module__
        if isinstance(value, type | FunctionType):
            module = str(value.__module__)
        self.modules.add(module.partition(".")[0])
        if callable(value):  # a decorated function is pickled by its name, whoever wrote it
            self.modules.add((getattr(value, "__module__", None) or module).partition(".")[0])
        reduced = super().reducer_override(value)
        by_value = reduced is not NotImplemented and module != "builtins"
        self.reaches_out |= by_value or isinstance(value, PathLike)
        if by_value and isinstance(value, type):
            # cloudpickle gives each class a random id, which differs between processes.
            make, arguments, *state = reduced
            named = [each for each in arguments if not isinstance(each, str)]
            return make, (value.__qualname__, *named), *state
        return reduced


@contextmanager
def _own_code_by_value() -> Iterator[None]:
    with _registry, ExitStack() as registered:
        for name in set(own_modules().values()) - cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(sys.modules[name])
            registered.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        yield
