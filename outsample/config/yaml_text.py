"""YAML 1.2, read with the safe loader and within the stated limits."""

import re
import unicodedata
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from outsample.core.errors import InputError
from outsample.core.limits import MAX_CONFIG_DEPTH, MAX_CONFIG_VALUES

_TOO_DEEP = f"it is nested past the limit of {MAX_CONFIG_DEPTH} levels. Flatten it."
_NUMBER_OR_KEYWORD = re.compile(
    r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|[-+]?\.inf|null|[tT]rue|[fF]alse|TRUE|FALSE",
    re.ASCII,
)
# Web pages and word processors put these where a space was typed. To YAML they are letters, which
# is right only inside a name.
_ODD_SPACE = r"[\xa0\u2000-\u200b\u202f\u2060\u3000]"
_MISPLACED_SPACE = re.compile(
    rf"""
    (?<![^\s:,\[{{]) (?: "(?:\\.|[^"\\])*+" | '[^']*+' ) | (?<![^ \t\n])\#.*  # passed over
    | (?P<space> (?<![^\s:,\[{{-]){_ODD_SPACE} | {_ODD_SPACE}(?![^\s:,\]}}\#]) )
    """,
    re.VERBOSE,
)


def parse_scalar(text: str) -> Any:
    """A number, a truth value or null. All else is text, even what YAML would refuse, as >50K."""
    return parse_yaml(text) if _NUMBER_OR_KEYWORD.fullmatch(text) else text


def parse_yaml(text: str) -> Any:
    _check_spaces(text)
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


def _check_spaces(text: str) -> None:
    for found in _MISPLACED_SPACE.finditer(text):
        if space := found["space"]:
            lines = text[: found.end()].split("\n")
            raise InputError(
                f"line {len(lines)}, column {len(lines[-1])} holds an invisible "
                f"{unicodedata.name(space).lower()} (U+{ord(space):04X}), as pasted text often "
                "does. Type a plain space in its place, or put the value in quotes."
            )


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
