"""scikit-learn's scorers, which ask a model for predictions instead of being given them."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.utils import Tags, TargetTags

from outsample.core.arrays import Array, Features, Ints
from outsample.core.errors import one_line
from outsample.data.dataset import Dataset, take_rows
from outsample.fitting.conditions import noted_warnings
from outsample.fitting.fits import Fits
from outsample.fitting.workspace import Workspace
from outsample.metrics.metric import Metric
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
            key = f"{part} {metric.name}"
            values = fits.scored.setdefault(key, np.full(len(fits.exact), np.nan))
            # On one row, only a mean over rows means anything. Once a batch is enough to find out.
            unproven = len(rows) == 1 and np.isnan(values).all()
            if unproven and not _is_mean_over_rows(metric, fitted, space.dataset, rows[0]):
                continue
            try:
                values[split] = metric.scorer(fitted, X, y, **_weighing(space.dataset, rows))
            except (Exception, SystemExit) as error:  # the split's other metrics still stand
                fits.warnings[f"{metric.name} is undefined there: {one_line(error)}"] += 1


def replay_scorers(space: Workspace, predictions: Predictions, fits: Fits, split: int) -> None:
    """For predictions that were given, and so come without their model."""
    for metric in space.scorers if len(predictions) else []:
        values = fits.scored.setdefault(f"test {metric.name}", np.full(len(fits.exact), np.nan))
        values[split] = score_pooled(metric, space.dataset, predictions)


def score_pooled(metric: Metric, dataset: Dataset, predictions: Predictions) -> float:
    """A scorer's value on the predictions of many fits; NaN if it needs more than those."""
    X, y = _rows(dataset, predictions.row)
    with warnings.catch_warnings(action="ignore"):
        return _try(
            metric, _Replay(dataset, predictions, X), X, y, **_weighing(dataset, predictions.row)
        )


def _is_mean_over_rows(metric: Metric, fitted: FittedModel, dataset: Dataset, row: int) -> bool:
    """Judged on this row and on two whose targets differ as far as any do."""
    rows = np.array([row, dataset.y.argmin(), dataset.y.argmax()])
    with noted_warnings():
        together, *alone = (
            _try(metric, fitted, *_rows(dataset, some)) for some in (rows, *rows[:, None])
        )
    # If these rows cannot be scored at all, they show nothing against it.
    return bool(np.isnan(together) or np.isclose(together, np.mean(alone), rtol=1e-5))


def _try(metric: Metric, model: Any, X: Features, y: Array, **options: Any) -> float:
    try:
        return float(metric.scorer(model, X, y, **options))
    except (Exception, SystemExit):
        return np.nan


def _weighing(dataset: Dataset, rows: Ints) -> dict[str, Any]:
    return {} if dataset.weights is None else {"sample_weight": dataset.weights[rows]}


def _rows(dataset: Dataset, rows: Ints) -> tuple[Features, Array]:
    return take_rows(dataset.X, rows), _labelled(dataset, dataset.y[rows])


def _labelled(dataset: Dataset, values: Array) -> Array:
    return np.array(dataset.classes)[values] if dataset.classes else values


class _Replay:
    """Stands in for a fitted model, and answers with predictions that have been made."""

    def __init__(self, dataset: Dataset, predictions: Predictions, X: Features) -> None:
        self.labels, self.classes_ = dataset.classes, np.array(dataset.classes)
        answers = {
            "predict": _labelled(dataset, predictions.value),
            "predict_proba": predictions.proba,
            "decision_function": predictions.score,
        }
        for name, answer in answers.items():
            if answer is not None:
                setattr(self, name, _answering(name, answer, X))

    score = FittedModel.score

    def __sklearn_tags__(self) -> Any:
        kind = "classifier" if self.labels else "regressor"
        return Tags(kind, TargetTags(required=True))


def _answering(name: str, answer: Array, held_out: Features) -> Any:
    def method(X: Features) -> Array:
        if X is not held_out:
            raise ValueError("only the held-out rows as they are have predictions")
        return answer

    method.__name__ = name  # a scorer tells by it what kind of answer it has got
    return method
