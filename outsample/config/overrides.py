"""Keys of a config that are given from outside it, as by `--set data.sheet=Data`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, get_args

from outsample.config.naming import named_methods, named_models
from outsample.config.schema import Config
from outsample.config.yaml_text import parse_scalar, parse_yaml
from outsample.core.errors import InputError, errors_about, suggest
from outsample.core.section import Section

_NAMED = {"models": named_models, "methods": named_methods}
# Here a value stays as it was typed, so that the sheet 01 is not 1. The schema converts the rest.
_TEXT_SECTIONS = ("name", "data", "tracking")
_TEXT_OR_NOT = ("data.test", "data.group")


class Override(NamedTuple):
    key: str  # with dots between its parts
    value: Any


def parse_override(text: str) -> Override:
    """From KEY=VALUE. No message quotes the value, which may be a secret."""
    key, _, value = text.partition("=")
    key = key.strip()
    if "=" not in text or not all(key.split(".")):
        raise InputError("--set takes KEY=VALUE, such as --set data.sheet=Data.")
    _check_section(key)
    with errors_about(f"--set {key}"):
        if not value:
            raise InputError("no value follows the =. Give one, or null for none.")
        if value.startswith(("[", "{", '"', "'")):
            return Override(key, parse_yaml(value))
    is_text = key.split(".")[0] in _TEXT_SECTIONS and key not in _TEXT_OR_NOT
    return Override(key, value if is_text and value != "null" else parse_scalar(value))


def overridden(given: Mapping[str, Any], overrides: Sequence[Override]) -> dict[str, Any]:
    """A copy of a config that is not yet validated, with each override applied in turn."""
    config = dict(given)
    for key, value in overrides:
        parts = key.split(".")
        with errors_about(f"--set {key}"):
            if parts[0] in _NAMED and len(parts) > 1:
                config[parts[0]] = _by_name(config.get(parts[0]), parts)
            config = _with_value(config, parts, value)
    return config


def _by_name(section: Any, parts: Sequence[str]) -> dict[str, Any]:
    """Models or methods as a mapping, in which the one that `parts` leads into has keys."""
    named = {str(name): each for name, each in _NAMED[parts[0]](section).items()}
    name, inner = parts[1], parts[2:]
    if not inner:
        return named
    if named and name not in named and inner != ["kind"]:
        raise InputError(
            f'there is no "{name}" in {parts[0]}. {suggest(name, named)} '
            f"To add it, first give --set {parts[0]}.{name}=KIND."
        )
    definition = named.get(name, name)
    return named | {name: {"kind": definition} if isinstance(definition, str) else definition}


def _with_value(section: Mapping[Any, Any], parts: Sequence[str], value: Any) -> dict[str, Any]:
    """Sections are copied on the way down, since YAML's aliases share them between keys."""
    first, *rest = parts
    if rest:
        inner = {} if section.get(first) is None else section[first]
        if not isinstance(inner, Mapping):
            raise InputError(f"{first} has no keys under it. Give its whole value.")
        return {**section, first: _with_value(inner, rest, value)}
    return {**section, first: value}


def _check_section(key: str) -> None:
    """The schema checks the rest, but cannot tell that `positive` belongs under `data`."""
    keys = list(_keys(Config))
    if key.split(".")[0] in keys:
        return
    same_end = [each for each in keys if each.endswith(f".{key}")]
    advice = f'Did you mean "{same_end[0]}"?' if same_end else suggest(key, keys)
    raise InputError(f'--set: unknown key "{key}". {advice}')


def _keys(section: type[Section]) -> Iterator[str]:
    """The keys at the top, and then those one level down."""
    fields = {field.alias or name: field for name, field in section.model_fields.items()}
    fields.pop("folder", None)  # it is where the config lies, and no setting
    yield from fields
    for key, field in fields.items():
        for inner in (field.annotation, *get_args(field.annotation)):
            if isinstance(inner, type) and issubclass(inner, Section):
                yield from (f"{key}.{each}" for each in _keys(inner))
