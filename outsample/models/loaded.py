"""A model that was fitted before this run, and the columns that it is given."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from outsample.data.dataset import Dataset
from outsample.data.seen_rows import SeenRows


@dataclass(frozen=True, eq=False)
class Loaded:
    model: Any  # it has `predict`, and perhaps `predict_proba` and `classes_`
    source: str
    seen: SeenRows | None = None  # only a model that we registered has this
    columns: dict[str, Any] | None = None  # those that it declares, each with its dtype or None
    optional: frozenset[str] = frozenset()


def inputs_for(loaded: Loaded, dataset: Dataset) -> Any:
    """The columns that it names, features or not; else the features."""
    columns = loaded.columns
    if columns is None and (own := getattr(loaded.model, "feature_names_in_", None)) is not None:
        columns = dict.fromkeys(own)
    if columns is None and dataset.written:
        columns = dict.fromkeys(dataset.features)
    if columns is None or not isinstance(dataset.X, pd.DataFrame):
        return dataset.X
    return pd.DataFrame(
        {
            name: _as_declared(_column(loaded, dataset, name, dtype), dtype)
            for name, dtype in columns.items()
            if name not in loaded.optional or dataset.has_column(name)
        }
    )


def _column(loaded: Loaded, dataset: Dataset, name: str, dtype: Any) -> pd.Series:
    """Our own models match labels in any spelling, so only the others get them as written."""
    cleaned = dataset.column(name, f"the columns that {loaded.source} needs")
    kind = "" if dtype is None else dtype.kind
    if dataset.written is None or loaded.seen is not None or kind == "M":
        return cleaned
    return dataset.written.column(cleaned, dataset.rows, as_text=kind in ("O", "U"))


def _as_declared(column: pd.Series, dtype: Any) -> pd.Series:
    """MLflow refuses a column of another type. One that would lose by the change is left to it."""
    if dtype is None:
        return column
    if dtype.kind == "b":
        is_whole = column.notna().all() and column.isin([0, 1]).all()
        return column.astype(bool) if is_whole else column
    if dtype.kind in "iuf":
        numbers = pd.to_numeric(column, errors="coerce")
        lossless = dtype.kind == "f" or (numbers % 1 == 0).all()
        return numbers.astype(dtype) if lossless and numbers.count() == column.count() else column
    if dtype.kind in "OU" and column.dtype.kind in "iuf":
        texts = column.map(lambda number: str(number).removesuffix(".0"), na_action="ignore")
        return texts.astype(object)
    return column.astype(object) if dtype.kind in "OU" else column
