"""Config files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from outsample.config.overrides import Override, overridden
from outsample.config.schema import Config
from outsample.config.yaml_text import parse_yaml
from outsample.core.decoding import read_text
from outsample.core.errors import InputError, errors_about
from outsample.core.limits import MAX_CONFIG_BYTES


def read_config(path: Path, overrides: Sequence[Override] = ()) -> Config:
    with errors_about(path.name):
        given = parse_yaml(read_text(path, MAX_CONFIG_BYTES))
        if not isinstance(given, dict):
            raise InputError("expected keys and values, such as data: {path: a.csv, target: y}.")
        if "folder" in given:
            raise InputError('unknown key "folder". Remove it: paths start from this file.')
    defaults = {"name": path.stem, "folder": path.absolute().parent}
    changed = overridden(given, overrides)
    try:
        return config_of(changed, defaults)
    except InputError as error:
        # The file is named only for a fault that it has without the overrides too.
        if str(error) != _fault(given, defaults):
            raise
        raise InputError(f"{path.name}: {error}") from None


def config_of(given: dict[str, Any], defaults: dict[str, Any]) -> Config:
    """A key with nothing under it, as when its lines are commented out, takes its default."""
    return Config.parse(defaults | {key: each for key, each in given.items() if each is not None})


def _fault(given: dict[str, Any], defaults: dict[str, Any]) -> str | None:
    try:
        config_of(given, defaults)
    except InputError as error:
        return str(error)
    return None
