"""Ctrl-C and SIGTERM end a command promptly, even while compiled code is fitting."""

import os
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from contextvars import copy_context
from typing import TypeVar

T = TypeVar("T")

_SIGNALS = [signal.SIGINT, signal.SIGTERM]
if sys.platform == "win32":
    _SIGNALS.append(signal.SIGBREAK)  # how one process asks another to stop there
_SECONDS_TO_UNWIND = 5
_SECONDS_TO_CLEAN_UP = 3

_cleanups: list[Callable[[], object]] = []


class Interrupted(KeyboardInterrupt):
    def __init__(self, signal_number: int) -> None:
        super().__init__()
        self.exit_code = 128 + signal_number


@contextmanager
def prompt_exit() -> Iterator[None]:
    """Raise Interrupted on these signals, and end the process if that does not unwind in time.

    Python runs signal handlers between bytecodes, which a long fit in C may not reach for minutes.
    The wake-up socket is written as soon as the signal arrives, so a thread watches that.
    """

    received: list[int] = []

    def interrupt(number: int, frame: object) -> None:
        received.append(number)
        raise Interrupted(number)

    reader, writer = socket.socketpair()
    writer.setblocking(False)
    handlers = {number: signal.signal(number, interrupt) for number in _SIGNALS}
    previous = signal.set_wakeup_fd(writer.fileno())
    threading.Thread(target=_watch, args=[reader], daemon=True).start()
    try:
        yield
    except Exception:
        if received:  # a library, such as pydantic, has turned the interruption into its own error
            raise Interrupted(received[0]) from None
        raise
    finally:
        signal.set_wakeup_fd(previous)
        writer.close()
        for number, handler in handlers.items():
            signal.signal(number, handler)


@contextmanager
def when_interrupted(cleanup: Callable[[], object]) -> Iterator[None]:
    """Call `cleanup` if the block is interrupted, even if the process must exit inside it."""
    _cleanups.append(cleanup)
    try:
        yield
    except Exception:  # an ordinary error is not an interruption
        raise
    except BaseException:
        _attempt(cleanup)
        raise
    finally:
        _cleanups.remove(cleanup)


def within(seconds: float | None, call: Callable[[], T]) -> T:
    """The call's result, or TimeoutError. A call that hangs does not hold up the process's exit."""
    outcome: Future[T] = Future()

    def work() -> None:
        try:
            outcome.set_result(call())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=copy_context().run, args=[work], daemon=True).start()
    return outcome.result(seconds)


def _attempt(cleanup: Callable[[], object]) -> None:
    with suppress(Exception):
        within(_SECONDS_TO_CLEAN_UP, cleanup)


def _run_cleanups() -> None:
    for cleanup in reversed(_cleanups):
        cleanup()


def _watch(reader: socket.socket) -> None:
    with reader:
        while received := reader.recv(1):
            if received[0] in _SIGNALS:
                threading.Event().wait(_SECONDS_TO_UNWIND)
                _attempt(_run_cleanups)
                os._exit(Interrupted(received[0]).exit_code)
