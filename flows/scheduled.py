"""The process of one scheduled run. It exits 0 once it has reported the outcome, good or bad."""

import json
import os
import sys
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Self
from uuid import UUID

from outsample.core.text import printable
from outsample.flows import FLOW_NAME
from outsample.flows.notes import Ending, Note
from outsample.flows.notifying import Notifier, cause_of
from outsample.flows.options import Options
from outsample.flows.server import prefect_server
from outsample.flows.tracked import keeping_results
from outsample.system.interrupts import Interrupted, prompt_exit

if TYPE_CHECKING:
    from outsample.results.result import Result

_VARIABLE = "OUTSAMPLE_SERVED"


@dataclass(frozen=True)
class Served:
    """A served config. Its store may hold a password, so this travels in the environment."""

    name: str
    path: str
    notify: str | None  # as it was when serving began, for a config that can no longer be read
    timeout: float | None
    store: str | None
    jobs: int
    dask: str | None

    @property
    def notifier(self) -> Notifier:
        return Notifier(self.name, self.notify)

    def say(self, text: str) -> None:
        line = f"{datetime.now():%Y-%m-%d %H:%M:%S} {self.name}: {text}"
        print(printable(line), file=sys.stderr, flush=True)

    def to_environment(self) -> dict[str, str]:
        return {_VARIABLE: json.dumps(asdict(self))}

    @classmethod
    def from_environment(cls) -> Self:
        return cls(**json.loads(os.environ[_VARIABLE]))


def _run(served: Served, flow_run: UUID) -> None:
    """Reread the config and its table, and evaluate it."""
    from httpx import TransportError
    from prefect import get_client
    from prefect.exceptions import Abort

    from outsample.config.files import read_config
    from outsample.flows.evaluation import steps
    from outsample.flows.flow_runs import as_flow_run

    note, notifier = Note.of(flow_run), served.notifier

    def work() -> "Result":
        nonlocal notifier
        config = read_config(Path(served.path))
        notifier = Notifier.of(config)
        return steps(config, None, Options(served.store, served.jobs, served.dask), keep)

    try:
        with keeping_results() as keep, prefect_server() as connect:
            connect()
            claimed = get_client(sync_client=True).read_flow_run(flow_run)
            result = as_flow_run(FLOW_NAME, work, notifier, claimed)
    except Abort:  # it was cancelled while this process started
        note.end(Ending("CANCELLED"))
        served.say("cancelled.")
    except Exception as error:
        # Work that has begun notes its own ending.
        if not note.ending and isinstance(error.__context__, TransportError | TimeoutError):
            note.end(Ending("SCHEDULED"))
            served.say("the Prefect server went down as this run began. It is made up later.")
            return
        note.end(Ending("FAILED", cause_of(error)))
        served.say(cause_of(error))
        notifier.report_error(error)
    else:
        served.say(f"finished. {result.link or ''}")
        notifier.report(result, None)


if __name__ == "__main__":
    try:
        with prompt_exit():
            _run(Served.from_environment(), UUID(sys.argv[1]))
    except Interrupted as stop:
        os._exit(stop.exit_code)
    sys.stdout.flush()
    os._exit(0)  # a thread that an estimator left behind must not hold up the schedule
