"""Stdout as another program reads it: it holds only results, and the reader may leave early."""

import ctypes
import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any, TextIO, cast


@contextmanager
def diverted() -> Iterator[None]:
    """Send to stderr whatever estimators print, from Python, from C or in a worker."""
    sys.stdout.flush()
    original = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        # C buffers its output, which would reach the restored stdout if flushed later.
        ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None).fflush(None)
        os.dup2(original, 1)
        os.close(original)


@contextmanager
def outlasting_readers() -> Iterator[None]:
    """Drop what is printed once a reader such as `head` has left.

    The command then does all of its work, and its exit code tells how that went.
    """
    out, err = _Outlasting(sys.stdout), _Outlasting(sys.stderr)
    with redirect_stdout(cast(TextIO, out)), redirect_stderr(cast(TextIO, err)):
        try:
            yield
        finally:
            # Left to Python's own flush at exit, a closed pipe would change the exit code.
            with suppress(OSError):
                out.flush()


class _Outlasting:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        with self._dropping():
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with self._dropping():
            self._stream.flush()

    @contextmanager
    def _dropping(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            # Windows reports a closed pipe as an invalid argument.
            if error.errno not in (errno.EPIPE, errno.EINVAL):
                raise
            nowhere = os.open(os.devnull, os.O_WRONLY)
            os.dup2(nowhere, self._stream.fileno())
            os.close(nowhere)
