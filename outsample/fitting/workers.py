"""Sharing batches between lanes, and handing their records back in the plan's order.

This process always fits, in a thread, so that the caller stays free to log and to be interrupted.
Worker processes join once the remaining work is worth their start, and take no batch until ready.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from multiprocessing import current_process
from typing import Any, Protocol, Self

from joblib import cpu_count

from outsample.core.errors import InputError
from outsample.fitting import lanes
from outsample.fitting.batches import Batch
from outsample.fitting.fit import Record, fit_batch
from outsample.fitting.plan import Plan
from outsample.fitting.warning_log import intercepted
from outsample.fitting.workspace import Workspace

# Seconds of remaining work for which a worker process is worth starting, or waking.
WORTH_STARTING, WORTH_WAKING = 0.4, 0.04
CELLS_SENT_PER_SECOND = 10_000_000
# Lanes run at most this many batches each ahead of the caller, which bounds memory.
AHEAD = 8


class Checkpoint(Protocol):
    def load(self, batch: Batch) -> Record | None: ...
    def save(self, record: Record) -> None: ...


class Workers:
    def __init__(self, plan: Plan, jobs: int | None = -1, dask: str | None = None) -> None:
        if jobs == 0:
            raise InputError("jobs cannot be 0. Give a number of cores, or -1 for all.")
        jobs = jobs or 1
        self.space = Workspace(plan)
        self._dask = dask
        self._spare = (jobs if jobs > 0 else cpu_count() + 1 + jobs) - 1
        if current_process().daemon:  # a pool's worker may have no children
            self._spare = 0
        self._changed = threading.Condition()
        self._waiting: deque[tuple[int, Batch]] = deque()
        self._finished: dict[int, Record] = {}
        self._checkpoint: Checkpoint | None = None
        self._failure: BaseException | None = None
        self._lanes = self._wanted = 0
        self._processes: list[lanes.Process] = []
        self._stack = ExitStack()
        self._packing = threading.Lock()
        self._packed = b""

    def __enter__(self) -> Self:
        if self._dask:
            cluster = lanes.Cluster(self._dask, lanes.pack(self.space.plan))
            self._stack.callback(cluster.close)
            for _ in range(cluster.slots + 1):
                self._start(partial(self._feed, cluster.fit))
            self._spare = 0
            return self
        self._start(partial(self._feed, partial(fit_batch, self.space)))
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: Any) -> None:
        with self._changed:
            self.space.stopped = True
            self._changed.notify_all()
        for process in self._processes:
            process.kill() if kind else process.release()
        self._stack.close()

    def stream(self, batches: Sequence[Batch], checkpoint: Checkpoint | None) -> Iterator[Record]:
        began = time.monotonic()
        with intercepted():
            with self._changed:
                self._checkpoint, self._wanted = checkpoint, 0
                self._waiting.extend(enumerate(batches))
                self._changed.notify_all()
            for number in range(len(batches)):
                with self._changed:
                    self._wanted = number
                    self._changed.notify_all()
                    while number not in self._finished:
                        if self._failure:
                            raise self._failure
                        self._changed.wait(0.01 if self._spare > 0 else 0.5)
                        self._add_processes(time.monotonic() - began, len(batches))
                    record = self._finished.pop(number)
                yield record

    def _add_processes(self, elapsed: float, batches: int) -> None:
        waiting = len(self._waiting)
        left = elapsed / max(batches - waiting, 1) * waiting
        worth = WORTH_WAKING if lanes.any_idle() else WORTH_STARTING
        worth += self.space.dataset.X.size / CELLS_SENT_PER_SECOND
        if elapsed < worth / 4:
            return
        while self._spare > 0 and len(self._processes) < min(waiting, left // worth):
            self._spare -= 1
            self._processes.append(process := lanes.Process.take())
            self._start(partial(self._feed_process, process))

    def _start(self, feed: Callable[[], None]) -> None:
        self._lanes += 1
        threading.Thread(target=feed, daemon=True).start()

    def _feed_process(self, process: lanes.Process) -> None:
        try:
            with self._packing:
                self._packed = self._packed or lanes.pack(self.space.plan)
            process.install(self._packed)
        except Exception:
            return  # the user's model cannot be sent or loaded; the other lanes carry on
        # A second feeder keeps a batch queued for the process, except near the end.
        threading.Thread(target=self._feed, args=(process.fit, True), daemon=True).start()
        self._feed(process.fit)

    def _feed(self, lane: lanes.Lane, queueing: bool = False) -> None:
        def has_work() -> bool:
            if len(self._waiting) <= (2 * self._lanes if queueing else 0):
                return False
            return self._waiting[0][0] < self._wanted + AHEAD * self._lanes

        while True:
            with self._changed:
                self._changed.wait_for(lambda: self.space.stopped or has_work())
                if self.space.stopped:
                    return
                number, batch = self._waiting.popleft()
            try:
                self._finished[number] = self._record(lane, batch)
            except BaseException as error:
                self._failure = self._failure or error
                return
            finally:
                with self._changed:
                    self._changed.notify_all()

    def _record(self, lane: lanes.Lane, batch: Batch) -> Record:
        if self._checkpoint and (saved := self._checkpoint.load(batch)):
            return saved
        record = lane(batch)
        if self._checkpoint and not self.space.stopped:
            self._checkpoint.save(record)
        return record
