"""Child processes that cannot outlive this one, even if it is killed.

A small guard process stands between the two. It reads a pipe that only this process holds open, so
the end of the pipe is the end of this process, however that came about.
"""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import psutil

_SECONDS_TO_STOP = 7


def python_module(name: str, *arguments: object) -> list[str]:
    """-P keeps the user's folder off the path, where it could hide a library's module."""
    return [sys.executable, "-P", "-m", name, *map(str, arguments)]


@contextmanager
def child(
    command: Sequence[str], env: Mapping[str, str] | None = None, **options: Any
) -> Iterator["subprocess.Popen[str]"]:
    """Run a command for the length of the block. `env` adds to the environment."""
    with subprocess.Popen(
        python_module(__name__, *command),
        stdin=subprocess.PIPE,
        env={**os.environ, **(env or {})},
        text=True,
        # Ctrl-C reaches this process alone, which may still need the child while it winds up.
        start_new_session=True,
        **options,
    ) as guard:
        try:
            yield guard
        finally:
            assert guard.stdin
            guard.stdin.close()
            guard.wait()


def _guard(command: Sequence[str]) -> int:
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # a reader sees the end when the command ends
    over = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: over.set())

    def end_after(wait: Any) -> None:
        wait()
        over.set()

    for wait in (lambda: os.read(0, 1), process.wait):
        threading.Thread(target=end_after, args=[wait], daemon=True).start()
    over.wait()

    family = psutil.Process().children(recursive=True)
    process.terminate()
    with suppress(subprocess.TimeoutExpired):
        process.wait(_SECONDS_TO_STOP)
    for member in {*family, *psutil.Process().children(recursive=True)}:
        with suppress(psutil.NoSuchProcess):
            member.kill()
    return process.wait()


if __name__ == "__main__":
    sys.exit(_guard(sys.argv[1:]))
