"""A table as HTML that is never cut off, on paper or on a phone."""

from collections.abc import Iterator, Sequence
from html import escape

from rich.cells import cell_len

from outsample.core.text import printable
from outsample.report.blocks import Cell, Number, Table

# Widths in characters. Paper cannot scroll, so a wider table goes on below. On a phone, a table
# that does not fit gives each row a card.
_PAPER, _PHONE = 106, 42
_GAP = 3
_LONGEST_UNWRAPPED, _WRAPPED = 26, 18


def html_table(table: Table) -> str:
    widths = [_width(column) for column in zip(table.header, *table.rows, strict=True)]
    parts = [
        _part(table, columns, sum(widths[column] for column in columns) > _PHONE)
        for columns in _columns_that_fit(widths, table.keys)
    ]
    return f'<div class="table">{"".join(parts)}</div>'


def _columns_that_fit(widths: Sequence[int], keys: int) -> Iterator[list[int]]:
    """Each part repeats the key columns."""
    part = list(range(keys))
    for column in range(keys, len(widths)):
        if len(part) > keys and sum(widths[each] for each in [*part, column]) > _PAPER:
            yield part
            part = list(range(keys))
        part.append(column)
    yield part


def _width(column: Sequence[Cell]) -> int:
    """Remarks stand below their number, and a header wraps between its words."""
    header, *cells = column
    widths = [cell_len(word) for word in str(header).split()]
    for cell in cells:
        if isinstance(cell, Number):
            widths += map(cell_len, [cell.text, *cell.remarks])
        else:
            widths.append(_WRAPPED if cell_len(cell) > _LONGEST_UNWRAPPED else cell_len(cell))
    return max(widths, default=0) + _GAP


def _part(table: Table, columns: Sequence[int], cards: bool) -> str:
    names = [_text(name) for name in table.header]
    header = "".join(f"<th>{names[column]}</th>" for column in columns)
    rows = [
        "".join(
            _cell(row[column], names[column] if cards and _needs_label(row, column) else "")
            for column in columns
        )
        for row in table.rows
    ]
    start = '<table class="cards">' if cards else "<table>"
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    return f"{start}<thead><tr>{header}</tr></thead><tbody>{body}</tbody></table>"


def _needs_label(row: Sequence[Cell], column: int) -> bool:
    """A card's first cell is its title, and a name there speaks for itself."""
    return column > 0 or str(row[0]).isdecimal()


def _cell(cell: Cell, label: str) -> str:
    attributes = f' data-label="{label}"' if label else ""
    if isinstance(cell, Number):
        remarks = "".join(f' <span class="remark">{_text(each)}</span>' for each in cell.remarks)
        return f'<td class="number"{attributes}>{_text(cell.text)}{remarks}</td>'
    if cell_len(cell) > _LONGEST_UNWRAPPED:
        attributes += ' class="long"'
    return f"<td{attributes}>{_text(cell)}</td>"


def _text(text: str) -> str:
    return escape(printable(text))
