"""A document as plain blocks, so that terminal, Markdown and HTML say the same words.

Blocks hold raw text, the user's labels included. Each renderer escapes all of it.
"""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Number:
    """A number in a table, with the lesser remarks that go with it, such as its interval."""

    text: str
    remarks: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.text} ({'; '.join(self.remarks)})" if self.remarks else self.text


Cell = str | Number


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Remark:
    """Small print."""

    text: str


@dataclass(frozen=True)
class Answer:
    """What the reader came for. It stands out, a sentence to a line."""

    sentences: Sequence[str]


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    keys: int = 1  # how many leading columns name the row


@dataclass(frozen=True)
class Terms:
    """A list of (term, what is said about it)."""

    items: Sequence[tuple[str, str]]


Block = Heading | Paragraph | Remark | Answer | Table | Terms
