"""MLflow and Prefect report usage to their makers unless told not to before they are imported."""

import os


def switch_off() -> None:
    """Turn telemetry off here and in child processes, except where the user has set a value."""
    os.environ.setdefault("DO_NOT_TRACK", "1")
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
    os.environ.setdefault("PREFECT_SERVER_ANALYTICS_ENABLED", "false")
