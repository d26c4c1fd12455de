"""Real servers on loopback, each for the length of a block."""

import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import pytest

from outsample.system.children import child, python_module
from outsample.system.ports import HOST, free_port, is_listening
from tests.commands import Command, wait_for

PASSWORD = "s3cret-w0rd"


@contextmanager
def running(command, folder, is_ready, env=None):
    log = Path(tempfile.mkstemp(".log", dir=folder)[1])
    with (
        log.open("w") as output,
        child(list(map(str, command)), env, cwd=folder, stdout=output, stderr=output) as process,
    ):
        wait_for(lambda: process.poll() is not None or is_ready(), command)
        assert process.poll() is None, log.read_text()
        yield process


def answers(url):
    try:
        return httpx.get(url, trust_env=False).is_success
    except httpx.HTTPError:
        return False


@contextmanager
def prefect(folder):
    """Gives the settings that a client needs."""
    port = free_port()
    url, credentials = f"http://{HOST}:{port}/api", f"team:{PASSWORD}"
    command = python_module("prefect", "server", "start", "--no-ui", "--host", HOST, "--port", port)
    env = {
        "PREFECT_HOME": str(folder),
        "PREFECT_API_URL": url,
        "PREFECT_SERVER_API_AUTH_STRING": credentials,
    }
    with running(command, folder, lambda: answers(f"{url}/health"), env):
        yield {"PREFECT_API_URL": url, "PREFECT_API_AUTH_STRING": credentials}


def ask_prefect(settings, kind, **filters):
    """Records of one kind, such as flow_runs, from Prefect's REST API."""
    reply = httpx.post(
        f"{settings['PREFECT_API_URL']}/{kind}/filter",
        json=filters,
        auth=tuple(settings["PREFECT_API_AUTH_STRING"].split(":")),
        timeout=60,
        trust_env=False,
    )
    return reply.raise_for_status().json()


@contextmanager
def postgres():
    """Gives the URL of an empty database. Skips the test if PostgreSQL is not installed."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    if not found:
        pytest.skip("PostgreSQL is not installed")
    programs, port = Path(found).resolve().parent, free_port()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(PASSWORD)
        user = []
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            user = ["setpriv", "--reuid=postgres", "--regid=postgres", "--clear-groups"]
            shutil.chown(folder, "postgres")
        create = ["-D", "data", "-U", "team", "--pwfile=password", "-A", "scram-sha-256", "-N"]
        subprocess.run(
            [*user, programs / "initdb", *create, "-E", "UTF8", "--locale=C"],
            cwd=folder,
            check=True,
            capture_output=True,
        )
        command = [
            *user,
            programs / "postgres",
            "-D",
            "data",
            "-h",
            HOST,
            "-p",
            port,
            "-k",
            "",
            "-F",
        ]
        ready = [programs / "pg_isready", "-q", "-h", HOST, "-p", str(port)]
        with running(command, folder, lambda: subprocess.run(ready).returncode == 0):
            yield f"postgresql+psycopg2://team:{PASSWORD}@{HOST}:{port}/postgres"


@contextmanager
def mlflow(folder, database, port=0):
    """A tracking server that also serves the artifacts. Gives its address."""
    port = port or free_port()
    command = python_module("mlflow", "server", "--host", HOST, "--port", port, "--workers", 1)
    env = {
        "MLFLOW_BACKEND_STORE_URI": database,
        "MLFLOW_ARTIFACTS_DESTINATION": str(folder / "served"),
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    }
    with running(command, folder, lambda: answers(f"http://{HOST}:{port}/health"), env):
        yield f"http://{HOST}:{port}"


@contextmanager
def mlflow_ui(folder):
    """`outsample ui` on a folder's store. Gives its address."""
    port = free_port()
    command = [*Command(folder).program, "ui", "--port", port]
    with running(command, folder, lambda: answers(f"http://{HOST}:{port}/health")):
        yield f"http://{HOST}:{port}"


@contextmanager
def dask(folder):
    """A scheduler and two workers. Gives the scheduler's address."""
    from distributed import Client

    port = free_port()
    address = f"tcp://{HOST}:{port}"
    local = ["--host", HOST, "--no-dashboard", "--dashboard-address", f"{HOST}:0"]
    scheduler = python_module("dask", "scheduler", "--port", port, *local)
    worker = python_module("dask", "worker", address, "--nthreads", 1, "--no-nanny", *local)
    with ExitStack() as stack:
        stack.enter_context(running(scheduler, folder, lambda: is_listening(port)))
        for _ in range(2):
            stack.enter_context(running(worker, folder, lambda: True))
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address
