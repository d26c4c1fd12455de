"""Config files: YAML 1.2, read with the safe loader and within the stated limits."""

from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from outsample.config.schema import Config
from outsample.core.decoding import read_text
from outsample.core.errors import InputError, errors_about
from outsample.core.limits import MAX_CONFIG_BYTES, MAX_CONFIG_DEPTH, MAX_CONFIG_VALUES

_TOO_DEEP = f"it is nested past the limit of {MAX_CONFIG_DEPTH} levels. Flatten it."


def read_config(path: Path) -> Config:
    with errors_about(path.name):
        given = _parse(read_text(path, MAX_CONFIG_BYTES))
        if not isinstance(given, dict):
            raise InputError("expected keys and values, such as data: {path: a.csv, target: y}.")
        if "folder" in given:
            raise InputError('unknown key "folder". Remove it: paths start from this file.')
        # A key with nothing under it, as when its lines are commented out, takes its default.
        given = {key: value for key, value in given.items() if value is not None}
        return Config.parse({"name": path.stem, **given, "folder": path.absolute().parent})


def _parse(text: str) -> Any:
    yaml = YAML(typ="safe", pure=True)
    yaml.max_depth = MAX_CONFIG_DEPTH
    try:
        root = yaml.compose(text)
        if root is None:
            return None
        _check_expanded_size(root)
        return yaml.constructor.construct_document(root)
    except MaxDepthExceededError:
        raise InputError(_TOO_DEEP) from None
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        cause = " ".join(", ".join(filter(None, (error.context, error.problem))).split())
        raise InputError(
            f"invalid YAML at line {mark.line + 1}: {cause.partition(' with value')[0][:200]}. "
            "Check the indentation, brackets and quotes up to there."
        ) from None
    except InputError:
        raise
    except (YAMLError, ValueError, TypeError, KeyError) as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(
            f"invalid YAML: {cause}. Correct the value, or put it in quotes."
        ) from None


def _check_expanded_size(root: Any) -> None:
    """A few aliases can stand for billions of values, or for a list that holds itself."""
    waiting, seen = [(root, 1)], 1
    while waiting:
        node, depth = waiting.pop()
        if depth > MAX_CONFIG_DEPTH:
            raise InputError(_TOO_DEEP)
        if node.id == "scalar":
            continue
        children = node.value if node.id == "sequence" else [x for pair in node.value for x in pair]
        seen += len(children)
        if seen > MAX_CONFIG_VALUES:
            raise InputError(
                f"with its aliases expanded, it is past the limit of {MAX_CONFIG_VALUES:,} values. "
                "Shorten it."
            )
        waiting += [(child, depth + 1) for child in children]
