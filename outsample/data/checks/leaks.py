"""Features that give the target away: one alone, or a few in a weighted sum."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from outsample.core.arrays import Array, Floats, Ints
from outsample.core.finding import Finding
from outsample.data.columns import Column
from outsample.data.names import quoted

# What may be left of the target's variation, once the column or the sum is known.
UNEXPLAINED_BY_COLUMN = 0.05
UNEXPLAINED_BY_CURVE = 0.01
UNEXPLAINED_BY_SUM = 0.001
# For a column whose name differs from the target's only by a number, as Y2 from Y1.
UNEXPLAINED_BY_SIBLING = 0.5
# Of the rows that a column marks by being filled or empty, this share may be of another class.
STRAYS = 0.05

_ROWS = 20_000
_ROWS_FOR_SUMS = 2_000
_MOST_TERMS = 30
_MOST_NAMED = 10
_MOST_SIBLINGS = 4
_ADVICE = "If that is not known at the time of prediction, leave it out with data.drop (--drop)."


def leak_findings(
    features: Sequence[Column], target: Column, y: Array, classify: bool
) -> Iterator[Finding]:
    # Shuffled, so that the order of the file does not decide which equal values are neighbours.
    rows = np.random.default_rng(0).permutation(len(y))[:_ROWS]
    y = y[rows]
    if len(rows) < 10 or np.ptp(y) == 0:
        return
    ranks = y if classify else pd.Series(y).rank().to_numpy()
    siblings = {each.name for each in features if _stem(each.name) == _stem(target.name)}
    if len(siblings) > _MOST_SIBLINGS:
        siblings.clear()  # numbered columns, such as V1 to V28
    leaks = {}
    for column in features:
        if not classify and (how := _follows(column, target.name, y, rows, siblings)):
            leaks[column.name] = how
        elif _determines(column, ranks, rows, classify):
            leaks[column.name] = f'alone all but determines "{target.name}"'
        elif classify and (how := _marks_one_class(column, target, y, rows)):
            leaks[column.name] = how
    for name, how in list(leaks.items())[:_MOST_NAMED]:
        yield Finding("target_leak", f'"{name}" {how}. {_ADVICE}', name)

    if target.kind == "number":
        numbers = [each for each in features if each.kind == "number"]
        terms = _sum_that_gives(target.values, numbers, rows[:_ROWS_FOR_SUMS])
        if not leaks.keys() >= set(terms):
            yield Finding(
                "target_leak",
                f'A weighted sum of {quoted(terms)} reproduces "{target.name}". {_ADVICE}',
                terms[0],
            )


def _follows(column: Column, target: str, y: Floats, rows: Ints, siblings: set[str]) -> str | None:
    if column.kind != "number":
        return None
    known = column.codes[rows] >= 0
    x, y = column.values[rows][known], y[known]
    if len(x) < max(10, len(rows) / 2) or not np.ptp(x) or not np.ptp(y):
        return None
    r = np.corrcoef(x / np.abs(x).max(), y / np.abs(y).max())[0, 1]
    if 1 - r**2 <= UNEXPLAINED_BY_SIBLING and column.name in siblings:
        return f'looks like a second outcome beside "{target}" (correlation {r:.3f})'
    if 1 - r**2 <= UNEXPLAINED_BY_COLUMN:
        return f'all but gives "{target}" away (correlation {r:.3f})'
    return None


def _marks_one_class(column: Column, target: Column, y: Ints, rows: Ints) -> str | None:
    """Whether the column is filled, or empty, for most of one class and hardly any other."""
    filled = column.codes[rows] >= 0
    sizes = np.bincount(y)
    states = {"filled": filled}
    if len(sizes) == 2:  # among many classes, a question often does not apply to one of them
        states["empty"] = ~filled
    for state, marked in states.items():
        counts = np.bincount(y[marked], minlength=len(sizes))
        code = counts.argmax()
        share, strays = counts[code] / max(1, sizes[code]), counts.sum() - counts[code]
        # The other classes would have this many such rows, were the column unrelated to them.
        by_chance = share * (len(y) - sizes[code])
        few_strays = strays <= STRAYS * min(counts[code], by_chance)
        if share > 0.5 and min(counts[code], by_chance) >= 10 and few_strays:
            label = target.values[rows[np.argmax(y == code)]]
            label = f"{label:g}" if target.kind == "number" else label
            return (
                f'is {state} for {share:.0%} of the rows where "{target.name}" is '
                f"{quoted([label])}, and for {'hardly any' if strays else 'no'} other row"
            )
    return None


def _stem(name: str) -> str:
    return re.sub(r"\d+$", "", name.casefold())


def _determines(column: Column, y: Array, rows: Ints, classify: bool) -> bool:
    """Whether rows that are neighbours in the column share their target, as random pairs do not.

    This is von Neumann's ratio, on classes or on ranks. Missing cells are each other's neighbours.
    """
    if column.kind == "date" and not classify:
        return False  # a trend is no leak
    keys = column.codes[rows] if column.kind == "category" else column.values[rows]
    order = np.argsort(keys, kind="stable")
    steps = np.diff(y[order])
    if column.kind == "category":
        steps = steps[np.diff(keys[order]) == 0]
        if len(steps) < len(y) / 2:
            return False
    if not classify:
        return bool(np.mean(steps**2) <= UNEXPLAINED_BY_CURVE * 2 * y.var())
    shares = np.bincount(y) / len(y)
    by_chance = len(steps) * (1 - shares @ shares)
    boundaries = 0 if column.kind == "category" else np.count_nonzero(shares) - 1
    changes = np.count_nonzero(steps) - boundaries
    return bool(by_chance >= 10 + boundaries and changes <= UNEXPLAINED_BY_COLUMN * by_chance)


def _sum_that_gives(y: Floats, columns: Sequence[Column], rows: Ints) -> list[str]:
    """The columns of a weighted sum that equals y, if forward selection finds one."""
    columns = [each for each in columns if each.missing <= 0.2 * len(y)]
    if not columns:
        return []
    data = np.column_stack([*(each.values[rows] for each in columns), y[rows]])
    complete = ~np.isnan(data).any(axis=1)
    if complete.sum() >= min(100, len(rows) / 2):
        data = data[complete]
    data = _unit_columns(data)
    X, y = data[:, :-1], data[:, -1]
    chosen = _select_forward(X, y)
    # A column that was a good guess at first may be idle once the true terms are in.
    for index in chosen[::-1]:
        others = X[:, [each for each in chosen if each != index]]
        if np.sum((y - others @ np.linalg.lstsq(others, y)[0]) ** 2) <= UNEXPLAINED_BY_SUM:
            chosen.remove(index)
    return [columns[index].name for index in sorted(chosen)]


def _unit_columns(data: Floats) -> Floats:
    """Centred and of length 1, or 0 if constant. A missing cell takes the mean."""
    known = ~np.isnan(data)
    data = np.where(known, data, 0)
    data /= np.abs(data).max(axis=0).clip(1e-300)
    data = (data - data.sum(axis=0) / known.sum(axis=0).clip(1)) * known
    lengths = np.linalg.norm(data, axis=0)
    return np.asarray(data / np.where(lengths > 1e-12, lengths, np.inf))


def _select_forward(X: Floats, y: Floats) -> list[int]:
    rows, width = X.shape
    # The best of p noise columns explains about 2 ln(p) / n, so this many cannot fit y by chance.
    most = min(width, _MOST_TERMS, int(rows / (2 * np.log(width) + 2)))
    basis, lengths, chosen = np.empty((rows, 0)), np.ones(width), []
    for _ in range(most):
        gains = (y @ X) ** 2 / np.where(lengths > 1e-9, lengths, np.inf)
        if gains.max() < 1e-12:
            break
        chosen.append(int(gains.argmax()))
        direction = X[:, chosen[-1]] - basis @ (X[:, chosen[-1]] @ basis)
        direction /= np.linalg.norm(direction)
        basis = np.column_stack([basis, direction])
        lengths = lengths - (direction @ X) ** 2
        y = y - direction * (direction @ y)
        if y @ y <= UNEXPLAINED_BY_SUM:
            return chosen
    return []
