"""A frozen model predicts every row once, before anything is fitted."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from outsample.config.describing import describe
from outsample.core.errors import InputError, one_line
from outsample.data.dataset import Dataset
from outsample.data.seen_rows import SeenRows
from outsample.models.given import Given, as_output, as_proba, class_codes, is_fitted, known_classes
from outsample.models.imports import import_named
from outsample.models.outputs import Output, in_class_order
from outsample.models.traits import has_tags


@dataclass(frozen=True, eq=False)
class Loaded:
    model: Any  # it has `predict`, and perhaps `predict_proba` and `classes_`
    source: str
    seen: SeenRows | None = None
    columns: dict[str, Any] | None = None  # those that it declares, each with its dtype or None
    optional: frozenset[str] = frozenset()


Loader = Callable[[str], AbstractContextManager[Loaded]]


def is_stored_model(frozen: Any, folder: Path) -> bool:
    """Whether it is for MLflow to load: a URI, or a model's folder."""
    return isinstance(frozen, str) and (":/" in frozen or (folder / frozen / "MLmodel").is_file())


def from_frozen(frozen: Any, dataset: Dataset, folder: Path, load: Loader | None) -> Given:
    if is_stored_model(frozen, folder):
        assert load
        with load(frozen if ":/" in frozen else str(folder / frozen)) as loaded:
            return _given(loaded, dataset)
    if isinstance(frozen, str):
        fix = "Name an object that has predict, or an MLflow model such as models:/NAME@ALIAS."
        loaded = Loaded(import_named(frozen, folder, _predicts, "fitted model", fix), frozen)
    elif _predicts(frozen):
        loaded = Loaded(frozen, str(describe(frozen)))
    else:
        raise InputError(f"{frozen!r:.60} is not a fitted model: it needs predict.")
    return _given(loaded, dataset)


def _given(loaded: Loaded, dataset: Dataset) -> Given:
    if has_tags(loaded.model) and hasattr(loaded.model, "fit") and not is_fitted(loaded.model):
        raise InputError(f"{loaded.source} has not been fitted. Fit it, or give it as kind.")
    X = _inputs(loaded, dataset)
    try:
        output, has_labels = _predict(loaded.model, X, dataset)
    except InputError as error:
        raise InputError(f"{loaded.source}: {error}") from None
    except (Exception, SystemExit) as error:
        raise InputError(f"{loaded.source} cannot predict this table: {one_line(error)}") from None
    new = np.ones(len(dataset), dtype=bool) if loaded.seen is None else loaded.seen.new(dataset)
    return Given(loaded.source, dataset.rows, output, new, loaded.seen is not None, has_labels)


def _predicts(thing: Any) -> bool:
    return not isinstance(thing, type) and callable(getattr(thing, "predict", None))


def _inputs(loaded: Loaded, dataset: Dataset) -> Any:
    """The columns that it names, features or not; else the features."""
    columns = loaded.columns
    if columns is None and (own := getattr(loaded.model, "feature_names_in_", None)) is not None:
        columns = dict.fromkeys(own)
    if columns is None or not isinstance(dataset.X, pd.DataFrame):
        return dataset.X
    setting = f"the columns that {loaded.source} needs"
    return pd.DataFrame(
        {
            name: _as_declared(dataset.column(name, setting), dtype)
            for name, dtype in columns.items()
            if name not in loaded.optional or dataset.has_column(name)
        }
    )


def _as_declared(column: pd.Series, dtype: Any) -> pd.Series:
    """A table's numbers are read as floats, and MLflow refuses those where it expects others."""
    if dtype is None:
        return column
    if dtype.kind == "b":
        return column.astype(str).str.lower().isin(["true", "1", "1.0"])
    if dtype.kind in "iuf":
        numbers = pd.to_numeric(column, errors="coerce")
        lossless = dtype.kind == "f" or (numbers % 1 == 0).all()
        return numbers.astype(dtype) if lossless and numbers.count() == column.count() else column
    if dtype.kind in "OU" and column.dtype.kind == "f":
        return column.map(lambda number: f"{number:.17g}", na_action="ignore").astype(object)
    return column.astype(object) if dtype.kind in "OU" else column


def _predict(model: Any, X: Any, dataset: Dataset) -> tuple[Output, bool]:
    predicted = model.predict(X)
    if dataset.classes and isinstance(predicted, pd.DataFrame) and predicted.shape[1] > 1:
        named = class_codes(predicted.columns, dataset).min() >= 0
        return Output.of_proba(
            as_proba(predicted, predicted.columns if named else dataset.classes, dataset)
        ), True
    if not len(labels := getattr(model, "classes_", ())):
        return as_output(np.asarray(predicted), dataset)
    if not dataset.classes:
        raise InputError("it predicts classes, and the target is a number. Set data.task.")
    proba = score = None
    if hasattr(model, "predict_proba"):
        proba = as_proba(model.predict_proba(X), labels, dataset)
    codes = known_classes(labels, dataset)
    if len(labels) == len(dataset.classes) == 2 and hasattr(model, "decision_function"):
        score = in_class_order(np.asarray(model.decision_function(X), dtype=float).ravel(), codes)
    return Output(class_codes(np.ravel(predicted), dataset), proba, score), True
