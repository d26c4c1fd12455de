"""Prefect flows."""

from outsample import telemetry
from outsample.flows.tracked import evaluate

__all__ = ["evaluate"]

FLOW_NAME = "outsample"

telemetry.switch_off()
