"""Places where a batch can run: this process, a worker process, or a Dask cluster.

A lane is a function from a batch to its record. Other processes get the plan once, as bytes.
"""

import logging
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import lru_cache
from typing import Any, cast

import cloudpickle
from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from outsample.core.errors import RunError, one_line
from outsample.fitting.batches import Batch
from outsample.fitting.fit import Record, fit_batch
from outsample.fitting.plan import Plan
from outsample.fitting.workspace import Workspace
from outsample.system.provenance import own_modules

Lane = Callable[[Batch], Record]

IDLE_SECONDS = 300

_idle: list["Process"] = []  # kept warm for the next evaluation
_packing = threading.Lock()  # cloudpickle's registry is global
_installed: list[Workspace] = []  # in a worker process


def pack(plan: Plan) -> bytes:
    """The user's own modules go by value: a worker may lack them, or hold an older version."""
    with _packing, ExitStack() as registered:
        names = set(own_modules().values()) - cloudpickle.list_registry_pickle_by_value()
        for module in (sys.modules[name] for name in names if sys.modules[name].__name__ == name):
            cloudpickle.register_pickle_by_value(module)
            registered.callback(cloudpickle.unregister_pickle_by_value, module)
        for _ in range(5):
            with suppress(RuntimeError):  # a fit that is at work has just cached something in it
                return bytes(cloudpickle.dumps(plan))
        return bytes(cloudpickle.dumps(plan))


class Process:
    """One worker process, which ends with its parent."""

    def __init__(self) -> None:
        self._pool = ProcessPoolExecutor(1, initializer=_follow, initargs=(os.getpid(),))

    @classmethod
    def take(cls) -> "Process":
        with suppress(IndexError):
            process = _idle.pop()
            process._expiry.cancel()
            return process
        return cls()

    def install(self, plan: bytes) -> None:
        self._pool.submit(_install, plan).result()

    def fit(self, batch: Batch) -> Record:
        try:
            record: Record = self._pool.submit(_fit_installed, batch).result()
        except BrokenProcessPool:
            raise RunError(
                f"a worker process died while fitting {', '.join(batch.models)}. "
                "If it ran out of memory, use fewer jobs."
            ) from None
        return record

    def release(self) -> None:
        try:
            self._pool.submit(_install, None)
        except (BrokenProcessPool, RuntimeError):
            return
        self._expiry = threading.Timer(IDLE_SECONDS, self._expire)
        self._expiry.daemon = True
        self._expiry.start()
        _idle.append(self)

    def _expire(self) -> None:
        with suppress(ValueError):  # it has just been taken
            _idle.remove(self)
            self.kill()

    def kill(self) -> None:
        self._pool.shutdown(kill_workers=True)


def any_idle() -> bool:
    return bool(_idle)


def stop_processes() -> None:
    """End the worker processes that are being kept warm."""
    while _idle:
        _idle.pop().kill()


def _follow(parent: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C does
    threading.Thread(target=watch, daemon=True).start()


def _install(plan: bytes | None) -> None:
    _installed[:] = [] if plan is None else [Workspace(cloudpickle.loads(plan))]


def _fit_installed(batch: Batch) -> Record:
    return fit_batch(_installed[0], batch)


class Cluster:
    """A Dask cluster. The plan is a task's result, so Dask makes it again if its worker is lost."""

    def __init__(self, address: str, plan: bytes) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise RunError('--dask needs Dask. Install outsample with its "dask" extra.') from None
        try:
            self._client = cast(Any, Client)(address, timeout=10, set_as_default=False)
            self._client.wait_for_workers(1, timeout=60)
        except (OSError, ValueError) as error:
            raise RunError(f"no Dask workers answer at {address}: {one_line(error)}") from None
        # Dask logs tracebacks for what it also raises, and warns of the size of any real table.
        self._log = logging.getLogger("distributed.client")
        self._log_level = self._log.level
        self._log.setLevel(logging.CRITICAL)
        with warnings.catch_warnings(action="ignore"):
            self._plan = self._client.submit(bytes, plan)
        self.slots = int(sum(self._client.nthreads().values()))

    def fit(self, batch: Batch) -> Record:
        try:
            future = self._client.submit(_fit_sent, self._plan, batch, pure=False)
            record: Record = future.result()
        except Exception as error:
            raise RunError(f"the Dask cluster could not fit a batch: {one_line(error)}") from None
        return record

    def close(self) -> None:
        with suppress(TimeoutError):
            self._client.close(timeout=5)
        self._log.setLevel(self._log_level)


@lru_cache(maxsize=1)
def _received(plan: bytes) -> Workspace:
    return Workspace(cloudpickle.loads(plan))


def _fit_sent(plan: bytes, batch: Batch) -> Record:
    return fit_batch(_received(plan), batch)
