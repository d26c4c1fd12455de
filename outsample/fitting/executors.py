"""Executors run batches on several cores, and hand the records back in the order given."""

import pickle
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from functools import partial
from typing import Self

from joblib import cpu_count

from outsample.core.errors import InputError, RunError, one_line
from outsample.core.finding import Finding
from outsample.fitting.batches import Batch
from outsample.fitting.fit import Fitter, Record
from outsample.models.model import Model
from outsample.system.workers import Worker, WorkerDiedError, WorkerError, any_idle

# Seconds of remaining work for which a worker process is worth starting, or waking.
WORTH_STARTING, WORTH_WAKING = 0.4, 0.04
# Short evaluations and short rounds add up. After this many seconds of them, one is started anyway.
MOST_UNSHARED = 0.5
# From this size on, a shortcut's time goes to arithmetic that needs no interpreter. Threads then
# share that work, and the table with it.
CELLS_FOR_THREADS = 50_000
CELLS_SENT_PER_SECOND = 10_000_000
# Each thread runs at most this many batches ahead of the caller, which bounds memory.
AHEAD = 8

Runner = Callable[[Batch], Record]


class Executor:
    """A queue of batches, and threads that each pass them to one place to be run.

    The caller only waits, so it stays free to log and to be interrupted.
    """

    def __init__(self, fitter: Fitter, on_record: Callable[[Record], None]) -> None:
        self.findings: set[Finding] = set()
        self._fitter = fitter
        self._on_record = on_record  # called as soon as a batch ends, in whatever order
        self._queue: deque[tuple[Batch, Future[Record]]] = deque()
        self._changed = threading.Condition()
        self._runners = 0
        self._failure: BaseException | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        with self._changed:
            self._fitter.stopped.set()
            self._changed.notify_all()

    def map(self, batches: Sequence[Batch]) -> Iterator[Record]:
        began, unsent, sent = time.monotonic(), deque(batches), deque[Future[Record]]()
        in_turn = all(batch.alone for batch in batches)  # each of these uses every core
        while unsent or sent:
            with self._changed:
                while unsent and len(sent) < (1 if in_turn else AHEAD * self._runners):
                    sent.append(Future())
                    self._queue.append((unsent.popleft(), sent[-1]))
                self._changed.notify_all()
            while True:
                waiting = 0 if in_turn else len(unsent) + len(self._queue)
                pause = self._grow(time.monotonic() - began, len(batches) - waiting, waiting)
                if wait([sent[0]], pause).done:
                    break
            yield sent.popleft().result()

    def _grow(self, seconds: float, started: int, waiting: int) -> float:
        """Add runners if that pays, and say how many seconds later to ask again."""
        return 0.5

    def _start(self, work: Callable[[], None]) -> None:
        threading.Thread(target=work, daemon=True).start()

    def _serve(self, run: Runner, spare: int = 0, only_solved: bool = False) -> None:
        """Take batches until the end, but leave the last `spare` ones to other threads."""
        stopped = self._fitter.stopped

        def has_work() -> bool:
            return len(self._queue) > spare and (self._queue[0][0].solved or not only_solved)

        while True:
            with self._changed:
                self._changed.wait_for(lambda: stopped.is_set() or has_work())
                if stopped.is_set():
                    return
                batch, future = self._queue.popleft()
                self._changed.notify_all()  # the next batch may suit a thread that this one did not
            if self._failure:  # the run is about to end, and further fits could be lost
                future.set_exception(self._failure)
                continue
            try:
                record = run(batch)
                if not stopped.is_set():
                    self._on_record(record)
                future.set_result(record)
            except BaseException as error:
                self._failure = error
                future.set_exception(error)


