"""A chart as plain marks in data coordinates.

svg.py draws it for the report and figure.py with Matplotlib. The report avoids Matplotlib, whose
import and drawing would take seconds.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import cycle
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from outsample.core.arrays import Floats, Ints
from outsample.core.text import short_names

# Okabe and Ito's colours, which stay apart under colour blindness.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#8c6d31")
GREY, INK, GRID = "#8a919a", "#1f2328", "#e8ebee"
_LONGEST_NAME = 28


@dataclass(frozen=True)
class Axis:
    title: str
    low: float  # at the left or bottom; it may exceed `high`
    high: float
    ticks: Mapping[float, str]
    grid: bool = True


@dataclass(frozen=True, eq=False)
class Line:
    """A line through points. A NaN leaves a gap in it."""

    x: Floats
    y: Floats
    colour: str
    width: float = 1.5
    opacity: float = 1
    dashed: bool = False

    @classmethod
    def segments(
        cls, x0: ArrayLike, y0: ArrayLike, x1: ArrayLike, y1: ArrayLike, colour: str, **style: Any
    ) -> Self:
        """Separate segments from (x0, y0) to (x1, y1), held as one line with gaps."""
        ends = np.broadcast_arrays(x0, x1, np.nan, y0, y1, np.nan)
        x, y = np.stack(ends[:3], axis=-1), np.stack(ends[3:], axis=-1)
        return cls(x.ravel(), y.ravel(), colour, **style)


@dataclass(frozen=True, eq=False)
class Dots:
    x: ArrayLike
    y: ArrayLike
    colour: str
    radius: float = 4
    opacity: float = 1


@dataclass(frozen=True)
class Box:
    x0: float
    x1: float
    y0: float
    y1: float
    colour: str
    opacity: float = 1
    text: str = ""  # drawn at the centre of the box

    @property
    def text_colour(self) -> str:
        return "#ffffff" if self.opacity > 0.6 else INK


Mark = Line | Dots | Box


@dataclass(frozen=True)
class Chart:
    title: str
    x: Axis
    y: Axis
    marks: Sequence[Mark]
    legend: Mapping[str, str] = field(default_factory=dict)  # each name's colour
    height: float = 220  # of the plotting area, in pixels
    wide: bool = False  # whether it takes a whole row, or half of one

    @property
    def width(self) -> int:
        """In pixels, with the text beside the axes."""
        return 940 if self.wide else 460


def labels(names: Iterable[object]) -> list[str]:
    """Models' names or classes' labels, cut to fit an axis or a legend."""
    texts = [str(name) for name in names]
    short = short_names(texts, _LONGEST_NAME)
    return [short[text] for text in texts]


def colours(names: Sequence[str]) -> dict[str, str]:
    return dict(zip(names, cycle(PALETTE)))


def dodged(count: int, room: float) -> Floats:
    """Offsets around 0 that keep several series from hiding each other."""
    return (np.arange(count) - (count - 1) / 2) * room / count


def thinned(length: int, most: int) -> Ints:
    """At most `most` evenly spaced indices into a sequence, including its first and last."""
    return np.linspace(0, length - 1, min(length, most)).round().astype(np.intp)


def number_axis(title: str, *values: ArrayLike, whole: bool = False) -> Axis:
    """An axis that spans the values, with ticks at round numbers, or only at `whole` ones."""
    shown = np.concatenate([np.ravel(np.asarray(each, dtype=float)) for each in values])
    shown = shown[np.isfinite(shown)]
    low, high = (float(shown.min()), float(shown.max())) if len(shown) else (0.0, 1.0)
    flat = high - low <= 1e-9 * abs(high)
    margin = 0.05 * (abs(high) or 1) if flat else 0.04 * (high - low)
    low, high = low - margin, high + margin
    power = math.floor(math.log10((high - low) / 6))
    step = next(s for m in (1, 2, 5, 10) if (s := m * 10.0**power) * 6 >= high - low)
    if whole:
        step = max(step, 1)
    ticks = step * np.arange(math.ceil(low / step), math.floor(high / step) + 1)
    return Axis(title, low, high, {tick: _tick_text(tick, step) for tick in ticks.tolist()})


def _tick_text(tick: float, step: float) -> str:
    if not 1e-6 <= step < 1e9:
        return f"{tick:z.12g}"
    if step >= 1000 and tick:
        return f"{tick / 1e6:,.0f}M" if step >= 1e6 else f"{tick / 1e3:,.0f}k"
    return f"{tick:z,.{max(0, -math.floor(math.log10(step) + 1e-9))}f}"


def category_axis(title: str, names: Sequence[object], downward: bool = True) -> Axis:
    """An axis with one tick for each name, at positions 0, 1, 2 and so on."""
    ends = (len(names) - 0.5, -0.5) if downward else (-0.5, len(names) - 0.5)
    return Axis(title, *ends, dict(enumerate(labels(names))), grid=False)
