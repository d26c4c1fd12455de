"""MLflow's own UI on a store, for this machine only."""

import time
from collections.abc import Callable
from dataclasses import replace
from subprocess import DEVNULL

from outsample.core.errors import RunError
from outsample.system.children import child, python_module
from outsample.system.ports import HOST, free_port, is_listening
from outsample.tracking.links import Links
from outsample.tracking.store import Store
from outsample.tracking.views import HISTORY_VIEW, experiments_with_history


def history_links(store: Store, address: str | None = None) -> dict[str, str]:
    """Each experiment's view across its runs, by the experiment's name."""
    found = {}
    for name, experiment_id in experiments_with_history(store).items():
        links = Links.of(store.location, experiment_id)
        found[name] = (replace(links, server=f"{address}/") if address else links).view(
            HISTORY_VIEW
        )
    return found


def serve_ui(store: Store, port: int, on_ready: Callable[[str], object]) -> None:
    """Serve until interrupted. `on_ready` gets the address."""
    location, port = store.location, free_port(port)
    database = store.client.tracking_uri  # a copy, for a moved read-only store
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
        while server.poll() is None:  # on Windows, Ctrl-C does not interrupt a wait
            time.sleep(0.2)
    raise RunError(
        f"the MLflow UI stopped. To see why: mlflow server --backend-store-uri {location}"
    )
