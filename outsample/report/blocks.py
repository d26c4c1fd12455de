"""A document as plain blocks, so that terminal, Markdown and HTML say the same words.

Blocks hold raw text, the user's names and class labels included. Each renderer escapes all of it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Number:
    """A formatted number in a table, with remarks in small print, such as its interval."""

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


Level = Literal["bad", "caution", "good"]


@dataclass(frozen=True)
class Alert:
    """News that stands out, such as a failed gate."""

    level: Level
    title: str
    text: str

    def __str__(self) -> str:
        return f"{self.title}: {self.text}"


@dataclass(frozen=True)
class Answer:
    """The conclusion. It is highlighted, with each sentence on its own line."""

    sentences: Sequence[str]


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    keys: int = 1  # how many leading columns name the row


@dataclass(frozen=True)
class Terms:
    """A definition list: pairs of a term and its description."""

    items: Sequence[tuple[str, str]]


Block = Heading | Paragraph | Remark | Alert | Answer | Table | Terms
