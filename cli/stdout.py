"""Keeps stdout for results, so that another program can parse it."""

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout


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
        if os.name == "posix":
            # C buffers its output, which would reach the restored stdout if flushed later.
            ctypes.CDLL(None).fflush(None)
        os.dup2(original, 1)
        os.close(original)
