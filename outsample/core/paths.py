"""A path as a user typed it."""

import os
from pathlib import Path


def typed_path(name: str) -> Path:
    """The path with ~ expanded. Not `Path.expanduser`, which raises on a name like ~old.csv."""
    return Path(os.path.expanduser(name))  # noqa: PTH111
