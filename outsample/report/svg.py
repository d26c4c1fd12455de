"""A chart as inline SVG. The page's style sheet gives it its font."""

from collections.abc import Iterator
from html import escape

import numpy as np
from numpy.typing import ArrayLike
from rich.cells import cell_len

from outsample.core.arrays import Floats
from outsample.core.text import printable, shortened
from outsample.report.chart import GREY, GRID, INK, Box, Chart, Dots, Line, Mark, labels

_LETTER_WIDTH, _LINE_HEIGHT = 6.7, 17  # pixels


def svg(chart: Chart) -> str:
    area = _PlotArea(chart)
    legend = list(_legend(chart, area))
    legend_lines = len({line for line, _ in legend})
    height = area.bottom + 44 + legend_lines * _LINE_HEIGHT
    title = shortened(printable(chart.title), int(chart.width / 7))
    parts = [
        _text(0, 10, title, "start", 'font-weight="600"'),
        *_axes(chart, area),
        *(_mark(mark, area) for mark in chart.marks),
        *(entry for _, entry in legend),
    ]
    return (
        f'<svg role="img" aria-label="{escape(title)}" width="{chart.width}" '
        f'viewBox="0 0 {chart.width} {height:.0f}">{"".join(parts)}</svg>'
    )


class _PlotArea:
    """The plotting area, and the mapping from data coordinates to pixels."""

    def __init__(self, chart: Chart) -> None:
        self._chart = chart
        widest = max(map(cell_len, chart.y.ticks.values()), default=0)
        self.left = widest * _LETTER_WIDTH + 10 + (_LINE_HEIGHT + 2 if chart.y.title else 0)
        self.right, self.top = chart.width - 22.0, 26.0
        self.bottom = self.top + chart.height

    def x(self, values: ArrayLike) -> Floats:
        axis = self._chart.x
        share = (np.asarray(values, dtype=float) - axis.low) / (axis.high - axis.low)
        return np.asarray(self.left + share * (self.right - self.left))

    def y(self, values: ArrayLike) -> Floats:
        axis = self._chart.y
        share = (np.asarray(values, dtype=float) - axis.low) / (axis.high - axis.low)
        return np.asarray(self.bottom - share * self._chart.height)


def _axes(chart: Chart, area: _PlotArea) -> Iterator[str]:
    left, right, top, bottom = area.left, area.right, area.top, area.bottom
    # A tick's number is left out if it would overlap the previous one.
    previous_end = -np.inf
    for x, text in zip(area.x(list(chart.x.ticks)), chart.x.ticks.values(), strict=True):
        half = cell_len(text) * _LETTER_WIDTH / 2 + 4
        if x - half >= previous_end or not chart.x.grid:
            yield _text(min(x, chart.width - half), bottom + 12, text)
            previous_end = x + half
        if chart.x.grid:
            yield f'<path d="M{x:.1f} {top}V{bottom}" stroke="{GRID}"/>'
    for y, text in zip(area.y(list(chart.y.ticks)), chart.y.ticks.values(), strict=True):
        yield _text(left - 6, y, text, "end")
        if chart.y.grid:
            yield f'<path d="M{left:.1f} {y:.1f}H{right}" stroke="{GRID}"/>'
    yield f'<path d="M{left:.1f} {top}V{bottom}H{right}" fill="none" stroke="{GREY}"/>'
    yield _text((left + right) / 2, bottom + 30, chart.x.title)
    yield _text(-(top + bottom) / 2, 8, chart.y.title, attributes='transform="rotate(-90)"')


def _legend(chart: Chart, area: _PlotArea) -> Iterator[tuple[int, str]]:
    """Each entry's line number in the legend, and its SVG."""
    line, x = 0, area.left
    for name, colour in zip(labels(chart.legend), chart.legend.values(), strict=True):
        width = cell_len(name) * _LETTER_WIDTH + 26
        if x + width > chart.width and x > area.left:
            line, x = line + 1, area.left
        y = area.bottom + 50 + line * _LINE_HEIGHT
        dot = f'<circle cx="{x + 5:.1f}" cy="{y}" r="5" fill="{colour}"/>'
        yield line, dot + _text(x + 14, y, name, "start")
        x += width


def _mark(mark: Mark, area: _PlotArea) -> str:
    match mark:
        case Line():
            x, y = area.x(mark.x), area.y(mark.y)
            drawn = np.isfinite(x + y)
            moves = np.where(np.r_[False, drawn][:-1], "L", "M")[drawn]
            path = "".join(map("{}{:.1f} {:.1f}".format, moves, x[drawn], y[drawn]))
            dashes = ' stroke-dasharray="4 4"' if mark.dashed else ""
            return (
                f'<path d="{path}" fill="none" stroke="{mark.colour}" '
                f'stroke-width="{mark.width}" opacity="{mark.opacity}"{dashes}/>'
            )
        case Dots():
            x, y = np.atleast_1d(area.x(mark.x), area.y(mark.y))
            drawn = np.isfinite(x + y)
            dot = f'<circle cx="{{:.1f}}" cy="{{:.1f}}" r="{mark.radius}"/>'
            dots = "".join(map(dot.format, x[drawn], y[drawn]))
            return f'<g fill="{mark.colour}" fill-opacity="{mark.opacity}">{dots}</g>'
        case Box():
            (x0, x1), (y0, y1) = area.x([mark.x0, mark.x1]), area.y([mark.y0, mark.y1])
            return (
                f'<path d="M{x0:.1f} {y0:.1f}H{x1:.1f}V{y1:.1f}H{x0:.1f}z" fill="{mark.colour}" '
                f'opacity="{mark.opacity:.2f}"/>'
            ) + _text((x0 + x1) / 2, (y0 + y1) / 2, mark.text, colour=mark.text_colour)


def _text(
    x: float, y: float, text: str, anchor: str = "middle", attributes: str = "", colour: str = INK
) -> str:
    if not text:
        return ""
    place = f'x="{x:.1f}" y="{y:.1f}" dy=".35em" text-anchor="{anchor}"'
    return f'<text {place} fill="{colour}" {attributes}>{escape(printable(text))}</text>'