class LocalExecutor(Executor):
    """This process fits from the start. Workers join once the remaining work is worth their start.

    With `isolate`, code that is neither ours nor scikit-learn's runs only in workers, so that a
    crash in it can be named.
    """

    _unshared = 0.0  # seconds for which this process has had work that it could have shared

    def __init__(
        self, fitter: Fitter, on_record: Callable[[Record], None], jobs: int | None, isolate: bool
    ) -> None:
        if jobs == 0:
            raise InputError("jobs cannot be 0. Give a number of cores, or -1 for all.")
        super().__init__(fitter, on_record)
        jobs = jobs or 1
        self._jobs = jobs if jobs > 0 else cpu_count() + 1 + jobs
        models = fitter.plan.models.values()
        self._isolated = {model.name for model in models if isolate and _is_foreign(model)}
        self._stand_in: Runner | None = None  # for this process, in isolated batches
        self._workers: list[Worker] = []
        self._sending = threading.Lock()
        self._packed = b""
        self._runners = 1
        self._in_threads = fitter.plan.dataset.X.size >= CELLS_FOR_THREADS and self._jobs > 1
        self._threads = 1
        self._asked = time.monotonic()
        self._start(partial(self._serve, self._run_here))

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        super().__exit__(kind, *details)
        with self._sending:
            for worker in self._workers:
                if kind:
                    worker.kill()
                else:
                    worker.submit(_install, b"", "ending")
                    worker.release()

    def _run_here(self, batch: Batch) -> Record:
        if batch.model not in self._isolated:
            return self._fitter(batch)
        self._stand_in = self._stand_in or self._new_worker() or self._fitter
        return self._stand_in(batch)

    def _grow(self, seconds: float, started: int, waiting: int) -> float:
        now = time.monotonic()
        passed, self._asked = min(now - self._asked, seconds), now
        with self._changed:
            solved = self._in_threads and bool(self._queue) and self._queue[0][0].solved
        while solved and waiting and self._threads < min(self._jobs, AHEAD):
            self._threads += 1
            self._start(partial(self._serve, self._run_here, only_solved=True))
        if self._runners >= self._jobs or self.findings or solved:
            return 0.5
        if waiting and self._runners == 1 and not any_idle():
            LocalExecutor._unshared += passed
        worth = WORTH_WAKING if any_idle() else WORTH_STARTING
        worth += self._fitter.plan.dataset.X.size / CELLS_SENT_PER_SECOND
        left = seconds / max(started, 1) * waiting
        if LocalExecutor._unshared > MOST_UNSHARED + worth - WORTH_STARTING and waiting:
            LocalExecutor._unshared, seconds, left = 0, max(seconds, worth), max(left, worth)
        while seconds > worth / 4 and self._runners < min(
            self._jobs, waiting + 1, left // worth + 1
        ):
            self._runners += 1
            self._start(self._serve_worker)
        return 0.01

    def _serve_worker(self) -> None:
        if run := self._new_worker():
            # A second thread keeps a batch queued in the worker, except near the end.
            self._start(partial(self._serve, run, spare=2 * self._runners))
            self._serve(run)

    def _new_worker(self) -> Runner | None:
        """It is given no batch until it has the plan, so the others never wait for its start."""
        try:
            with self._sending:
                if self._fitter.stopped.is_set():
                    return None
                self._workers.append(worker := Worker.take())
                self._packed = self._packed or self._fitter.pack()
                installed = worker.submit(_install, self._packed, "starting")
            installed.result()
        except Exception as error:
            cause = error if isinstance(error, WorkerError) else one_line(error)
            message = f"A worker could not start, so its fits ran in the main process: {cause}"
            self.findings.add(Finding("worker_failed", message))
            return None
        return partial(_run_in, worker)


def _is_foreign(model: Model) -> bool:
    parts = [model.estimator, *model.estimator.get_params().values()]
    parts += [value for values in model.config.tune.values() for value in values]
    modules = {str(getattr(part, "__module__", "sklearn")).partition(".")[0] for part in parts}
    return not modules <= {"sklearn", "outsample", "numpy", "builtins"}


def _run_in(worker: Worker, batch: Batch) -> Record:
    try:
        answer = worker.submit(_fit_installed, pickle.dumps(batch), f"fitting {batch.model}")
        record: Record = pickle.loads(answer.result())
    except WorkerDiedError as death:
        raise RunError(f"{death}. If it ran out of memory, use fewer jobs.") from None
    except WorkerError as error:
        raise RunError(f"a worker could not fit {batch.model}: {error}") from None
    return record


_installed: list[Fitter] = []  # in a worker process


def _install(packed: bytes) -> None:
    """Nothing, at the end of an evaluation, frees the table."""
    _installed.clear()
    if packed:
        _installed.append(Fitter.unpack(packed))


def _fit_installed(batch: bytes) -> Record:
    return _installed[0](pickle.loads(batch))
