"""Text whose columns are lined up with spaces, so that a cell may be blank or hold a space."""

import re
from collections.abc import Iterator

import numpy as np

from outsample.core.arrays import Bools, Ints
from outsample.data.grid import Row

# No cell looks like this: it is two cells, in lines that do not line up.
_TWO_CELLS = re.compile(r"  |^[-+.,\d]+ [-+.,\d]+$")


def aligned_rows(text: str, header_line: int) -> list[Row] | None:
    """The rows from the header on, cut where every line has a space. None if they do not align."""
    numbered = list(enumerate(text.expandtabs().split("\n"), start=1))[header_line - 1 :]
    lines = {number: line.rstrip() for number, line in numbered if line.strip()}
    if not any("  " in line for line in lines.values()):
        return None
    spans = _spans(list(lines.values()))
    rows = [(n, [line[start:end].strip() for start, end in spans]) for n, line in lines.items()]
    if len(spans) < 2 or any(_TWO_CELLS.search(cell) for _, cells in rows for cell in cells):
        return None
    return rows


def _spans(lines: list[str]) -> list[tuple[int, int]]:
    """Where each column starts and ends. A run is a stretch in which some line has a character."""
    header, *body = lines
    width = max(map(len, lines))
    named, filled = _ink([header], width), _ink(body, width)
    ink = named + filled
    runs = list(_runs(ink > 0))
    flush_right = sum(ink[end - 1] - ink[start] for start, end in runs) > 0
    # A run with only a name or only values is one word of several, if one space parts it from a
    # neighbour. Values with no name at the left edge are row labels.
    joins_next = [False] * len(runs)
    for i, (start, end) in enumerate(runs):
        if filled[start:end].any() and (i == 0 or named[start:end].any()):
            continue
        left = i > 0 and start - runs[i - 1][1] == 1
        right = i + 1 < len(runs) and runs[i + 1][0] - end == 1
        if right and (flush_right or not left):
            joins_next[i] = True
        elif left:
            joins_next[i - 1] = True
    ends = [end for (_, end), joins in zip(runs, joins_next, strict=True) if not joins]
    return list(zip([0, *ends], ends, strict=False))


def _ink(lines: list[str], width: int) -> Ints:
    """For each position, how many lines have something other than a space there."""
    ink = np.zeros(width, dtype=np.intp)
    for line in lines:
        ink[: len(line)] += np.frombuffer(line.encode("utf-32-le"), "<u4") != ord(" ")
    return ink


def _runs(used: Bools) -> Iterator[tuple[int, int]]:
    edges = np.flatnonzero(np.diff(used, prepend=False, append=False)).tolist()
    return zip(edges[::2], edges[1::2], strict=True)
