"""The MLflow store. No other part of the library imports MLflow."""

import os

from outsample.system import telemetry

telemetry.switch_off()
os.environ.setdefault("MLFLOW_DISABLE_AGENT_HINT", "true")  # MLflow reads it as it is imported
