"""The Prefect server of a run: the one that the user's settings name, else an embedded one."""

import logging
import os
import re
import secrets
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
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
_BYTES_NEEDED = 1_000_000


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
            process = stack.enter_context(child(command, settings, stdout=PIPE, stderr=DEVNULL))
        yield partial(_connect, stack, process, credentials)


def _inside_a_flow() -> bool:
    if "prefect" not in sys.modules:
        return False
    from prefect.context import FlowRunContext

    return FlowRunContext.get() is not None


def _settings(credentials: str, lasting: bool) -> dict[str, str]:
    folder = home() / "prefect"
    database = f"sqlite+aiosqlite:///{sqlite_path(folder / 'prefect.db')}"
    return {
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
    url = settings.PREFECT_API_URL.value()
    stack.enter_context(_server_errors(url))
    if process and not url:
        assert process.stdout
        answer = process.stdout.readline().strip()
        if not answer.isdigit():
            raise _embedded_failure(answer or "it did not start.")
        _bypass_proxies()
        ours: dict[Any, Any] = {
            settings.PREFECT_API_URL: f"http://{HOST}:{answer}/api",
            settings.PREFECT_API_AUTH_STRING: credentials,
            settings.PREFECT_LOCAL_STORAGE_PATH: home() / "prefect" / "storage",
        }
        stack.enter_context(settings.temporary_settings(ours))
    else:
        within(_SECONDS_TO_ANSWER, lambda: get_client(sync_client=True).read_flows(limit=1))
    stack.callback(_drain)


@contextmanager
def _server_errors(url: str | None) -> Iterator[None]:
    from httpx import HTTPError

    try:
        yield
    except (HTTPError, TimeoutError) as error:
        cause = re.split(r" for url|\n", str(error))[0] or "it does not answer"
        if not url:
            raise _embedded_failure(cause) from None
        raise RunError(
            f"cannot use the Prefect server {Location(url)}: {Location(url).scrub(cause)}. "
            "Check PREFECT_API_URL and PREFECT_API_AUTH_STRING."
        ) from None


def _embedded_failure(cause: str) -> RunError:
    """Checks the disk, because the server reports a full one only as an HTTP 500."""
    if shutil.disk_usage(home() if home().exists() else home().parent).free < _BYTES_NEEDED:
        return RunError(f"the disk of {home()} is full. Free some space and run this again.")
    return RunError(f"the Prefect server in {home()} failed: {cause}")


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

    def drain() -> None:
        EventsWorker.drain_all(_SECONDS_TO_DRAIN)
        APILogWorker.drain_all(_SECONDS_TO_DRAIN)

    within(None, drain)  # in a thread, because under a notebook's event loop these do not wait
