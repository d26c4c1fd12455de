"""Predictions that are given and not fitted: a frozen model's, or a column of the table."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from outsample.core.arrays import Array, Bools, Floats, Ints
from outsample.core.errors import InputError
from outsample.data.dataset import Dataset
from outsample.data.names import quoted
from outsample.data.target import class_key
from outsample.models.outputs import Output


@dataclass(frozen=True, eq=False)
class Given:
    source: str  # for people
    rows: Ints  # the table's own numbers of the rows that the arrays below are for
    output: Output
    scored: Bools  # false for a row that it was trained on, or has no prediction for
    remembers: bool = False  # whether it is known which rows it was trained on
    has_labels: bool = True  # a score on a scale of its own only ranks
    unrecognised: int = 0  # its training rows that may be in the table with changed values

    def positions(self, dataset: Dataset) -> Ints:
        """Where a part of the table lies in these arrays."""
        return np.searchsorted(self.rows, dataset.rows)


def is_fitted(estimator: Any) -> bool:
    try:
        check_is_fitted(estimator)
    except (NotFittedError, TypeError, AttributeError):
        return False
    return True


def from_column(name: str, dataset: Dataset) -> Given:
    values = dataset.column(name, "column")
    present = values.notna().to_numpy()
    if not present.any():
        raise InputError(f'the column "{values.name}" is empty.')
    output, has_labels = as_output(values.fillna(values[present].iloc[0]).to_numpy(), dataset)
    source = f'the column "{values.name}"'
    return Given(source, dataset.rows, output, present, has_labels=has_labels)


def as_output(predicted: Array, dataset: Dataset) -> tuple[Output, bool]:
    """Predictions of an unknown sort, and whether they say which class.

    For two classes, numbers that are no labels are the positive one's probability if they all lie
    between 0 and 1, and else a score that rises with it.
    """
    if predicted.ndim == 2 and predicted.shape[1] == len(dataset.classes) > 1:
        return Output.of_proba(as_proba(predicted, dataset.classes, dataset)), True
    if predicted.size != len(dataset):
        raise InputError(f"its predictions have the shape {predicted.shape}, not one for each row.")
    predicted = predicted.reshape(-1)
    numbers = np.asarray(pd.to_numeric(predicted, errors="coerce"), dtype=float)
    if not dataset.classes:
        if not np.isfinite(numbers).all():
            raise InputError(
                f"it predicts {quoted(predicted[~np.isfinite(numbers)][:1])}, no number."
            )
        return Output(numbers), True
    if (codes := class_codes(predicted, dataset)).min() >= 0:
        return Output(codes), True
    positive = dataset.positive
    if positive is None or not np.isfinite(numbers).all():
        raise InputError(
            f"it predicts {quoted(predicted[codes < 0][:1])}, which is none of the classes "
            f"{quoted(dataset.classes)}."
        )
    if numbers.min() >= 0 and numbers.max() <= 1:
        proba = np.column_stack([1 - numbers, numbers] if positive else [numbers, 1 - numbers])
        return Output(np.where(numbers >= 0.5, positive, 1 - positive), proba), True
    upper = np.where(numbers > np.median(numbers), positive, 1 - positive)
    return Output(upper, score=numbers if positive else -numbers), False


def class_codes(labels: Any, dataset: Dataset) -> Ints:
    """-1 for a label that is none of the table's classes."""
    found, distinct = pd.factorize(np.asarray(labels, dtype=object), use_na_sentinel=False)
    known = {class_key(label): code for code, label in enumerate(dataset.classes)}
    return np.take([known.get(class_key(label), -1) for label in distinct], np.asarray(found))


def known_classes(labels: Any, dataset: Dataset) -> Ints:
    if (codes := class_codes(labels, dataset)).min() < 0:
        raise InputError(
            f"its classes are {quoted(labels)}, and the table's are {quoted(dataset.classes)}."
        )
    return codes


def as_proba(proba: Any, labels: Any, dataset: Dataset) -> Floats:
    """From a column for each of a model's own labels to one for each of the table's classes."""
    proba, codes = np.asarray(proba, dtype=float), known_classes(labels, dataset)
    if not (proba.min() >= 0 and np.allclose(proba.sum(axis=1), 1, atol=1e-3)):
        raise InputError("its probabilities do not add up to 1 in each row.")
    aligned = np.zeros((len(proba), len(dataset.classes)))
    aligned[:, codes] = proba
    return aligned
