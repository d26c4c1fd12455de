"""The Prefect server of a run: the one that the user's settings name, else an embedded one."""

import logging
import os
import re
import secrets
import shutil
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import partial
from subprocess import DEVNULL, PIPE, Popen
from typing import Any

from outsample.core.errors import RunError
from outsample.system.children import child, python_module
from outsample.system.interrupts import within
from outsample.system.ports import HOST
from outsample.tracking.location import Location, home, sqlite_path

_SECONDS_TO_ANSWER = 10
_SECONDS_TO_DRAIN = 20
_SECONDS_FOR_A_REQUEST = 20
_BYTES_NEEDED = 1_000_000

_embedded = ContextVar("embedded", default=False)


@contextmanager
def prefect_server(port: int = 0, credentials: str = "") -> Iterator[Callable[[], None]]:
    """Start the server if one is needed, and give a function that waits for it.

    The server takes seconds to start, so import and check the input before calling that function.
    After it, flows called in the block use the server.
    With a port, the embedded server has its scheduler and UI too.
    """
    if _inside_a_flow():
        yield lambda: None
        return
    credentials = credentials or f"outsample:{secrets.token_urlsafe()}"
    with ExitStack() as stack:
        process = None
        if not os.environ.get("PREFECT_API_URL"):
            command = python_module("outsample.flows.server_process", port)
            settings = _settings(credentials, lasting=bool(port))
            process = stack.enter_context(
                child(command, settings, stdout=PIPE, stderr=DEVNULL, encoding="utf-8")
            )
        yield partial(_connect, stack, process, credentials)


def is_embedded() -> bool:
    """Whether this process has started the server that it uses."""
    return _embedded.get()


def client_environment() -> dict[str, str]:
    """The variables with which another process uses the same server."""
    from prefect.settings import get_current_settings

    return get_current_settings().to_environment_variables(exclude_unset=True)


def what_failed(error: Exception) -> str:
    """A failed call to the server in use, as sentences that hold no password."""
    from prefect.settings import PREFECT_API_URL

    if isinstance(error, RunError):
        return str(error)
    cause = re.split(r" for url|\n", str(error))[0] or "it does not answer"
    if is_embedded():
        return _embedded_failure(cause)
    server = Location(PREFECT_API_URL.value())
    return (
        f"cannot use the Prefect server {server}: {server.scrub(cause)}. "
        "Check PREFECT_API_URL and PREFECT_API_AUTH_STRING."
    )


def _inside_a_flow() -> bool:
    if "prefect" not in sys.modules:
        return False
    from prefect.context import FlowRunContext

    return FlowRunContext.get() is not None


def _settings(credentials: str, lasting: bool) -> dict[str, str]:
    folder = home() / "prefect"
    database = f"sqlite+aiosqlite:///{sqlite_path(folder / 'prefect.db')}"
    return {
        "PYTHONIOENCODING": "utf-8",
        # Any web page can post to loopback. Without a password, it could start runs.
        "PREFECT_SERVER_API_AUTH_STRING": credentials,
        "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": "",
        "PREFECT_SERVER_DATABASE_CONNECTION_URL": database,
        "PREFECT_API_DATABASE_CONNECTION_URL": database,
        "PREFECT_SERVER_DATABASE_MIGRATE_ON_START": "false",
        "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
        "PREFECT_SERVER_MEMOIZE_BLOCK_AUTO_REGISTRATION": "false",
        # Task events are written in batches, because a backlog is lost when the server stops.
        "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "1000",
        "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "2",
        "PREFECT_SERVER_SERVICES_TRIGGERS_ENABLED": str(lasting),
        "PREFECT_SERVER_UI_API_URL": "/api",
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(folder / "ui"),
    }


