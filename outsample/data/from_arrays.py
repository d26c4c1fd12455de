"""A Dataset from what `outsample.evaluate` is given. Every row and column is used."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from outsample.core.arrays import Features
from outsample.core.errors import InputError
from outsample.data.dataset import Dataset, Task, take_columns
from outsample.data.dates import as_time
from outsample.data.origin import Origin
from outsample.data.target import encode_target
from outsample.data.weights import checked_weights

_MOST_NAMES = 20  # a longer list is a value for each row


def dataset_from_arrays(
    X: Any,
    y: Any,
    groups: Any,
    time: Any,
    task: Task | None,
    positive: Any,
    weights: Any = None,
    others: Mapping[str, Any] | None = None,
) -> Dataset:
    _check_order(
        {"X": X, "y": y, "groups": groups, "time": time, "weights": weights, **(others or {})}
    )
    origin = Origin.of(X)
    X = _features(X)
    target = _column("y", y, X)
    if pd.api.types.infer_dtype(target) == "decimal":
        target = target.astype(float)
    encoded = encode_target(target, task=task, positive=positive)
    group = None if groups is None else _column("groups", groups, X)
    kept = {name: _column(name, each, X, gaps=True).array for name, each in (others or {}).items()}
    if group is not None and str(group.name) not in getattr(X, "columns", ()):
        kept.setdefault(str(group.name), group.array)
    if weights is not None:
        weights = checked_weights(
            _column("weights", weights, X, gaps=True), "weights", "row {}".format
        )
    return Dataset(
        X=X,
        y=encoded.y,
        rows=np.arange(len(target)),
        target=str(target.name),
        classes=tuple(c if isinstance(c, int | float) else str(c) for c in encoded.classes),
        positive=encoded.positive,
        groups=None if group is None else pd.factorize(group, sort=True)[0],
        group=None if group is None else str(group.name),
        group_labels=None if group is None else group.to_numpy(),
        time=None if time is None else as_time(_column("time", time, X)),
        weights=weights,
        weight_column=None if weights is None else "weights",
        others=pd.DataFrame(kept, copy=False) if kept else None,
        findings=tuple(encoded.findings),
        origin=origin,
    )


def subgroup_columns(by: Any) -> tuple[list[Any], dict[str, Any]]:
    """The names that `by` gives, and the values of those that it brings along."""
    names, values = list[str](), dict[str, Any]()
    if by is None:
        return names, values
    holds_names = isinstance(by, list | tuple) and len(by) <= _MOST_NAMES
    for each in by if holds_names else [by]:
        if isinstance(each := _as_pandas(each), str):
            names.append(each)
            continue
        if not isinstance(each, Mapping | pd.DataFrame):
            each = {getattr(each, "name", None) or f"by_{len(names) + 1}": each}
        names += map(str, each)
        values |= {str(name): each[name] for name in each}
    return names, values


def without_features(dataset: Dataset, columns: Mapping[str, str]) -> Dataset:
    """The columns that hold predictions, by their models' names, are no features of the others."""
    moved = [dataset.column(column, f"models.{name}.column") for name, column in columns.items()]
    if not moved:
        return dataset
    others = {str(each.name): each for each in moved}
    kept = [i for i, name in enumerate(dataset.features) if name not in others]
    frame = pd.DataFrame(others) if dataset.others is None else dataset.others.assign(**others)
    return replace(dataset, X=take_columns(dataset.X, kept), others=frame, origin=None)


def _check_order(arguments: dict[str, Any]) -> None:
    """Rows are paired by position, which a pandas user would not expect of a shuffled index."""
    indexes = {
        name: given.index
        for name, given in arguments.items()
        if isinstance(given, pd.DataFrame | pd.Series)
    }
    for (first, one), (second, other) in combinations(indexes.items(), 2):
        if len(one) != len(other) or one.nlevels != other.nlevels or one.equals(other):
            continue
        if one.isin(other).all() and other.isin(one).all():
            raise InputError(
                f"{first} and {second} have the same index in another order, so it is unclear "
                f"which rows belong together. Pass {second}.loc[{first}.index] to pair them by "
                f"index, or {second}.to_numpy() to pair them by position."
            )


def _as_pandas(given: Any) -> Any:
    """Frames and columns of polars and Arrow keep their names and types."""
    return given.to_pandas() if hasattr(given, "to_pandas") else given


def _features(X: Any) -> Features:
    X = _as_pandas(X)
    if sparse.issparse(X):
        return X.tocsr()
    if isinstance(X, pd.DataFrame):
        return X
    try:
        array = np.asarray(X)
    except ValueError:
        raise InputError("X has rows of different lengths. Make them equal.") from None
    if array.ndim == 0:
        raise InputError(
            "X must be a DataFrame, an array or a sparse matrix. Collect a lazy frame first."
        )
    # NumPy turns a list of mixed rows, numbers included, into text.
    return np.array(X, dtype=object) if array.dtype.kind in "US" else array


def _column(name: str, values: Any, X: Features, gaps: bool = False) -> pd.Series:
    values = _as_pandas(values)
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    if np.ndim(values) == 2 and np.shape(values)[1] == 1:
        values = np.ravel(values)
    if np.ndim(values) != 1:
        raise InputError(f"{name} must hold one value for each row of X.")
    column = pd.Series(values)
    if len(column) != X.shape[0]:
        raise InputError(f"X has {X.shape[0]} rows but {name} has {len(column)}. Make them match.")
    if not gaps and column.hasnans:
        raise InputError(
            f"{name} is missing in {column.isna().sum()} of {len(column)} rows, first in row "
            f"{column.isna().argmax()}. Leave those rows out."
        )
    return column.rename(name) if column.name is None else column
