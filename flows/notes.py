"""A note on disk for each flow run, until Prefect knows how the run ended.

A killed run cannot tell Prefect, and no run can while the server is down. A lock shows whether a
note's run is alive, so any later process in the folder can tell Prefect in its place.
"""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self
from uuid import UUID

from filelock import FileLock, Timeout

from outsample.flows.notifying import Notifier
from outsample.system.files import discard
from outsample.tracking.location import home

if TYPE_CHECKING:
    from prefect.client.orchestration import SyncPrefectClient

KILLED = "its process was killed, or its machine went down. It may have run out of memory."
_DAYS_KEPT = 30


@dataclass(frozen=True)
class Ending:
    # SCHEDULED has the run made again.
    state: Literal["COMPLETED", "FAILED", "CRASHED", "CANCELLED", "SCHEDULED"]
    message: str | None = None


@dataclass(frozen=True)
class Note:
    """Lines of JSON that are only added to: Windows cannot replace a file that is being read."""

    file: Path

    @classmethod
    def of(cls, flow_run: UUID | str) -> Self:
        return cls(_folder() / f"{flow_run}.note")

    @contextmanager
    def held(self, notifier: Notifier) -> Iterator[None]:
        """The run counts as alive for the length of the block."""
        self.file.parent.mkdir(parents=True, exist_ok=True)
        with self._locked():
            self._add({"notifier": asdict(notifier)})
            yield

    @property
    def ending(self) -> Ending | None:
        found = self._first("ending")
        return Ending(**found) if found else None

    def end(self, ending: Ending) -> None:
        """The first ending holds."""
        with suppress(OSError):  # a full disk may be what ended the run
            self._add({"ending": asdict(ending)})

    def remove(self) -> None:
        discard(self.file)

    def report_if_killed(self) -> None:
        if not self.ending:
            self.end(Ending("CRASHED", KILLED))
            if notifier := self._first("notifier"):
                Notifier(**notifier).report(None, KILLED)

    def tell_prefect(self, client: "SyncPrefectClient") -> None:
        from prefect.client.schemas.objects import State, StateType
        from prefect.exceptions import ObjectNotFound

        ending = self.ending or Ending("CRASHED", KILLED)
        try:
            run = client.read_flow_run(UUID(self.file.stem))
        except ObjectNotFound:  # it was deleted, or it belongs to another server
            if time.time() - self.file.stat().st_mtime > _DAYS_KEPT * 86_400:
                self.remove()
            return
        if run.state_type != StateType(ending.state):
            state: State[Any] = State(type=StateType(ending.state), message=ending.message)
            client.set_flow_run_state(run.id, state, force=True)
        self.remove()

    @contextmanager
    def _locked(self, blocking: bool = True) -> Iterator[None]:
        lock = self.file.with_suffix(".lock")
        try:
            with FileLock(lock, blocking=blocking, thread_local=False):
                yield
        finally:
            if not self.file.exists():
                discard(lock)

    def _add(self, entry: dict[str, Any]) -> None:
        with self.file.open("a", encoding="utf-8") as file:
            file.write(f"\n{json.dumps(entry)}")

    def _first(self, key: str) -> Any:
        with suppress(FileNotFoundError):
            for line in self.file.read_bytes().splitlines():
                with suppress(ValueError, KeyError, TypeError):  # a crash may cut a line short
                    return json.loads(line)[key]
        return None


def report_killed_runs() -> None:
    for note in _left_behind():
        note.report_if_killed()


def settle_ended_runs() -> None:
    """Give each run of this folder that is no longer alive its last state in Prefect."""
    from prefect import get_client

    report_killed_runs()
    for note in _left_behind():
        with get_client(sync_client=True) as client:
            note.tell_prefect(client)


def _left_behind() -> Iterator[Note]:
    """Each is locked while the caller has it, so that two processes do not both report it."""
    for note in map(Note, _folder().glob("????????-????-????-????-????????????.note")):
        with suppress(Timeout, PermissionError), note._locked(blocking=False):
            if note.file.exists():
                yield note


def _folder() -> Path:
    return home() / "prefect" / "running"
