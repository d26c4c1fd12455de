"""Blocks as Markdown, for MLflow and Prefect."""

import re
from collections.abc import Iterable
from textwrap import indent

from outsample.core.text import printable
from outsample.report.blocks import (
    Alert,
    Answer,
    Block,
    Cell,
    Heading,
    Paragraph,
    Remark,
    Table,
    Terms,
)
from outsample.report.leaderboard import leaderboard_blocks
from outsample.report.terminal import plain_text
from outsample.results.result import Result

# Markup, and what renderers turn into links, emoji or lists. An underscore inside a word is safe.
_MARKUP = re.compile(
    r"[\\`*\[\]<>&|$~#@!]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.|^[-+= ]|(?<=\d)[.)](?= )",
    re.IGNORECASE,
)
_SIGNS = {"bad": "❌", "caution": "⚠️", "good": "✅"}
_WIDEST_TABLE = 100


def leaderboard(result: Result) -> str:
    return markdown(leaderboard_blocks(result))


def markdown(blocks: Iterable[Block]) -> str:
    return "\n\n".join(map(_block, blocks)) + "\n"


def description(blocks: Iterable[Block]) -> str:
    """For MLflow, which leaves no room between a table's cells. Tables are set as fixed text."""
    parts = [
        indent(plain_text([block], _WIDEST_TABLE), "    ")
        if isinstance(block, Table)
        else _block(block)
        for block in blocks
    ]
    return "\n\n".join(parts) + "\n"


def _block(block: Block) -> str:
    match block:
        case Heading(text):
            return f"**{_escaped(text.strip())}**"
        case Paragraph(text) | Remark(text):
            return _escaped(text)
        case Alert(level, title, text):
            return f"{_SIGNS[level]} **{_escaped(title.strip())}**: {_escaped(text)}"
        case Answer(sentences):
            first, *others = sentences
            return " ".join([f"**{_escaped(first.strip())}**", *map(_escaped, others)])
        case Terms(items):
            return "\n".join(f"- **{_escaped(term)}**: {_escaped(text)}" for term, text in items)
        case Table(header, rows):
            lines = [map(_escaped, header), ["---"] * len(header)]
            lines += [map(_escaped, row) for row in rows]
            return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _escaped(text: Cell) -> str:
    """Escape with character references, since renderers disagree on what a backslash escapes."""
    return _MARKUP.sub(lambda found: f"&#{ord(found[0])};", printable(str(text)))
