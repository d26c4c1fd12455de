"""Which rows stay on one side of every split."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from outsample.config.schema import Config
from outsample.core.arrays import Ints
from outsample.core.errors import InputError
from outsample.data.columns import Column
from outsample.data.copies import Copies, can_part
from outsample.data.recurring import RecurringId, recurring_ids
from outsample.data.roles import Roles
from outsample.splits.methods import Method


@dataclass(frozen=True, eq=False)
class Grouping:
    codes: Ints | None  # rows with one code stay together
    column: Column | None = None  # named by the user, or else inferred
    inferred: RecurringId | None = None
    ids: tuple[RecurringId, ...] = ()  # all that recur, the inferred one included
    given_splits: tuple[str, ...] = ()  # the methods whose splits may part the first of `ids`


def group_rows(
    columns: Mapping[str, Column],
    roles: Roles,
    config: Config,
    copies: Copies,
    test_rows: int,
    classify: bool,
) -> Grouping:
    """By the user's group or else an id that recurs, joined wherever copies link the groups."""
    if roles.group is not None:
        group = columns[roles.group]
        return Grouping(_with_copies(group.codes, copies, test_rows), group)
    ids = () if roles.time is not None else _ids(columns, roles, config, copies, test_rows)
    plain = _with_copies(None, copies, test_rows)
    if config.data.group is False or not ids or not ids[0].groups:
        return Grouping(plain, ids=ids)

    group = ids[0].column
    # Rows without an id stand alone. As one group, they could outweigh all the others.
    codes = np.where(group.codes >= 0, group.codes, group.distinct + np.arange(len(group.codes)))
    if classify and not can_part(columns[roles.target].codes, codes):
        return Grouping(plain, ids=ids)  # the task is to tell who it is
    main = slice(len(codes) - test_rows)
    folds = {given: columns[name].codes[main] for given, name in roles.folds.items()}
    given = tuple(
        name for name, method in config.methods.items() if _may_part(method, codes[main], folds)
    )
    if given and len(given) == len(config.methods):
        return Grouping(plain, ids=ids, given_splits=given)
    if seen := int(np.isin(codes[main.stop :], codes[main]).sum()):
        raise InputError(
            f'data.test: {seen:,} of its {test_rows:,} rows have a "{group.name}" that is in the '
            "main table too, so the test score would not be that on new ones. Keep each in one "
            "file, or set data.group: false."
        )
    return Grouping(_with_copies(codes, copies, test_rows), group, ids[0], ids, given)


def _ids(
    columns: Mapping[str, Column], roles: Roles, config: Config, copies: Copies, test_rows: int
) -> tuple[RecurringId, ...]:
    # Leaving an id out of the features does not make its rows independent, so it is looked at too.
    others = [each for name, each in columns.items() if name not in roles.special]
    rows = np.arange(len(copies.codes) - test_rows)
    # Codes count up in order of appearance, so each new highest one marks a first occurrence.
    originals = np.flatnonzero(np.diff(np.maximum.accumulate(copies.codes[rows]), prepend=-1))
    if copies.together or config.data.duplicates == "apart":
        rows = originals  # what becomes of copies is settled
    return tuple(recurring_ids(others, columns[roles.target], rows, originals))


def _may_part(method: Method, codes: Ints, folds: Mapping[str, Ints]) -> bool:
    """Whether the user gives the splits, and they are not known to keep the groups."""
    if (column := getattr(method, "column", None)) is not None:
        return can_part(codes, folds[column] + 1)
    return getattr(method, "splits", None) is not None


def _with_copies(groups: Ints | None, copies: Copies, test_rows: int) -> Ints | None:
    if groups is not None:
        groups = pd.factorize(groups)[0]
    if not copies.together:
        return groups
    # The user has chosen which rows are in the test file, so no copy is tied across that line.
    in_test = np.arange(len(copies.codes)) >= len(copies.codes) - test_rows
    tied: Ints = pd.factorize(2 * copies.codes + in_test)[0]
    return tied if groups is None else _merge(groups, tied)


def _merge(first: Ints, second: Ints) -> Ints:
    """Rows share a code if a chain of shared codes, in either grouping, links them."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    offset = first.max() + 1
    size = offset + second.max() + 1
    links = coo_array((np.ones(len(first)), (first, second + offset)), shape=(size, size))
    return np.asarray(connected_components(links, directed=False)[1][first], dtype=np.intp)
