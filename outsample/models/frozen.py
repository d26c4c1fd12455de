"""A frozen model predicts every row once, before anything is fitted."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from outsample.config.describing import describe
from outsample.core.errors import InputError, one_line
from outsample.data.dataset import Dataset
from outsample.models.given import Given, as_output, as_proba, class_codes, is_fitted, known_classes
from outsample.models.imports import import_named
from outsample.models.loaded import Loaded, inputs_for
from outsample.models.outputs import Output, in_class_order
from outsample.models.traits import has_tags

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
    X = inputs_for(loaded, dataset)
    try:
        output, has_labels = _predict(loaded.model, X, dataset)
    except InputError as error:
        raise InputError(f"{loaded.source}: {error}") from None
    except (Exception, SystemExit) as error:
        raise InputError(f"{loaded.source} cannot predict this table: {one_line(error)}") from None
    if loaded.seen is None:
        every_row = np.ones(len(dataset), dtype=bool)
        return Given(loaded.source, dataset.rows, output, every_row, has_labels=has_labels)
    new, lost = loaded.seen.new(dataset), loaded.seen.unrecognised(dataset)
    return Given(loaded.source, dataset.rows, output, new, True, has_labels, lost)


def _predicts(thing: Any) -> bool:
    return not isinstance(thing, type) and callable(getattr(thing, "predict", None))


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
