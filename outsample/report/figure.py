"""Charts as a Matplotlib figure."""

import math
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from outsample.core.text import printable
from outsample.report.chart import GRID, Box, Chart, Dots, Line, Mark, labels

_PIXELS_PER_INCH = 90
_FONT_SIZE = 9.5  # points


def draw(charts: Sequence[Chart], figure: Figure) -> Figure:
    columns = 1 if any(chart.wide for chart in charts) else min(len(charts), 2)
    rows = math.ceil(len(charts) / columns)
    width = max(chart.width for chart in charts)
    height = max(chart.height + 100 + 20 * math.ceil(len(chart.legend) / 3) for chart in charts)
    figure.set_size_inches(columns * width / _PIXELS_PER_INCH, rows * height / _PIXELS_PER_INCH)
    figure.set_layout_engine("constrained", h_pad=0.1, w_pad=0.1)
    for number, chart in enumerate(charts, 1):
        _chart(chart, figure.add_subplot(rows, columns, number))
    return figure


def _chart(chart: Chart, axes: Axes) -> None:
    # Without this, a name such as "$x$" would be set as mathematics, or fail to parse.
    plain = {"parse_math": False, "usetex": False, "fontsize": _FONT_SIZE}
    for mark in chart.marks:
        _mark(mark, axes)
    axes.set_title(printable(chart.title), plain, loc="left", fontweight="bold")
    for drawn, axis in ((axes.xaxis, chart.x), (axes.yaxis, chart.y)):
        drawn.set_ticks(list(axis.ticks), list(axis.ticks.values()), minor=False, **plain)
        drawn.set_label_text(printable(axis.title), plain)
        if axis.grid:
            drawn.grid(color=GRID)
    axes.set(xlim=(chart.x.low, chart.x.high), ylim=(chart.y.low, chart.y.high), axisbelow=True)
    axes.spines[["top", "right"]].set_visible(False)
    if chart.legend:
        dots = [Line2D([], [], color=each, marker="o", ls="") for each in chart.legend.values()]
        legend = axes.legend(
            dots,
            labels(chart.legend),
            loc="upper left",
            bbox_to_anchor=(0, -38 / chart.height),
            ncols=6 if chart.wide else 3,
            frameon=False,
        )
        for text in legend.get_texts():
            text.set(**plain)


def _mark(mark: Mark, axes: Axes) -> None:
    style: dict[str, Any] = {"color": mark.colour, "alpha": mark.opacity}
    match mark:
        case Line():
            axes.plot(mark.x, mark.y, "--" if mark.dashed else "-", lw=mark.width * 0.8, **style)
        case Dots():
            axes.plot(mark.x, mark.y, "o", ms=mark.radius * 1.6, mew=0, **style)
        case Box(x0, x1, y0, y1):
            axes.add_artist(Rectangle((x0, y0), x1 - x0, y1 - y0, lw=0, **style))
            if mark.text:
                middle = (x0 + x1) / 2, (y0 + y1) / 2
                axes.annotate(
                    mark.text,
                    middle,
                    ha="center",
                    va="center",
                    color=mark.text_colour,
                    size=_FONT_SIZE,
                )
