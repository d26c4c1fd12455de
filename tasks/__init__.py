"""Prefect tasks: thin wrappers over the library."""

from outsample.system import telemetry

telemetry.switch_off()
