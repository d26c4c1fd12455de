"""Ids that recur: columns whose rows belong together, as the visits of one patient do."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from outsample.core.arrays import Ints
from outsample.data.columns import Column
from outsample.data.copies import NOTABLE_SHARE, can_part
from outsample.data.identifiers import MANY_IDS, is_id, is_whole, name_words, names_who

# A place or a kind fixes other columns too, but new rows come from the same places and kinds.
_NAMES_CATEGORY = re.compile(
    r"\b(?:neighbou?rhood|district|borough|suburb|city|town|county|state|province|region|country|"
    r"zip ?(?:code)?|post(?:al)? ?code|zone|category|type|brand|model|species|occupation|"
    r"age|year|month|week|day|date|hour)"
    r"(?: (?:id|code|name|no))?$"
)
_FEWEST_NAMED = 5
_FEWEST_UNNAMED = 2 * MANY_IDS
# A fixed column differs within an id at most this often, compared with between ids.
_SLIPS = 0.05
# These bound the work on a long or wide table.
_PAIRS = 2_000
_MOST_TRIED = 50
_MOST_COMPARED = 100


@dataclass(frozen=True, eq=False)
class RecurringId:
    column: Column
    fixes: int  # how many other columns are constant within each of its values
    groups: bool  # whether it is sure enough to group the rows unasked
    may_be_amount: bool  # numbers that could be a measurement, such as each patient's income


def recurring_ids(
    columns: Sequence[Column], target: Column, rows: Ints, originals: Ints
) -> list[RecurringId]:
    """The ids among `columns`, the one to group by first.

    Only `rows` count. `originals` are those that are no copy of an earlier row: among copies,
    every column fixes all the others.
    """
    recurring = [each for each in columns if _recurs(each)]
    named = {each.name for each in recurring if is_id(each)}
    unnamed = [
        each for each in recurring if each.name not in named and each.distinct >= _FEWEST_UNNAMED
    ]
    unnamed.sort(key=lambda each: each.kind == "number")
    compared = [target, *columns[:_MOST_COMPARED]]
    found = []
    for column in [each for each in recurring if each.name in named] + unnamed[:_MOST_TRIED]:
        others = [each for each in compared if each is not column]
        if column.name in named:
            found.append(_named_id(column, others, rows, originals))
        elif behaving := _unnamed_id(column, others, originals):
            found.append(behaving)
    return _widest_first(found)


def _recurs(column: Column) -> bool:
    if column.distinct < _FEWEST_NAMED or column.kind == "date":
        return False
    rows = len(column.codes) - column.missing
    if rows - column.distinct < NOTABLE_SHARE * rows:
        return False
    return column.kind == "category" or is_whole(column)


def _named_id(column: Column, others: Sequence[Column], rows: Ints, originals: Ints) -> RecurringId:
    sizes = _sizes(column, rows)
    fixes = _count_fixed(column, others, originals)
    groups = (
        len(sizes) >= MANY_IDS
        and sizes.sum() - len(sizes) >= NOTABLE_SHARE * len(rows)
        and _can_group(column, sizes, rows)
        and (names_who(column) or _few_rows_each(sizes) or fixes >= 3)
    )
    return RecurringId(column, fixes, bool(groups), may_be_amount=False)


def _unnamed_id(column: Column, others: Sequence[Column], rows: Ints) -> RecurringId | None:
    sizes = _sizes(column, rows)
    if len(sizes) < _FEWEST_UNNAMED or not (
        _few_rows_each(sizes) and _can_group(column, sizes, rows)
    ):
        return None
    needed = 2 if sizes.mean() <= 10 else 3
    # Where most rows stand alone, as with a family's ticket, it takes more to show an id.
    if sizes[sizes > 1].sum() < len(rows) / 2:
        needed = max(3, len(others) // 2)
    fixes = _count_fixed(column, others, rows)
    if fixes < needed:
        return None
    return RecurringId(column, fixes, groups=True, may_be_amount=_may_be_amount(column))


def _sizes(column: Column, rows: Ints) -> Ints:
    """The number of rows of each value."""
    sizes = np.bincount(column.codes[rows] + 1)[1:]
    return sizes[sizes > 0]


def _few_rows_each(sizes: Ints) -> bool:
    return bool(sizes.mean() <= len(sizes))


def _can_group(column: Column, sizes: Ints, rows: Ints) -> bool:
    # A value that fills half the table is a placeholder, such as 0 for a guest.
    return bool(sizes.max() <= len(rows) / 2) and not _NAMES_CATEGORY.search(
        name_words(column.name)
    )


def _may_be_amount(column: Column) -> bool:
    """Ids are numbered through, or are long."""
    if column.kind != "number":
        return False
    low, high = np.nanmin(column.values), np.nanmax(column.values)
    return bool(low < 100_000 and high - low >= 2 * column.distinct)


def _count_fixed(column: Column, others: Sequence[Column], rows: Ints) -> int:
    """How many of `others` agree between rows of one value, as between other rows they do not."""
    rows = rows[column.codes[rows] >= 0]
    codes = column.codes[rows]
    example = np.full(column.distinct, -1)
    example[codes] = rows
    repeating = rows[example[codes] != rows]
    random = np.random.default_rng(0)
    drawn = random.choice(repeating, min(_PAIRS, len(repeating)), replace=False)
    partners = example[column.codes[drawn]]
    strangers = random.permutation(partners)
    fixed = 0
    for other in others:
        own, partner, stranger = other.codes[drawn], other.codes[partners], other.codes[strangers]
        known = (own >= 0) & (partner >= 0)
        by_chance = np.count_nonzero(known & (stranger >= 0) & (own != stranger))
        if by_chance >= 10 and np.count_nonzero(known & (own != partner)) <= _SLIPS * by_chance:
            fixed += not _derived(other, column, example[example >= 0])
    return fixed


def _derived(other: Column, column: Column, examples: Ints) -> bool:
    """Whether `other` follows from the size of the number, as a square or a band of it does.

    It then changes far less between neighbouring numbers than between any two.
    """
    if column.kind != "number":
        return False
    examples = examples[other.codes[examples] >= 0][:_PAIRS]
    examples = examples[np.argsort(column.values[examples])]
    if other.kind == "category":
        codes = other.codes[examples]
        shares = np.bincount(codes) / len(codes)
        return bool(np.mean(np.diff(codes) != 0) < (1 - shares @ shares) / 2)
    ranks = pd.Series(other.values[examples]).rank().to_numpy()
    return bool(np.mean(np.diff(ranks) ** 2) < ranks.var())


def _widest_first(ids: list[RecurringId]) -> list[RecurringId]:
    """The surest id leads, unless its values nest in those of another: visits in patients."""

    def sureness(each: RecurringId) -> tuple[bool, bool, bool]:
        return each.groups, names_who(each.column), not each.may_be_amount

    ids = sorted(ids, key=lambda each: (sureness(each), each.fixes), reverse=True)
    if len(ids) < 2:
        return ids
    codes = ids[0].column.codes
    known = codes >= 0
    around = [
        each
        for each in ids
        if sureness(each) == sureness(ids[0])
        and (each.column.codes[known] >= 0).all()
        and not can_part(codes[known], each.column.codes[known])
    ]
    widest = min(around, key=lambda each: each.column.distinct)
    return [widest, *(each for each in ids if each is not widest)]
