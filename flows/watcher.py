"""A process that outlives a killed command, to send its message and to tell Prefect."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from subprocess import DEVNULL, PIPE, Popen

from outsample.flows.notes import report_killed_runs, settle_ended_runs
from outsample.flows.server import client_environment, is_embedded
from outsample.system.children import APART, python_module


@contextmanager
def watched(notifies: bool) -> Iterator[None]:
    """The embedded server ends with the command, so it is told by the next one."""
    if is_embedded() and not notifies:
        yield
        return
    environment = {**os.environ, **({} if is_embedded() else client_environment())}
    command = python_module(__name__)
    with Popen(
        command, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, env=environment, **APART
    ) as watcher:
        try:
            yield
        finally:
            watcher.kill()


if __name__ == "__main__":
    sys.stdin.buffer.read()  # the pipe closes when the command ends
    if os.environ.get("PREFECT_API_URL"):
        settle_ended_runs()
    else:
        report_killed_runs()
