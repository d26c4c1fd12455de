"""The conditions under which every fit runs, so that no result depends on where it ran.

Most of them hold for the whole process. Threads that fit at once therefore share one setting,
which the first makes and the last undoes.
"""

import faulthandler
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import Any

from sklearn import config_context
from threadpoolctl import get_cached_controller

from outsample.core.errors import one_line

_thread = threading.local()


class _Shared:
    """A context that is open for as long as any thread is inside it."""

    def __init__(self, context: Callable[[], AbstractContextManager[Any]]) -> None:
        self._context = context
        self._lock = threading.Lock()
        self._open = ExitStack()
        self._inside = 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._open.enter_context(self._context())
            self._inside += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._open.close()


@contextmanager
def _blas_limit(threads: int | None) -> Iterator[None]:
    """A limit that one thread sets and another may undo. None only restores the number of threads.

    threadpoolctl obeys only the thread that last set a limit, until that thread leaves a `with`.
    """
    limit = _pools("blas").limit(limits=threads)
    with _pools("blas").limit():
        pass
    try:
        yield
    finally:
        with limit:  # leaving it restores what it found
            pass


@contextmanager
def _warnings_noted() -> Iterator[None]:
    with warnings.catch_warnings(action="always"):
        for for_developers in (DeprecationWarning, PendingDeprecationWarning, ResourceWarning):
            warnings.simplefilter("ignore", for_developers)
        warnings.showwarning = _note
        yield


@contextmanager
def _stack_on_crash() -> Iterator[None]:
    """A process that crashes cannot name the estimator afterwards, but its stack does."""
    with ExitStack() as stack:
        if sys.__stderr__ and not faulthandler.is_enabled():
            faulthandler.enable(2, all_threads=False)
            stack.callback(faulthandler.disable)
        yield


def _autologging_off() -> AbstractContextManager[Any]:
    """`mlflow.autolog()` would make a run for every fit. It is never on unless MLflow is loaded."""
    loaded = sys.modules.get("mlflow.utils.autologging_utils")
    return loaded.disable_autologging() if loaded else nullcontext()


_AUTOLOGGING_OFF = _Shared(_autologging_off)
_WARNINGS_NOTED = _Shared(_warnings_noted)
_STACK_ON_CRASH = _Shared(_stack_on_crash)
# scikit-learn limits BLAS by itself in places, and two threads that do so can leave it at 1.
_BLAS_RESTORED = _Shared(lambda: _blas_limit(None))
_ONE_BLAS_THREAD = _Shared(lambda: _blas_limit(1))


@contextmanager
def fitting_conditions(
    sklearn_config: Mapping[str, Any], alone: bool, in_worker: bool = False
) -> Iterator[None]:
    """One thread to a fit, unless it is alone: sums and ties vary with the number of threads."""
    with _WARNINGS_NOTED, _BLAS_RESTORED, config_context(**sklearn_config), ExitStack() as more:
        more.enter_context(_AUTOLOGGING_OFF)
        if not in_worker:
            more.enter_context(_STACK_ON_CRASH)
        if not alone:
            more.enter_context(_ONE_BLAS_THREAD)
            more.enter_context(_pools("openmp").limit(limits=1))  # this one is per thread
        yield


@contextmanager
def noted_warnings() -> Iterator[set[str]]:
    """This thread's warnings, under `fitting_conditions`."""
    outer = getattr(_thread, "seen", None)
    _thread.seen = seen = set[str]()
    try:
        yield seen
    finally:
        _thread.seen = outer


def _note(message: Warning | str, *where: Any, **more: Any) -> None:
    if (seen := getattr(_thread, "seen", None)) is not None:
        seen.add(one_line(message) if isinstance(message, Warning) else message)


def _pools(api: str) -> Any:
    return get_cached_controller().select(user_api=api)
