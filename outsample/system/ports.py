"""Every server that we start listens on loopback only."""

import socket

from outsample.core.errors import InputError

HOST = "127.0.0.1"


def free_port(port: int = 0) -> int:
    """Return `port` if it is free, and raise otherwise. Port 0 asks the system for a free one."""
    try:
        with socket.create_server((HOST, port)) as listener:
            return int(listener.getsockname()[1])
    except (OSError, OverflowError):
        raise InputError(f"port {port} is not free. Choose another with --port.") from None


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0
