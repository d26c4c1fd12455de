"""Work as a Prefect flow run. The work's outcome stands, whatever happens to the server."""

import sys
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack
from typing import TypeVar

from prefect import flow, runtime
from prefect.client.schemas.objects import FlowRun
from prefect.exceptions import Abort
from prefect.flow_engine import run_flow
from prefect.settings import PREFECT_CLIENT_MAX_RETRIES, temporary_settings

from outsample.flows.notes import Ending, Note, settle_ended_runs
from outsample.flows.notifying import Notifier, cause_of
from outsample.flows.watcher import watched
from outsample.system.interrupts import when_interrupted
from outsample.tasks.optional import prefect_answers, reached_prefect

T = TypeVar("T")


def as_flow_run(
    flow_name: str, work: Callable[[], T], notifier: Notifier, served: FlowRun | None = None
) -> T:
    """Start a flow run, or carry out one that `serve` has claimed and holds the note of.

    The flow has no parameters, because Prefect would store the table and any passwords.
    """
    outcome: Future[T] = Future()
    notes: list[Note] = []
    with ExitStack() as stack:

        @flow(name=flow_name, flow_run_name=lambda: notifier.name, persist_result=False)
        def noted() -> None:
            notes.append(note := Note.of(str(runtime.flow_run.id)))
            if not served:
                stack.enter_context(note.held(notifier))
            try:
                with when_interrupted(lambda: note.end(Ending("CRASHED", "it was stopped."))):
                    outcome.set_result(work())
                note.end(Ending("COMPLETED"))
            except Exception as error:
                outcome.set_exception(error)
                note.end(Ending("FAILED", cause_of(error)))
                raise
            finally:
                # Only the last state is left to send. Prefect would keep trying for four minutes.
                if not prefect_answers():
                    stack.enter_context(temporary_settings({PREFECT_CLIENT_MAX_RETRIES: 0}))

        if served:
            served = served.model_copy(update={"parameters": {}})
        else:
            settle_ended_runs()
            stack.enter_context(watched(bool(notifier.variable)))
        told = True
        try:
            run_flow(noted, served)
        except (Exception, Abort) as error:
            if not outcome.done():
                raise
            told = error is outcome.exception()
        if told and not served:
            notes[0].remove()
    if not (told or served or reached_prefect(settle_ended_runs) or outcome.exception()):
        print(
            "outsample: the Prefect server does not answer. The next run in this folder tells it "
            "how this one ended.",
            file=sys.stderr,
        )
    return outcome.result()
