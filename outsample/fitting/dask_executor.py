"""The executor for a Dask cluster."""

import logging
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any, cast

from outsample.core.errors import RunError, one_line
from outsample.fitting.batches import Batch
from outsample.fitting.executors import Executor
from outsample.fitting.fit import Fitter, Record


class DaskExecutor(Executor):
    """The plan is a task's result, so Dask makes it again if the worker that holds it is lost."""

    def __init__(self, fitter: Fitter, on_record: Callable[[Record], None], address: str) -> None:
        super().__init__(fitter, on_record)
        try:
            from distributed import Client
        except ImportError:
            raise RunError('--dask needs Dask. Install outsample with its "dask" extra.') from None
        try:
            packed = fitter.pack()
        except Exception as error:
            raise RunError(f"cannot send the models to Dask: {one_line(error)}") from None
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
            plan = self._client.submit(bytes, packed)
        threads = self._client.nthreads()
        self._runners = sum(threads.values())
        for worker, count in threads.items():
            # Dask runs a task where its input is, so each worker gets a copy of its own.
            copy = self._client.submit(
                bytes, plan, workers=[worker], allow_other_workers=True, pure=False
            )
            for spare in [0] * count + [2 * self._runners]:  # one more keeps a batch queued
                self._start(partial(self._serve, partial(self._run, copy), spare))

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        super().__exit__(kind, *details)
        with suppress(TimeoutError):
            self._client.close(timeout=5)
        self._log.setLevel(self._log_level)

    def _run(self, plan: Any, batch: Batch) -> Record:
        try:
            record: Record = self._client.submit(_fit, plan, batch, pure=False).result()
        except Exception as error:
            cause = one_line(error)
            raise RunError(f"the Dask cluster could not fit {batch.model}: {cause}") from None
        return record


@lru_cache(maxsize=1)
def _unpacked(packed: bytes) -> Fitter:
    return Fitter.unpack(packed)


def _fit(packed: bytes, batch: Batch) -> Record:
    return _unpacked(packed)(batch)
