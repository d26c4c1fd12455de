"""Prefect flows."""

from outsample.flows.tracked import evaluate
from outsample.system import telemetry

__all__ = ["evaluate"]

FLOW_NAME = "outsample"

telemetry.switch_off()
