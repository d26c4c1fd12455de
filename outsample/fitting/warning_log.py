"""Counting the warnings that fits raise, instead of printing each one."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from outsample.core.errors import one_line

_lock = threading.Lock()
_thread = threading.local()
_held = ExitStack()
_holders = 0


@contextmanager
def intercepted() -> Iterator[None]:
    """`catch_warnings` is global, so threads that fit at once have to share one."""
    global _holders
    with _lock:
        if not _holders:
            _held.enter_context(warnings.catch_warnings(action="always"))
            for for_developers in (DeprecationWarning, PendingDeprecationWarning, ResourceWarning):
                warnings.simplefilter("ignore", for_developers)
            warnings.showwarning = _note
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _held.close()


@contextmanager
def noted() -> Iterator[set[str]]:
    """This thread's warnings, within `intercepted`."""
    _thread.seen = seen = set[str]()
    try:
        yield seen
    finally:
        _thread.seen = None


def _note(message: Warning | str, *where: Any, **more: Any) -> None:
    if (seen := getattr(_thread, "seen", None)) is not None:
        seen.add(one_line(message) if isinstance(message, Warning) else message)
