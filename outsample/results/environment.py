"""The code that gave a result: the project's commit, and the versions of the libraries."""

import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import distributions
from pathlib import Path

from outsample.results.metadata import RunMetadata
from outsample.system.provenance import versions

_SECONDS_FOR_GIT = 10


@dataclass(frozen=True)
class Environment:
    versions: dict[str, str]  # of Python and of each library, by name
    commit: str | None = None  # None outside a git repository
    uncommitted: bool = False  # whether files that git tracks differed from the commit


def current_environment(about: RunMetadata, folder: Path | None = None) -> Environment:
    """It takes tens of milliseconds, so it is looked up only to store or report a result."""
    used = {name: v for model in about.models.values() for name, v in model.libraries.items()}
    commit, _, dirty = _described_by_git(folder).partition("-")
    return Environment(used | versions(), commit or None, bool(dirty))


def installed_versions(names: Iterable[str]) -> dict[str, str]:
    found = versions()
    for name in set(names) - set(found):
        found = found | {name: next((each.version for each in distributions(name=name)), "absent")}
    return found


def _described_by_git(folder: Path | None) -> str:
    """Such as COMMIT or COMMIT-dirty; empty if there is no git, repository or commit."""
    command = ["git", "describe", "--always", "--dirty", "--abbrev=64", "--exclude=*"]
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SECONDS_FOR_GIT,
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return done.stdout.decode().strip()
