"""Reading the splits that a user gives: a file, a column, a splitter or index pairs."""

import copy
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from outsample.core.arrays import Ints
from outsample.core.errors import InputError, one_line
from outsample.splits.block import SplitBlock, others
from outsample.splits.pairs import Pair
from outsample.splits.source import Source


def from_file(path: Path, source: Source) -> Iterator[Pair]:
    """Listed rows that the dataset lacks (no target, or in the test set) are passed over."""
    import pandas as pd

    try:
        listed = pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_csv(path)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read the splits file {path.name}: {one_line(error)}") from None
    listed = listed.rename(columns=lambda name: str(name).strip().lower()).dropna(how="all")
    if not {"split", "row", "role"} <= set(listed.columns) or listed.empty:
        raise InputError(f"{path.name}: a splits file needs rows under the header split,row,role.")
    role = listed["role"].astype(str).str.strip().str.lower()
    row = pd.to_numeric(listed["row"], errors="coerce")
    size = max(source.table_rows, source.rows.max() + 1)
    for column, wrong, fix in (
        ("split", listed["split"].isna(), "Name the split"),
        ("role", ~role.isin(["train", "test"]), "Use train or test"),
        ("row", ~row.between(0, size - 1) | (row % 1 != 0), f"Rows count from 0 to {size - 1}"),
    ):
        if wrong.any():
            value = listed[column][wrong].iloc[0]
            raise InputError(f'{path.name}: the column {column} holds "{value}". {fix}.')
    position = pd.Index(source.rows).get_indexer(row.astype(int))
    training = (role == "train").to_numpy()
    split = pd.factorize(listed["split"], sort=listed["split"].dtype.kind in "if")[0]
    by_split = SplitBlock.of_folds(split)
    for lines in map(by_split.test, range(len(by_split))):
        present = lines[position[lines] >= 0]
        train, test = position[present[training[present]]], position[present[~training[present]]]
        if training[lines].all():
            test = others(train, source.layout.n)
        yield (train if training[lines].any() else None), test


def from_column(column: str, source: Source) -> Iterator[Pair]:
    """One split per value. Rows marked `train`, -1 or nothing are never tested."""
    import pandas as pd

    if column not in source.folds:
        raise InputError(f'no column "{column}" of folds. From Python, pass index pairs.')
    values = pd.Series(source.folds[column])
    untested = values.astype(str).str.lower().isin(["train", "-1", "-1.0"])
    folds = SplitBlock.of_folds(pd.factorize(values.mask(untested), sort=True)[0])
    return ((None, folds.test(i)) for i in range(len(folds)))


def from_python(splits: Any, source: Source, seed: int) -> Iterator[Pair]:
    n = source.layout.n
    try:
        if hasattr(splits, "split"):
            splits = _run_splitter(splits, source, seed)
        for pair in splits:
            train, test = (_positions(side, n) for side in pair)
            yield (None if np.array_equal(train, others(test, n)) else train), test
    except (TypeError, ValueError, IndexError) as error:
        raise InputError(
            f"cannot get (train, test) row positions from the method: {one_line(error)}"
        ) from None


def _run_splitter(splitter: Any, source: Source, seed: int) -> Iterator[Any]:
    if getattr(splitter, "random_state", 0) is None:
        splitter = copy.copy(splitter)
        splitter.random_state = seed
    # scikit-learn warns of ignored groups and rare classes. Both are checked on the splits.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        yield from splitter.split(source.X, source.layout.y, source.layout.groups)


def _positions(side: Any, n: int) -> Ints:
    return np.arange(n)[np.asarray(side)] if len(side) else np.arange(0)
