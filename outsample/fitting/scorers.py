"""scikit-learn's scorers, which ask a model for predictions instead of being given them."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.utils import Tags, TargetTags

from outsample.core.arrays import Array, Features, Ints
from outsample.core.errors import one_line
from outsample.data.dataset import Dataset, take_rows
from outsample.fitting.fits import Fits
from outsample.fitting.workspace import Workspace
from outsample.metrics.catalog import Metric
from outsample.metrics.segments import Predictions
from outsample.models.fitted import FittedModel


def run_scorers(
    space: Workspace, fitted: FittedModel, parts: Mapping[str, Ints], fits: Fits, split: int
) -> None:
    for part, rows in parts.items():
        if not len(rows):
            continue
        X, y = _rows(space.dataset, rows)
        for metric in space.scorers:
            values = fits.scored.setdefault(
                f"{part} {metric.name}", np.full(len(fits.exact), np.nan)
            )
            try:
                values[split] = metric.scorer(fitted, X, y)
            except (Exception, SystemExit) as error:  # the split's other metrics still stand
                fits.warnings[f"{metric.name} is undefined there: {one_line(error)}"] += 1


def score_pooled(metric: Metric, dataset: Dataset, predictions: Predictions) -> float:
    """A scorer's value on the predictions of many fits; NaN if it needs more than predictions."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return float(
                metric.scorer(_Replay(dataset, predictions), *_rows(dataset, predictions.row))
            )
    except Exception:
        return np.nan


def _rows(dataset: Dataset, rows: Ints) -> tuple[Features, Array]:
    return take_rows(dataset.X, rows), _labelled(dataset, dataset.y[rows])


def _labelled(dataset: Dataset, values: Array) -> Array:
    return np.array(dataset.classes)[values] if dataset.classes else values


class _Replay:
    """Stands in for a fitted model, and answers with predictions that have been made."""

    def __init__(self, dataset: Dataset, predictions: Predictions) -> None:
        self.labels, self.classes_ = dataset.classes, np.array(dataset.classes)
        answers = {
            "predict": _labelled(dataset, predictions.value),
            "predict_proba": predictions.proba,
            "decision_function": predictions.score,
        }
        for name, answer in answers.items():
            if answer is not None:
                setattr(self, name, _answering(name, answer))

    score = FittedModel.score

    def __sklearn_tags__(self) -> Any:
        kind = "classifier" if self.labels else "regressor"
        return Tags(kind, TargetTags(required=True))


def _answering(name: str, answer: Array) -> Any:
    def method(X: Features) -> Array:
        if X.shape[0] != len(answer):
            raise ValueError("only the held-out rows have predictions")
        return answer

    method.__name__ = name  # a scorer tells by it what kind of answer it has got
    return method
