"""Child processes that cannot outlive this one, even if it is killed.

A small guard process stands between the two. It reads a pipe that only this process holds open.
The pipe closes when this process ends, for whatever reason, and the guard then stops the child.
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

# Options of Popen that keep the terminal's Ctrl-C from a process. Windows has no sessions.
APART: dict[str, Any]
if sys.platform == "win32":
    APART = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
else:
    APART = {"start_new_session": True}


def python_module(name: str, *arguments: object) -> list[str]:
    """The command that runs a module.

    -P keeps the working directory off `sys.path`, where a user's file could hide a library.
    """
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
        **APART,  # this process may still need the child while it cleans up after Ctrl-C
        **options,
    ) as guard:
        try:
            yield guard
        finally:
            assert guard.stdin
            guard.stdin.close()
            guard.wait()


def _guard(command: Sequence[str]) -> int:
    # On Windows only a process group can be asked to stop, so the command gets its own.
    apart = APART if sys.platform == "win32" else {}
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, **apart)
    # The guard gives up its copy of stdout, so that a reader gets EOF when the command ends.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    stop = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())

    def stop_after(wait: Any) -> None:
        wait()
        stop.set()

    for wait in (lambda: os.read(0, 1), process.wait):
        threading.Thread(target=stop_after, args=[wait], daemon=True).start()
    stop.wait()

    descendants = psutil.Process().children(recursive=True)
    _ask_to_stop(process)
    with suppress(subprocess.TimeoutExpired):
        process.wait(_SECONDS_TO_STOP)
    for descendant in {*descendants, *psutil.Process().children(recursive=True)}:
        with suppress(psutil.NoSuchProcess):
            descendant.kill()
    return process.wait()


def _ask_to_stop(process: "subprocess.Popen[bytes]") -> None:
    """On Windows `terminate` kills outright, and a server would lose what it has not written."""
    if sys.platform == "win32":
        with suppress(OSError):  # a service has no console to send it through
            process.send_signal(signal.CTRL_BREAK_EVENT)
            return
    process.terminate()


if __name__ == "__main__":
    os._exit(_guard(sys.argv[1:]))  # on Windows, the thread that reads could block a normal exit
