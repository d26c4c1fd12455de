"""Types that several sections of a config share."""

from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BeforeValidator,
    PlainSerializer,
)

from outsample.config.describing import plain

T = TypeVar("T")


def listed(given: Any) -> Any:
    if given is None:
        return []
    if isinstance(given, range) or (hasattr(given, "__len__") and hasattr(given, "tolist")):
        return list(given)
    return given if isinstance(given, list | tuple) else [given]


def _names_a_variable(name: str) -> str:
    if not name.isidentifier():
        raise ValueError("give the name of a variable that holds the URL, not the URL itself.")
    return name


# A URL may hold a password, so a config names the environment variable that holds it.
VariableName = Annotated[str, AfterValidator(_names_a_variable)]
# A list, where one item may stand alone.
Several = Annotated[list[T], BeforeValidator(listed)]
# From Python this may be any object; it is stored as text.
Described = Annotated[Any, PlainSerializer(plain)]
