"""Rows that are not independent: copies, rows of one subject, and rows in time."""

from collections.abc import Iterator, Sequence

import numpy as np

from outsample.core.arrays import Ints
from outsample.core.finding import Finding
from outsample.data.columns import Column
from outsample.data.copies import Copies, repeats
from outsample.data.identifiers import is_id

# Fewer repeats than this share of the rows cannot move a score by more than that share.
NOTABLE_SHARE = 0.01
_FEW_VALUES = 5


def copy_findings(copies: Copies, groups: Ints | None, test_rows: int) -> Iterator[Finding]:
    codes = copies.codes
    count = f"{repeats(codes):,} of {len(codes):,} rows repeat an earlier row"
    if copies.together:
        yield Finding(
            "copies_kept_together",
            f"{count}. Identical rows stay on one side of every split; data.duplicates: apart "
            "lets them part.",
        )
    elif repeats(codes) >= NOTABLE_SHARE * len(codes) and _can_part(codes, groups):
        yield Finding(
            "duplicate_rows",
            f"{count}, so a model can be tested on a row that it was trained on. If they are "
            "copies and no coincidence, set data.duplicates: together.",
        )
    if seen := _also_in_training(codes, test_rows):
        yield Finding(
            "duplicate_rows",
            f"{seen:,} of the {test_rows:,} rows of data.test are in the training table too. "
            "If they are copies, remove them from one of the two.",
        )


def repeated_id_findings(columns: Sequence[Column], groups: Ints | None) -> Iterator[Finding]:
    for column in columns:
        known = column.codes >= 0
        rows = int(known.sum())
        recurs = column.distinct >= _FEW_VALUES and rows - column.distinct >= NOTABLE_SHARE * rows
        if recurs and is_id(column):
            if not _can_part(column.codes[known], None if groups is None else groups[known]):
                continue
            yield Finding(
                "repeated_id",
                f'"{column.name}" looks like an id, and its {column.distinct:,} values recur over '
                f"{rows:,} rows. To estimate the score on new ones, make it data.group (--group).",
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


def _can_part(codes: Ints, groups: Ints | None) -> bool:
    """Whether rows that share a code lie in different groups."""
    return groups is None or len(np.unique(codes * (groups.max() + 1) + groups)) > len(
        np.unique(codes)
    )


def _also_in_training(codes: Ints, test_rows: int) -> int:
    first = len(codes) - test_rows
    return int(np.isin(codes[first:], codes[:first]).sum()) if test_rows else 0
