"""Serving configs: a deployment for each, on the team's Prefect server or on one of our own."""

import secrets
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path

from filelock import FileLock, Timeout
from prefect.settings import PREFECT_API_URL, get_current_settings

from outsample.config.files import read_config
from outsample.core.errors import InputError, RunError, errors_about
from outsample.flows.checking import checked
from outsample.flows.deployments import deployment_of, release_dead_runs
from outsample.flows.scheduled import Served
from outsample.flows.server import prefect_server
from outsample.system.children import child, python_module
from outsample.system.ports import free_port
from outsample.tracking.location import Location, home, locate
from outsample.tracking.reference import find_reference
from outsample.tracking.store import open_store


def serve(
    paths: Sequence[Path],
    port: int,
    store: str | None,
    jobs: int,
    dask: str | None,
    say: Callable[[str], object],
) -> None:
    """Run the configs on their schedules until interrupted."""
    by_name, lines = _check(paths, store)
    with ExitStack() as stack:
        for name in by_name:
            _hold(stack, name)
        address = _connect(stack, port, by_name)
        served = Served(by_name, store, jobs, dask)
        environment = get_current_settings().to_environment_variables(exclude_unset=True)
        environment |= served.to_environment()
        environment |= {"PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL", "PYTHONSAFEPATH": "1"}
        command = python_module("outsample.flows.runner_process")
        runner = stack.enter_context(child(command, environment))
        for line in [*lines, f"Prefect is at {address}"]:
            say(line)
        runner.wait()
    raise RunError("serving has stopped. Check that the Prefect server is up, and start again.")


def _check(paths: Sequence[Path], store: str | None) -> tuple[dict[str, str], list[str]]:
    """Each config's path by its deployment's name, and a line about each."""
    by_name, lines = {}, []
    for path in paths:
        config = read_config(path)
        with errors_about(path.name):
            name = deployment_of(config).name
            if name in by_name:
                raise InputError(f'another config is also named "{name}". Set `name` in one.')
            gate = checked(config)[1]
            opened = open_store(locate(store, config.tracking.uri), create=True)
            if gate:
                find_reference(opened, config.name, gate)
            opened.experiment_id(config.name, create=True)
        assert config.schedule
        by_name[name] = str(path.absolute())
        lines.append(f'Serving {name} on "{config.schedule.cron}" ({config.schedule.timezone})')
    return by_name, lines


def _hold(stack: ExitStack, name: str) -> None:
    try:
        stack.enter_context(FileLock(home() / "prefect" / f"serving-{name}.lock", blocking=False))
    except Timeout:
        raise InputError(f"{name} is already being served from this folder.") from None


def _connect(stack: ExitStack, port: int, names: dict[str, str]) -> str:
    """Where to find the server's UI."""
    if team := PREFECT_API_URL.value():
        stack.enter_context(prefect_server())()
        return str(Location(team)).removesuffix("/api")
    file = home() / "prefect" / "password"
    file.touch(mode=0o600)
    if not file.read_text().strip():
        file.write_text(f"outsample:{secrets.token_urlsafe()}\n")
    stack.enter_context(prefect_server(free_port(port), file.read_text().strip()))()
    release_dead_runs(names)
    return f"{PREFECT_API_URL.value().removesuffix('/api')} (its password is in {file})"
