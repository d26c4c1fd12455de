"""Splitting that an estimator does by itself.

Random inner splits would put copies of a bootstrap row, or rows of one group, on both sides, and
would train on the future. Inner folds are replaced by ones that do not, and early stopping, which
takes no splits, is switched off.
"""

from typing import Any

import numpy as np

from outsample.core.arrays import Array, Ints
from outsample.core.errors import InputError
from outsample.models.parts import holders
from outsample.models.traits import traits
from outsample.splits.rolling import Extent, before_gap

# The values that switch early stopping off.
OFF = {"early_stopping": False, "n_iter_no_change": None}


def own_splitting(estimator: Any, rows: int, ordered: bool) -> list[str]:
    """The names of its parameters, at any depth, that split rows at random or ask for that."""
    params = {"": estimator, **estimator.get_params()}
    names = []
    for name, value in params.items():
        own_name = name.rpartition("__")[2]
        if own_name not in ("cv", *OFF):
            continue
        *outer, owner = holders(name, params)
        if own_name == "cv":
            splits = (
                (isinstance(value, int | float | None) or hasattr(value, "get_n_splits"))
                and all(map(_passes_rows, outer))
                and not (ordered and _keeps_its_folds_in_time(owner, value))
            )
        elif own_name != traits(owner).stops_early:
            splits = False
        elif own_name == "early_stopping":
            splits = value is True or (value == "auto" and rows > 10_000)
        else:
            splits = value is not None
        if splits:
            names.append(name)
    return names


def splitters_in_time(estimator: Any) -> dict[str, Any]:
    """Its own splitters that keep time order, by the names of their parameters."""
    params = {"": estimator, **estimator.get_params()}
    return {
        name: value
        for name, value in params.items()
        if traits(value).in_time_order and all(map(_passes_rows, holders(name, params)[:-1]))
    }


def with_gap(splitter: Any, time: Array, gap: Extent) -> list[tuple[Ints, Ints]]:
    """The splitter's folds of rows in time order, less the training rows that are in the gap."""
    pairs = []
    for train, test in splitter.split(time):
        if len(train := np.intersect1d(train, before_gap(time, test, gap))):
            pairs.append((train, test))
    if not pairs:
        raise InputError("the gap leaves the estimator's own cv no rows to train on. Shorten it.")
    return pairs


def _passes_rows(estimator: Any) -> bool:
    return traits(estimator).passes_rows


def _keeps_its_folds_in_time(owner: Any, cv: Any) -> bool:
    """Folds in time order never hold out the first rows, so they are no partition."""
    ensemble = getattr(owner, "ensemble", None)
    frozen = traits(getattr(owner, "estimator", None)).inputs.frozen
    calibrates_once = ensemble is False or (frozen and ensemble == "auto")
    return traits(cv).in_time_order or traits(owner).needs_partition or calibrates_once
