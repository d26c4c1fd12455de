"""MLflow's own UI on a store, for this machine only."""

import time
from collections.abc import Callable
from subprocess import DEVNULL

from outsample.core.errors import RunError
from outsample.system.children import child, python_module
from outsample.system.ports import HOST, free_port, is_listening
from outsample.tracking.location import Location
from outsample.tracking.store import open_store


def serve_ui(location: Location, port: int, on_ready: Callable[[str], object]) -> None:
    """Serve until interrupted. `on_ready` gets the address."""
    port = free_port(port)
    database = open_store(location).client.tracking_uri  # a copy, for a moved read-only store
    command = python_module(
        "mlflow",
        "server",
        *("--host", HOST, "--port", port, "--workers", 1),
        *("--default-artifact-root", location.artifacts.as_uri(), "--no-serve-artifacts"),
    )
    settings = {
        "MLFLOW_BACKEND_STORE_URI": database,  # on the command line, other users could read it
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",  # saves nine processes and 2 GB
        "PYTHONSAFEPATH": "1",
    }
    with child(command, settings, stdout=DEVNULL, stderr=DEVNULL) as server:
        while server.poll() is None and not is_listening(port):
            time.sleep(0.1)
        if server.poll() is None:
            on_ready(f"http://{HOST}:{port}")
            server.wait()
    raise RunError(
        f"the MLflow UI stopped. To see why: mlflow server --backend-store-uri {location}"
    )
