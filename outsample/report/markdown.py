"""Blocks as Markdown, for MLflow and Prefect."""

import re
from collections.abc import Iterable

from outsample.core.text import printable
from outsample.report.blocks import Answer, Block, Cell, Heading, Paragraph, Remark, Table, Terms
from outsample.report.leaderboard import leaderboard_blocks
from outsample.results.result import Result

# Markup, and what renderers turn into links, emoji or lists. An underscore inside a word is safe.
_MARKUP = re.compile(
    r"[\\`*\[\]<>&|$~#@!]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.|^[-+= ]|(?<=\d)[.)](?= )",
    re.IGNORECASE,
)


def leaderboard(result: Result) -> str:
    """The answer goes first, since MLflow folds all but the first lines of a description."""
    blocks = leaderboard_blocks(result)
    answer = [block for block in blocks if isinstance(block, Answer)]
    rest = [block for block in blocks if not isinstance(block, Answer)]
    return markdown([*answer, *rest])


def markdown(blocks: Iterable[Block]) -> str:
    return "\n\n".join(map(_block, blocks)) + "\n"


def _block(block: Block) -> str:
    match block:
        case Heading(text):
            return f"**{_escaped(text.strip())}**"
        case Paragraph(text) | Remark(text):
            return _escaped(text)
        case Answer(sentences):
            return " ".join(map(_escaped, sentences))
        case Terms(items):
            return "\n".join(f"- **{_escaped(term)}**: {_escaped(text)}" for term, text in items)
        case Table(header, rows):
            lines = [map(_escaped, header), ["---"] * len(header)]
            lines += [map(_escaped, row) for row in rows]
            return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _escaped(text: Cell) -> str:
    """Escape with character references, since renderers disagree on what a backslash escapes."""
    return _MARKUP.sub(lambda found: f"&#{ord(found[0])};", printable(str(text)))
