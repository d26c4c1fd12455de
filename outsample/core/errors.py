"""Errors that are shown to users as one line."""

import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Any


class InputError(ValueError):
    """Bad input or usage (exit 2). The message names the file, column or key, and the fix."""


class RunError(RuntimeError):
    """The input was sound but the run could not finish (exit 1)."""

    exit_code = 1
    result: Any = None  # the Result, if fitting had finished


@contextmanager
def errors_about(source: str) -> Iterator[None]:
    """Start every InputError with the name of the file that it is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


@contextmanager
def reading() -> Iterator[None]:
    """Turn the failure to read or unpack a file into an InputError."""
    try:
        yield
    except FileNotFoundError:
        raise InputError("no such file. Check the path.") from None
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot be read ({cause}). Check the file, or save it again.") from None


def suggest(name: object, known: Iterable[object]) -> str:
    """The sentence that follows an unknown name: the nearest known name, or else the choices."""
    names = {str(each).casefold(): str(each) for each in known}
    if near := get_close_matches(str(name).casefold(), names, n=1):
        return f'Did you mean "{names[near[0]]}"?'
    shown = list(names.values())[:20]
    return f"Choose from: {', '.join(shown)}{', ...' if len(names) > len(shown) else '.'}"


def one_line(error: BaseException | Warning) -> str:
    """Another library's error or warning, as one line that is short enough for a table cell."""
    text = " ".join(str(error).split())
    return f"{type(error).__name__}: {text[:300]}{'...' if len(text) > 300 else ''}"
