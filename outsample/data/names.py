"""Column names, matched whatever their letter case and spacing."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

from outsample.core.errors import InputError, suggest
from outsample.core.text import some_of


def name_key(name: str) -> str:
    return re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", name)).strip().casefold()


class Names:
    """The columns of one table, looked up by the names that a user typed."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = list(names)
        self._by_key: defaultdict[str, list[str]] = defaultdict(list)
        for name in self._names:
            self._by_key[name_key(name)].append(name)

    def has(self, name: str) -> bool:
        return bool(self._by_key[name_key(name)])

    def find(self, name: str, setting: str) -> str:
        matches = self._by_key[name_key(name)]
        if name in matches:
            return name
        if len(matches) > 1:
            raise InputError(f'{setting}: "{name}" could be {quoted(matches)}. Spell it exactly.')
        if not matches:
            raise InputError(f'{setting}: no column "{name}". {suggest(name, self._names)}')
        return matches[0]


def quoted(names: Iterable[object], most: int = 6) -> str:
    """Names or labels for a message: "a", "b" and 3 more."""
    return some_of([f'"{" ".join(str(name).split())[:60]}"' for name in names], most)
