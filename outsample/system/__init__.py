"""The machine around a run: child processes, ports, signals, telemetry and installed code."""
