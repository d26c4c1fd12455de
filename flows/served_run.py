"""One scheduled run as `serve` sees it: a process, its note and its time limit."""

import time
from collections.abc import Mapping
from contextlib import ExitStack
from uuid import UUID

from outsample.flows.notes import KILLED, Ending, Note
from outsample.flows.scheduled import Served
from outsample.system.children import child, python_module


class ServedRun:
    def __init__(self, served: Served, flow_run: UUID, environment: Mapping[str, str]) -> None:
        self.served, self.id = served, flow_run
        self._note, self._began = Note.of(flow_run), time.monotonic()
        with ExitStack() as stack:
            stack.enter_context(self._note.held(served.notifier))
            command = python_module("outsample.flows.scheduled", flow_run)
            self._process = stack.enter_context(
                child(command, {**environment, **served.to_environment()})
            )
            self._stack = stack.pop_all()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began

    @property
    def is_at_work(self) -> bool:
        """Afterwards its process still has to tell Prefect and to send its message."""
        return self._note.ending is None

    def has_ended(self) -> bool:
        """Ends a run that is past its time limit, and reports what the run itself could not."""
        timeout = self.served.timeout
        if self._process.poll() is not None:
            self.stop(ending := self._note.ending or Ending("CRASHED", KILLED))
            if self._process.returncode and ending.state == "CRASHED":
                self._report(ending.message or KILLED)
            return True
        if timeout and self.seconds > timeout and self.is_at_work:
            cause = f"it was stopped after {timeout:,g} s, which is its schedule.timeout."
            self.stop(Ending("FAILED", cause))
            self._report(cause)
            return True
        return False

    def stop(self, ending: Ending) -> None:
        """An ending that the run has noted itself comes first."""
        self._note.end(ending)
        self._stack.close()

    def _report(self, cause: str) -> None:
        self.served.say(cause)
        self.served.notifier.report(None, cause)
