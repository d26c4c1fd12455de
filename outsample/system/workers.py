"""Worker processes: each runs the calls that it is sent, in order, and ends with its parent.

Calls and answers are pickles on the worker's standard input and output. The end of that input is
the end of the parent, however it came about.
"""

import atexit
import os
import pickle
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from subprocess import PIPE, Popen
from typing import IO, Any

import cloudpickle
import psutil

from outsample.core.errors import one_line
from outsample.system.children import APART, python_module

IDLE_SECONDS = 300

_idle: list["Worker"] = []  # kept warm for the next evaluation


class WorkerError(Exception):
    """A call raised in the worker. The message is that error in one line."""


class WorkerDiedError(WorkerError):
    """The worker's process ended during a call."""


class Worker:
    def __init__(self) -> None:
        self._process = Popen(
            python_module(__name__),
            stdin=PIPE,
            stdout=PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            **APART,  # the parent alone decides what Ctrl-C does
        )
        self._parent = os.getpid()
        self._calls: deque[tuple[Future[Any], str]] = deque()
        self._sending = threading.Lock()
        self._death: WorkerDiedError | None = None
        threading.Thread(target=self._receive, daemon=True).start()

    @classmethod
    def take(cls) -> "Worker":
        """An idle worker, given our folder, import path and environment; else a new one."""
        with suppress(IndexError):
            while (worker := _idle.pop())._death or worker._parent != os.getpid():
                pass
            worker._expiry.cancel()
            worker.submit(
                _move_to, pickle.dumps((Path.cwd(), sys.path, dict(os.environ))), "starting"
            )
            return worker
        return cls()

    def submit(self, function: Callable[[bytes], Any], argument: bytes, doing: str) -> Future[Any]:
        """The answer comes pickled. `doing` names the call, in case the process dies of it."""
        future: Future[Any] = Future()
        assert self._process.stdin
        with self._sending:
            if self._death:
                future.set_exception(self._death)
                return future
            self._calls.append((future, doing))
            with suppress(OSError):  # it has died, which `_receive` reports
                pickle.dump((pickle.dumps(function), argument), self._process.stdin)
                self._process.stdin.flush()
        return future

    def release(self) -> None:
        """Keep it for a while, since starting one takes seconds."""
        # Windows cannot rename or remove a folder that a process works in.
        self.submit(os.chdir, os.fsencode(Path(sys.executable).anchor), "ending")
        self._expiry = threading.Timer(IDLE_SECONDS, self._expire)
        self._expiry.daemon = True
        self._expiry.start()
        _idle.append(self)

    def kill(self) -> None:
        if self._parent == os.getpid() and self._process.poll() is None:
            _kill_children_of(self._process.pid)
            self._process.kill()
            self._process.wait()

    def _expire(self) -> None:
        with suppress(ValueError):  # it has just been taken
            _idle.remove(self)
            self.kill()

    def _receive(self) -> None:
        assert self._process.stdin and self._process.stdout
        with self._process.stdout as answers, suppress(EOFError, pickle.UnpicklingError):
            while True:
                answer, error = pickle.load(answers)
                future = self._calls.popleft()[0]
                future.set_exception(WorkerError(error)) if error else future.set_result(answer)
        code = self._process.wait()
        how = f"exit code {code}" if code >= 0 else signal.strsignal(-code)
        with self._sending:
            doing = self._calls[0][1] if self._calls else "waiting for work"
            self._death = WorkerDiedError(f"a worker process died while {doing} ({how})")
            for future, _ in self._calls:
                future.set_exception(self._death)
            with suppress(OSError):
                self._process.stdin.close()


def any_idle() -> bool:
    return bool(_idle)


@atexit.register
def stop_idle() -> None:
    while _idle:
        _idle.pop().kill()


def _kill_children_of(pid: int) -> None:
    """An estimator may have started processes of its own."""
    with suppress(psutil.Error):
        for child in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                child.kill()


def _move_to(where: bytes) -> None:
    folder, sys.path[:], environment = pickle.loads(where)
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)


def _serve() -> None:
    """The worker's side. What estimators print goes to stderr, and they read no input."""
    calls, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    waiting: SimpleQueue[tuple[bytes, bytes]] = SimpleQueue()
    threading.Thread(target=_read_until_the_end, args=[calls, waiting], daemon=True).start()
    with suppress(BrokenPipeError):
        while True:
            pickle.dump(_answer(*waiting.get()), answers)
            answers.flush()
    _end()


def _answer(function: bytes, argument: bytes) -> tuple[bytes | None, str | None]:
    try:
        return cloudpickle.dumps(pickle.loads(function)(argument)), None
    except Exception as error:
        return None, one_line(error)


def _read_until_the_end(calls: IO[bytes], waiting: SimpleQueue[tuple[bytes, bytes]]) -> None:
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            waiting.put(pickle.load(calls))
    _end()


def _end() -> None:
    _kill_children_of(os.getpid())
    os._exit(0)


if __name__ == "__main__":
    _serve()
