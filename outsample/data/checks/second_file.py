"""Columns whose gaps, levels or unit differ between the table and the file `data.test`."""

from collections.abc import Iterator, Sequence

import numpy as np

from outsample.core.arrays import Floats, Ints
from outsample.core.finding import Finding
from outsample.data.columns import Column
from outsample.data.names import quoted

_ROWS = 20_000
_LEVEL = 0.01  # for all columns together
_MOST_NAMED = 20
_FEW_NUMBERS = 10  # up to this many different numbers may be codes
# Smaller differences are usual between two samples.
_NOTABLE_GAP = 0.2
_NOTABLE_RATIO = 1.9
_TREND_RATIO = 8  # a trend in time may change the values by less than this
_APART = 0.8  # the distance between distributions that hardly overlap


def second_file_findings(
    columns: Sequence[Column], test_rows: int, in_time: bool
) -> Iterator[Finding]:
    """`in_time` says that the file is later, so that a year or a counter may have moved on."""
    if not test_rows:
        return
    random, split = np.random.default_rng(0), len(columns[0].codes) - test_rows
    main = np.arange(split)
    sample, test = random.permutation(split)[:_ROWS], split + random.permutation(test_rows)[:_ROWS]
    level = _LEVEL / len(columns)
    differing = {}
    for column in columns:
        known, new = (rows[column.codes[rows] >= 0] for rows in (sample, test))
        how = _gaps(len(known), len(sample), len(new), len(test), level)
        if not how and len(known) and len(new):
            if column.kind == "number":
                how = _unit(column.values[known], column.values[new], in_time, level)
            may_be_codes = (
                column.kind == "number" and not in_time and column.distinct <= _FEW_NUMBERS
            )
            if not how and (column.kind == "category" or may_be_codes):
                how = _levels(column, main[column.codes[:split] >= 0], new, level)
        if how:
            differing[column.name] = how
    names = list(differing)
    for name in names[:_MOST_NAMED]:
        yield Finding("test_file_differs", f'In data.test, "{name}" {differing[name]}', name)
    if rest := names[_MOST_NAMED:]:
        yield Finding(
            "test_file_differs",
            f"data.test also differs from the table in {quoted(rest)}.",
            rest[0],
        )


def _notable(gap: float, rows: int, test_rows: int, level: float) -> bool:
    """Whether two shares differ by much, and by more than Hoeffding's (1963) bound allows."""
    bound = 2 * np.exp(-2 * gap**2 * rows * test_rows / (rows + test_rows))
    return bool(gap >= _NOTABLE_GAP and bound < level)


def _gaps(filled: int, rows: int, test_filled: int, test_rows: int, level: float) -> str | None:
    empty, test_empty = 1 - filled / rows, 1 - test_filled / test_rows
    if not _notable(abs(empty - test_empty), rows, test_rows, level):
        return None
    return (
        f"is missing in {test_empty:.0%} of the rows, against {empty:.0%} in the table. "
        "Check the export, or leave the column out with data.drop."
    )


def _levels(column: Column, main: Ints, test: Ints, level: float) -> str | None:
    counts = np.bincount(column.codes[main], minlength=column.distinct)
    unseen = test[counts[column.codes[test]] == 0]
    # New rows have a new level about as often as old rows have one of their own (Good, 1953).
    expected = np.sum(counts == 1) / len(main)
    if not _notable(len(unseen) / len(test) - expected, len(main), len(test), level):
        return None
    return (
        f"has levels that the table lacks in {len(unseen) / len(test):.0%} of its values: "
        f"{_examples(column, unseen)}, where the table has {_examples(column, main)}. "
        "If they mean the same, spell them alike."
    )


def _examples(column: Column, rows: Ints) -> str:
    _, first, counts = np.unique(column.codes[rows], return_index=True, return_counts=True)
    labels = column.values[rows[first[np.argsort(-counts, kind="stable")]]]
    return quoted([f"{each:g}" for each in labels] if column.kind == "number" else labels, most=3)


def _unit(main: Floats, test: Floats, in_time: bool, level: float) -> str | None:
    """Values of another size, which a factor makes alike or which hardly overlap the table's."""
    main, test = main[main != 0], test[test != 0]  # zero is the same in most units
    if not len(main) or not len(test):
        return None
    size, test_size = np.median(np.abs(main)), np.median(np.abs(test))
    ratio = max(test_size / size, size / test_size)
    if ratio < _NOTABLE_RATIO:
        return None
    distance = _distance(main, test)
    if not _notable(distance, len(main), len(test), level):
        return None
    # In single precision, since dividing must not break the ties between equal values.
    rescaled = _distance((main / size).astype("f4"), (test / test_size).astype("f4"))
    alike = rescaled <= distance / 2 and not _notable(rescaled, len(main), len(test), level)
    apart = distance >= _APART and (not in_time or ratio >= _TREND_RATIO)
    if not (alike or apart):
        return None
    return (
        f"has values of about {test_size:.3g}, against {size:.3g} in the table. "
        "If its unit differs, convert it."
    )


def _distance(first: Floats, second: Floats) -> float:
    """The Kolmogorov-Smirnov statistic."""
    points = np.concatenate([first, second])
    below = [
        np.searchsorted(np.sort(each), points, "right") / len(each) for each in (first, second)
    ]
    return float(np.abs(below[0] - below[1]).max())
