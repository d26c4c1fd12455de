"""Real servers on loopback, each for the length of a block."""

import json
import os
import shutil
import subprocess
import tempfile
import threading
from contextlib import ExitStack, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import httpx
import psutil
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


class Prefect:
    """A `prefect server start` that keeps its address and its database when it is restarted."""

    def __init__(self, folder):
        self._folder, self._port, self._stack = folder, free_port(), ExitStack()
        self._process = None
        self.settings = {  # those that a client needs
            "PREFECT_API_URL": f"http://{HOST}:{self._port}/api",
            "PREFECT_API_AUTH_STRING": f"team:{PASSWORD}",
        }

    def start(self):
        """Does nothing if it is up."""
        if self._process:
            return
        url, credentials = self.settings.values()
        where = ("--host", HOST, "--port", self._port)
        command = python_module("prefect", "server", "start", "--no-ui", *where)
        env = {
            "PREFECT_HOME": str(self._folder),
            "PREFECT_API_URL": url,
            "PREFECT_SERVER_API_AUTH_STRING": credentials,
        }
        up = running(command, self._folder, lambda: answers(f"{url}/health"), env)
        self._process = self._stack.enter_context(up)

    def stop(self):
        """At once, as in a power cut."""
        if self._process:
            for process in psutil.Process(self._process.pid).children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        self._stack.close()
        self._process = None

    def ask(self, kind, **filters):
        return ask_prefect(self.settings, kind, **filters)

    def post(self, path, **body):
        return post_to_prefect(self.settings, path, body)

    def trigger(self, name, at=None):
        """Makes a run of a served config fall due, now or at a time. Gives the run's id."""
        (deployment,) = self.ask("deployments", deployments={"name": {"any_": [name]}})
        state = {"type": "SCHEDULED", "state_details": {"scheduled_time": at and at.isoformat()}}
        return self.post(f"deployments/{deployment['id']}/create_flow_run", state=state)["id"]

    def state(self, run):
        return self.ask("flow_runs", flow_runs={"id": {"any_": [run]}})[0]["state_type"]

    def wait_for_state(self, run, *states):
        wait_for(lambda: self.state(run) in states, f"{run} to be {states}", 0.3)

    def log(self, run):
        return [each["message"] for each in self.ask("logs", logs={"flow_run_id": {"any_": [run]}})]


def ask_prefect(settings, kind, **filters):
    """Records of one kind, such as flow_runs, from Prefect's REST API."""
    return post_to_prefect(settings, f"{kind}/filter", filters)


def post_to_prefect(settings, path, body):
    def answered():
        reply = httpx.post(
            f"{settings['PREFECT_API_URL']}/{path}",
            json=body,
            auth=tuple(settings["PREFECT_API_AUTH_STRING"].split(":")),
            timeout=60,
            trust_env=False,
        )
        return reply if reply.status_code != 503 else None  # its database is busy

    return wait_for(answered, path, 0.2).raise_for_status().json()


@contextmanager
def receiver():
    """A webhook for Apprise. Its `messages` are dicts with `title`, `message` and `type`."""
    inbox = SimpleNamespace(messages=[], status=200)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            inbox.messages.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(inbox.status)
            self.end_headers()

        def log_message(self, *details):
            pass

    with ThreadingHTTPServer((HOST, 0), Handler) as server:
        inbox.url = f"json://{HOST}:{server.server_port}/{PASSWORD}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield inbox
        finally:
            server.shutdown()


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
