"""Serving configs: a deployment for each, on the team's Prefect server or on one of our own."""

import secrets
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import cast
from uuid import UUID

from filelock import FileLock, Timeout
from httpx import HTTPError
from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.deployments.runner import DeploymentApplyError, RunnerDeployment
from prefect.exceptions import ObjectNotFound
from prefect.settings import PREFECT_API_URL, PREFECT_CLIENT_MAX_RETRIES, temporary_settings

from outsample.config.files import read_config
from outsample.core.errors import InputError, RunError, errors_about
from outsample.flows.checking import checked
from outsample.flows.deployments import deployment_of
from outsample.flows.dispatching import Dispatcher
from outsample.flows.notes import settle_ended_runs
from outsample.flows.scheduled import Served
from outsample.flows.server import client_environment, is_embedded, prefect_server, what_failed
from outsample.flows.watcher import watched
from outsample.system.messages import Message
from outsample.system.ports import free_port, is_listening
from outsample.tasks.optional import reached_prefect
from outsample.tracking.location import Location, home, locate
from outsample.tracking.reference import find_reference
from outsample.tracking.store import open_store

_SECONDS_BETWEEN_POLLS = 2
_OUTAGE_THAT_IS_NEWS = timedelta(minutes=5)

Deployments = Mapping[Served, RunnerDeployment]


def serve(
    paths: Sequence[Path],
    port: int,
    store: str | None,
    jobs: int,
    dask: str | None,
    say: Callable[[str], object],
) -> None:
    """Run the configs on their schedules until interrupted."""
    deployments, lines = _check(paths, store, jobs, dask)
    with ExitStack() as stack:
        for deployment in deployments.values():
            _hold(stack, deployment.name)
        dispatcher = Dispatcher()
        stack.callback(dispatcher.stop_all)
        with _server(port) as address:
            ids = _deploy(deployments)
            for line in [*lines, f"Prefect is at {address}"]:
                say(line)
            _dispatch(dispatcher, ids, deployments, port)
        try:
            while True:  # our own server has died
                with _server(port):
                    _dispatch(dispatcher, _deploy(deployments), deployments, port)
        except (InputError, RunError) as error:
            _tell_all(deployments, "serving has stopped", str(error))
            raise


def _check(
    paths: Sequence[Path], store: str | None, jobs: int, dask: str | None
) -> tuple[Deployments, list[str]]:
    """Each config's deployment, and a line about each."""
    deployments: dict[Served, RunnerDeployment] = {}
    lines = []
    for path in paths:
        config = read_config(path)
        with errors_about(path.name):
            deployment = deployment_of(config)
            # Windows and macOS take names that differ only in case for one lock file.
            if deployment.name.lower() in [each.name.lower() for each in deployments.values()]:
                raise InputError(
                    f'another config is also named "{deployment.name}". Set `name` in one.'
                )
            gate = checked(config, store)[1]
            opened = open_store(locate(store, config.tracking.uri), create=True)
            if gate:
                find_reference(opened, config.name, gate)
            opened.experiment_id(config.name, create=True)
        schedule = config.schedule
        assert schedule
        served = Served(
            config.name, str(path.absolute()), config.notify, schedule.timeout, store, jobs, dask
        )
        served.notifier.check()
        deployments[served] = deployment
        lines.append(f'Serving {deployment.name} on "{schedule.cron}" ({schedule.timezone})')
    return deployments, lines


def _hold(stack: ExitStack, name: str) -> None:
    try:
        stack.enter_context(FileLock(home() / "prefect" / f"serving-{name}.lock", blocking=False))
    except Timeout:
        raise InputError(f"{name} is already being served from this folder.") from None


@contextmanager
def _server(port: int) -> Iterator[str]:
    """Gives the place of the server's UI."""
    if team := PREFECT_API_URL.value():
        with prefect_server() as connect:
            connect()
            yield str(Location(team)).removesuffix("/api")
        return
    file = home() / "prefect" / "password"
    file.touch(mode=0o600)
    if not file.read_bytes().strip():
        file.write_text(f"outsample:{secrets.token_urlsafe()}\n", encoding="utf-8")
    credentials = file.read_text(encoding="utf-8", errors="replace").strip()
    with prefect_server(free_port(port), credentials) as connect:
        connect()
        yield f"{PREFECT_API_URL.value().removesuffix('/api')} (its password is in {file})"


def _deploy(deployments: Deployments) -> dict[UUID, Served]:
    try:
        return {cast(UUID, each.apply()): served for served, each in deployments.items()}
    except DeploymentApplyError as error:
        raise RunError(what_failed(error)) from None


def _dispatch(
    dispatcher: Dispatcher, ids: dict[UUID, Served], deployments: Deployments, port: int
) -> None:
    """Returns only if the server is our own and has died. A team's server is waited for."""
    environment = client_environment() | {"PYTHONSAFEPATH": "1"}
    since = datetime.now(UTC)  # when the server last began or ceased to answer
    answers, told = True, False
    with (
        watched(any(served.notify for served in deployments)),
        temporary_settings({PREFECT_CLIENT_MAX_RETRIES: 1}),  # the next poll is the retry
        get_client(sync_client=True) as client,
    ):
        try:
            while True:
                dispatcher.collect_ended()
                try:
                    if not answers:
                        ids = ids if _all_exist(client, ids) else _deploy(deployments)
                        since, answers, told = datetime.now(UTC), True, False
                        _say_all(deployments, "the Prefect server answers again.")
                    dispatcher.poll(client, ids, environment, since)
                except ObjectNotFound:
                    pass  # somebody has just deleted a run
                except (HTTPError, RunError) as error:
                    cause = f"{what_failed(error)} A run that falls due is made up later."
                    if is_embedded() and not is_listening(port):
                        _say_all(deployments, "the Prefect server has died, and is started again.")
                        return
                    if answers:
                        since, answers = datetime.now(UTC), False
                        _say_all(deployments, cause)
                    if not told and datetime.now(UTC) - since > _OUTAGE_THAT_IS_NEWS:
                        told = True
                        _tell_all(deployments, "no run can start", cause)
                time.sleep(_SECONDS_BETWEEN_POLLS)
        except KeyboardInterrupt:
            dispatcher.stop_all()
            reached_prefect(settle_ended_runs)
            raise


def _all_exist(client: SyncPrefectClient, ids: Mapping[UUID, Served]) -> bool:
    """A server may come back with an empty database."""
    try:
        for each in ids:
            client.read_deployment(each)
    except ObjectNotFound:
        return False
    return True


def _say_all(deployments: Deployments, text: str) -> None:
    for served in deployments:
        served.say(text)


def _tell_all(deployments: Deployments, title: str, body: str) -> None:
    for served in deployments:
        served.notifier.tell(Message("failure", f"{served.name}: {title}", body))
