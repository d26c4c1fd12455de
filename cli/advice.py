"""Advice in the terms of the command line, for a user who has no config.

Messages name a setting as a config spells it: `data.task`, or `data.task: regression`. They are
reworded here, on their way out, so that none has to know how the command was given.
"""

import re
import shlex
from argparse import Namespace
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from outsample.cli.source import DATA_FLAGS, is_bare_table

if TYPE_CHECKING:
    from outsample.report.blocks import Block

# Keys that messages name without their section.
_SECTIONS = {
    "task": "data",
    "positive": "data",
    "stratify": "methods.NAME",
    "preprocess": "models.NAME",
    "trials": "models.NAME",
}
# What stands for a value that the message leaves open.
_EXAMPLES = {
    "data.categorical": "[COL, COL]",
    "data.columns": "[NAME, NAME]",
    "data.dayfirst": "true|false",
    "data.features": "[COL, COL]",
    "data.header_row": "LINE",
    "data.separator": "CHARACTER",
    "data.sheet": "NAME",
    "data.task": "classification|regression",
    "models.NAME.trials": "N",
}
# These are named only to a user who has set them, or as keys of a config.
_NO_ADVICE = ("data.test", "data.path", "data.query", "data.url_env")

_SHORT = "|".join(_SECTIONS)
_VALUE = r'\[[^\]]*\]|"[^"]*"|-?\w+'
_CHOICE = r'"[^"]*"|true\b|false\b'
_MENTION = re.compile(
    rf"""
    "[^"]*"  # the user's own words are passed over
    | (?:(?<![^\s(])(?P<verb>[Ss]et|[Aa]dd)\ )?
      (?P<key>(?<![^\s(])data\.[a-z_]+\b | (?<=[Ss]et\ |[Aa]dd\ )(?:{_SHORT})\b)
      (?: :\ (?P<value>{_VALUE}) | \ to\ (?P<one>{_CHOICE})(?:\ or\ (?P<other>{_CHOICE}))? )?
      (?:\ \(--[^)]*\)|\ set(?=,))?
    """,
    re.VERBOSE,
)
# The file and the key that an error is about, as in `a.csv: data.sheet: no sheet "x".`
_SUBJECT = re.compile(rf'(?P<file>(?:[^":]+: )*)(?P<key>data\.[a-z_]+(?:\.\d+)?|{_SHORT}): ')
_SUGGESTION = re.compile(r'Did you mean "(.*)"\?$')


def in_users_terms(message: str, args: Namespace) -> str:
    return as_flags(message) if is_bare_table(args) else message


def reworded(blocks: "Iterable[Block]", args: Namespace) -> "Iterator[Block]":
    """Sentences and findings, for the terminal. What is stored keeps the config's terms."""
    from outsample.report.blocks import Alert, Paragraph, Terms

    for block in blocks:
        match block:
            case Paragraph(text):
                yield Paragraph(in_users_terms(text, args))
            case Alert(level, title, text):
                yield Alert(level, title, in_users_terms(text, args))
            case Terms(items):
                yield Terms([(term, in_users_terms(text, args)) for term, text in items])
            case _:
                yield block


def as_flags(message: str) -> str:
    message = message.replace("beside the config", "in this folder")
    subject = _SUBJECT.match(message)
    if not subject:
        return _MENTION.sub(_as_flag, message)
    key = _full(subject["key"])
    rest = _MENTION.sub(_as_flag, message[subject.end() :])
    is_one_value = key in ("data.sheet", "data.positive")
    if is_one_value and (suggested := _SUGGESTION.search(rest)):
        rest += f" Then use {_flag(key, suggested[1])}."
    return f"{subject['file']}{_own_flag(key) or key}: {rest}"


def _as_flag(mention: re.Match[str]) -> str:
    from outsample.config.data import DataConfig

    if not mention["key"] or (key := _full(mention["key"])) in _NO_ADVICE:
        return mention[0]
    if key.startswith("data.") and key.removeprefix("data.") not in DataConfig.model_fields:
        return mention[0]  # a file such as data.csv
    values = [each.strip('"') for each in mention.group("value", "one", "other") if each]
    flags = " or ".join(_flag(key, each) for each in values) or _flag(key, None)
    if not mention["verb"]:
        return flags
    return f"{'Use' if mention['verb'].istitle() else 'use'} {flags}"


def _full(key: str) -> str:
    return f"{_SECTIONS[key]}.{key}" if key in _SECTIONS else key


def _own_flag(key: str) -> str | None:
    return f"--{name}" if (name := key.removeprefix("data.")) in DATA_FLAGS else None


def _flag(key: str, value: str | None) -> str:
    if flag := _own_flag(key):
        return flag if value is None else f"{flag}={shlex.quote(value.strip('[]'))}"
    if value is None and "|" in (value := _EXAMPLES.get(key, "VALUE")):
        return " or ".join(_flag(key, each) for each in value.split("|"))
    return f"--set {shlex.quote(f'{key}={value}')}"
