"""Blocks as text for a terminal."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from outsample.core.text import printable, short_names
from outsample.report.blocks import (
    Alert,
    Answer,
    Block,
    Cell,
    Heading,
    Number,
    Paragraph,
    Remark,
    Table,
    Terms,
)

_WIDEST = 100
_GAP = "  "
# The signs are for a log, which has no colours.
_ALERTS = {"bad": ("!! ", "bold red"), "caution": ("! ", "yellow"), "good": ("", "green")}
_Column = list[list[Text]]  # each cell's lines, the header's first


def print_blocks(blocks: Iterable[Block]) -> None:
    console = Console()
    for line in _lines(blocks, console, min(console.width, _WIDEST)):
        console.print(line, soft_wrap=True)


def plain_text(blocks: Iterable[Block], width: int = 80) -> str:
    return "\n".join(line.plain for line in _lines(blocks, Console(), width))


def _lines(blocks: Iterable[Block], console: Console, width: int) -> Iterator[Text]:
    def wrapped(text: Text, indent: str = "") -> Iterator[Text]:
        fits = text.cell_len <= width
        for index, line in enumerate([text] if fits else text.wrap(console, width - len(indent))):
            line.rstrip()
            yield Text(indent if index > 0 else "") + line

    previous = None
    for block in blocks:
        if previous and not isinstance(previous, Heading) and not isinstance(block, Remark):
            yield Text()
        previous = block
        match block:
            case Heading(text):
                yield from wrapped(_text(text, "bold"))
            case Paragraph(text):
                yield from wrapped(_text(text))
            case Remark(text):
                yield from wrapped(_text(text, "dim"))
            case Alert(level, title, text):
                sign, style = _ALERTS[level]
                yield from wrapped(_text(sign + title, style) + _text(f": {text}"), _GAP)
            case Answer(sentences):
                for index, sentence in enumerate(sentences):
                    yield from wrapped(_text(sentence, "bold" if index == 0 else ""), _GAP)
            case Terms(items):
                for term, text in items:
                    yield from wrapped(_text(term, "cyan") + _text(f": {text}"), _GAP)
            case Table():
                yield from _table(block, width)


def _text(text: str, style: str = "") -> Text:
    return Text().append(printable(text), style)


def _table(table: Table, width: int) -> Iterator[Text]:
    """To make it fit, long names are cut first, and then remarks go below their numbers.

    A table that is still too wide is cut into several, each of which repeats the key columns.
    """
    cells = list(zip(table.header, *table.rows, strict=True))
    for longest, stacked in [(width, False), (width // 3, False), (width // 3, True)]:
        columns = [_column(each, longest, stacked) for each in cells]
        if _width(columns) <= width:
            break
    keys, part = columns[: table.keys], columns[: table.keys]
    for column in columns[table.keys :]:
        if len(part) > len(keys) and _width([*part, column]) > width:
            yield from _rows(part)
            yield Text()
            part = list(keys)
        part.append(column)
    yield from _rows(part)


def _column(cells: Sequence[Cell], longest: int, stacked: bool) -> _Column:
    names = short_names((cell for cell in cells if isinstance(cell, str)), longest)

    def lines(cell: Cell, style: str) -> list[Text]:
        if not isinstance(cell, Number):
            return [_text(names[cell], style)]
        if stacked:
            return [_text(cell.text), *(_text(remark, "dim") for remark in cell.remarks)]
        return [_text(cell.text) + _text(str(cell).removeprefix(cell.text), "dim")]

    return [lines(cells[0], "italic"), *(lines(cell, "") for cell in cells[1:])]


def _width(columns: Sequence[_Column]) -> int:
    widths = (max(cell_len(line.plain) for cell in column for line in cell) for column in columns)
    return sum(widths) + len(_GAP) * (len(columns) - 1)


def _rows(columns: Sequence[_Column]) -> Iterator[Text]:
    widths = [_width([column]) for column in columns]
    for row in zip(*columns, strict=True):
        for parts in zip_longest(*row, fillvalue=Text()):
            line = Text(_GAP).join(
                part + " " * (width - part.cell_len)
                for part, width in zip(parts, widths, strict=True)
            )
            line.rstrip()
            yield line
