"""Prefect tasks: thin wrappers over the library."""

from outsample import telemetry

telemetry.switch_off()
