"""A path as a user typed it."""

import os
from pathlib import Path


def typed_path(name: str) -> Path:
    """With ~ expanded. `Path.expanduser` raises on a name such as ~old.csv."""
    return Path(os.path.expanduser(name))  # noqa: PTH111
