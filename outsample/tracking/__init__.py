"""The MLflow store. No other part of the library imports MLflow."""

import os

from outsample.system import telemetry

telemetry.switch_off()

for _name, _value in {
    # MLflow's own defaults wait four minutes for a server that refuses, twenty for a silent one.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "30",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_DISABLE_AGENT_HINT": "true",
}.items():
    os.environ.setdefault(_name, _value)
