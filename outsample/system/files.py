"""Files that several processes share."""

from contextlib import suppress
from pathlib import Path


def discard(file: Path) -> None:
    """Remove a file that is no longer needed, unless it has gone or is in use.

    Windows refuses to remove a file that any process has open.
    """
    with suppress(FileNotFoundError, PermissionError):
        file.unlink()