def _connect(stack: ExitStack, process: "Popen[str] | None", credentials: str) -> None:
    from prefect import get_client, settings

    stack.enter_context(_quiet_console())
    if process and not settings.PREFECT_API_URL.value():
        assert process.stdout
        answer = process.stdout.readline().strip()
        if not answer.isdigit():
            raise RunError(_embedded_failure(answer or "it did not start"))
        _bypass_proxies()
        ours: dict[Any, Any] = {
            settings.PREFECT_API_URL: f"http://{HOST}:{answer}/api",
            settings.PREFECT_API_AUTH_STRING: credentials,
            settings.PREFECT_LOCAL_STORAGE_PATH: home() / "prefect" / "storage",
        }
        stack.enter_context(settings.temporary_settings(ours))
        stack.callback(_embedded.reset, _embedded.set(True))
        stack.enter_context(_server_errors())
    else:
        # Prefect would wait a minute for each of a dozen requests to a server that has stalled.
        patience: dict[Any, Any] = {settings.PREFECT_API_REQUEST_TIMEOUT: _SECONDS_FOR_A_REQUEST}
        stack.enter_context(settings.temporary_settings(set_defaults=patience))
        stack.enter_context(_server_errors())
        within(_SECONDS_TO_ANSWER, lambda: get_client(sync_client=True).read_flows(limit=1))
    stack.callback(_drain)


@contextmanager
def _server_errors() -> Iterator[None]:
    from httpx import HTTPError

    try:
        yield
    except (HTTPError, TimeoutError) as error:
        raise RunError(what_failed(error)) from None


def _embedded_failure(cause: str) -> str:
    """Checks the disk, because the server reports a full one only as an HTTP 500."""
    if shutil.disk_usage(home() if home().exists() else home().parent).free < _BYTES_NEEDED:
        return f"the disk of {home()} is full. Free some space and run this again."
    return (
        f"the Prefect server in {home() / 'prefect'} failed: {cause.rstrip('.')}. If that folder "
        "is damaged, delete it and run this again. That loses Prefect's history of runs, and no "
        "result."
    )


def _bypass_proxies() -> None:
    """Keep loopback off any proxy, which would otherwise get the password and the records."""
    hosts = (os.environ.get("no_proxy") or os.environ.get("NO_PROXY", "")).split(",")
    if not {HOST, "*"} & set(hosts):
        os.environ["no_proxy"] = ",".join(filter(None, [*hosts, HOST]))


@contextmanager
def _quiet_console() -> Iterator[None]:
    """Silence Prefect's console log. The same lines still go to its server."""
    import prefect.main  # noqa: F401 (sets up the handlers)
    from prefect.logging.handlers import PrefectConsoleHandler

    loggers = [logging.getLogger(), logging.getLogger("prefect._internal")]
    handlers = [h for h in loggers[0].handlers if isinstance(h, PrefectConsoleHandler)]
    levels = {each: each.level for each in [*handlers, *loggers[1].handlers]}
    for each in levels:
        each.setLevel(logging.CRITICAL)
    # Otherwise logging prints a traceback for each line that the server does not accept.
    raising, logging.raiseExceptions = logging.raiseExceptions, False
    try:
        yield
    finally:
        logging.raiseExceptions = raising
        for each, level in levels.items():
            each.setLevel(level)


def _drain() -> None:
    """Task runs and logs reach the server through queues, which must empty before it stops."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    from outsample.tasks.optional import prefect_answers

    def drain() -> None:
        # What is left is given up, or the process's exit would retry each item for a minute.
        # Prefect has no public way to do that.
        kinds: list[Any] = [EventsWorker, APILogWorker]
        senders = {each._task for kind in kinds for each in [*kind._instances.values()]} - {None}
        seconds = _SECONDS_TO_DRAIN if senders and prefect_answers() else 0
        queues = [kind.drain_all(seconds) for kind in kinds]
        for sender in senders:
            sender.get_loop().call_soon_threadsafe(sender.cancel)
        wait([left for each in queues for left in each.not_done], _SECONDS_TO_ANSWER)

    within(None, drain)  # in a thread, because under a notebook's event loop these do not wait
