"""Prefect flows."""

from outsample import telemetry
from outsample.flows.tracked import evaluate

__all__ = ["evaluate"]

telemetry.switch_off()
