"""Rows that are not independent: copies, rows of one subject, and rows in time."""

from collections.abc import Iterator, Sequence

import numpy as np

from outsample.core.arrays import Ints
from outsample.core.finding import Finding
from outsample.core.text import listed
from outsample.data.checks.coincidence import beyond_chance, too_many_twins
from outsample.data.columns import Column
from outsample.data.copies import NOTABLE_SHARE, Copies, can_part, repeats
from outsample.data.grouping import Grouping


def copy_findings(copies: Copies, groups: Ints | None, test_rows: int) -> Iterator[Finding]:
    codes = copies.codes
    in_main = np.arange(len(codes)) < len(codes) - test_rows
    if copies.together:
        yield Finding(
            "copies_kept_together",
            f"{_repeating(codes)}. Identical rows stay on one side of every split; "
            "data.duplicates: apart lets them part.",
        )
    elif (
        repeats(codes[in_main]) >= NOTABLE_SHARE * in_main.sum()
        and can_part(codes[in_main], None if groups is None else groups[in_main])
        and (too_many_twins(codes[in_main]) or beyond_chance(copies.columns, in_main, in_main))
    ):
        yield Finding(
            "duplicate_rows",
            f"{_repeating(codes[in_main])}, so a model can be tested on a row that it was trained "
            "on. If they are copies and no coincidence, set data.duplicates: together.",
        )
    seen = _also_in_training(codes, test_rows)
    if seen and beyond_chance(copies.columns, in_main, ~in_main):
        yield Finding(
            "duplicate_rows",
            f"{seen:,} of the {test_rows:,} rows of data.test are in the training table too. "
            "If they are copies, remove them from one of the two.",
        )


def _repeating(codes: Ints) -> str:
    return f"{repeats(codes):,} of {len(codes):,} rows repeat an earlier row"


def repeated_id_findings(grouping: Grouping) -> Iterator[Finding]:
    """Ids whose rows can still fall on both sides of a split."""
    for each in grouping.ids:
        column, known = each.column, each.column.codes >= 0
        groups = None if grouping.codes is None else grouping.codes[known]
        recurs = (
            f'"{column.name}" looks like an id, and its {column.distinct:,} values recur over '
            f"{known.sum():,} rows."
        )
        if each is grouping.ids[0] and grouping.given_splits:
            yield Finding(
                "repeated_id",
                f"{recurs} The splits of {listed(grouping.given_splits)} are used as given, and "
                "may test a model on ids that it was trained on. To have such splits refused, "
                "make it data.group (--group).",
                column.name,
            )
        elif each.may_be_amount and each is not grouping.ids[0]:
            continue  # a measurement that the first id fixes
        elif can_part(column.codes[known], groups):
            yield Finding(
                "repeated_id",
                f"{recurs} To estimate the score on new ones, make it data.group (--group).",
                column.name,
            )


def date_findings(columns: Sequence[Column]) -> Iterator[Finding]:
    dates = [each for each in columns if each.kind == "date" and each.distinct > 2]
    if dates:
        name = min(dates, key=lambda each: each.missing).name
        yield Finding(
            "dates_without_time",
            f'"{name}" holds dates, but the splits ignore time, so models train on rows that are '
            "later than their test rows. To predict the future, make it data.time (--time).",
            name,
        )


def _also_in_training(codes: Ints, test_rows: int) -> int:
    if not test_rows:
        return 0
    main, test = codes[:-test_rows], codes[-test_rows:]
    return int(np.isin(test, main).sum())
