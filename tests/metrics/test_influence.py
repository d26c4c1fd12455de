"""A row's influence is how the metric moves with its weight. scikit-learn takes the weights."""

from functools import partial

import numpy as np
import pytest
from sklearn import metrics

from outsample.metrics.catalog import METRICS
from outsample.metrics.segments import Predictions, Truth

N = 90
ROWS = np.arange(N)


def by_weights(score):
    """The infinitesimal jackknife."""
    step = 1e-5 * np.eye(N)
    return [N * (score(sample_weight=1 + e) - score(sample_weight=1 - e)) / 2e-5 for e in step]


def classified(classes):
    rng = np.random.default_rng(classes)
    y = rng.integers(classes, size=N)
    counts = rng.integers(1, 5, size=(N, classes)) + np.eye(classes)[y]  # few values, so they tie
    proba = counts / counts.sum(axis=1, keepdims=True)
    truth = Truth(y, classes, 1 if classes == 2 else None)
    return truth.segments(Predictions(ROWS, 0 * ROWS, proba.argmax(axis=1), proba))


@pytest.mark.parametrize(
    ("name", "score", "classes"),
    [
        ("accuracy", metrics.accuracy_score, 3),
        ("balanced_accuracy", metrics.balanced_accuracy_score, 3),
        ("precision", metrics.precision_score, 2),
        ("specificity", partial(metrics.recall_score, pos_label=0), 2),
        ("f1", partial(metrics.f1_score, average="macro"), 3),
        ("mcc", metrics.matthews_corrcoef, 3),
        ("kappa", metrics.cohen_kappa_score, 3),
    ],
)
def test_of_labels(name, score, classes):
    found = classified(classes)
    expected = by_weights(partial(score, found.y, found.predictions.value))
    assert METRICS[name].influence(found) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "score", "tolerance"),
    [
        ("log_loss", metrics.log_loss, 1e-6),
        ("average_precision", metrics.average_precision_score, 1e-6),
        ("roc_auc", metrics.roc_auc_score, 1 / N),  # DeLong's degrees of freedom
    ],
)
def test_of_probabilities(name, score, tolerance):
    found = classified(2)
    expected = by_weights(partial(score, found.y, found.proba[:, 1]))
    assert METRICS[name].influence(found) == pytest.approx(expected, rel=tolerance, abs=1e-6)


def skill(y, value, sample_weight):
    error = partial(metrics.mean_absolute_error, y, sample_weight=sample_weight)
    return 1 - error(value) / error(np.full(N, 5.0))


@pytest.mark.parametrize(
    ("name", "score"),
    [("rmse", metrics.root_mean_squared_error), ("r2", metrics.r2_score), ("skill", skill)],
)
def test_of_numbers(name, score):
    value, error = np.random.default_rng(0).normal([[5], [0]], size=(2, N))
    predictions = Predictions(ROWS, 0 * ROWS, value, reference=np.full(N, 5.0))
    found = METRICS[name].influence(Truth(value + error).segments(predictions))
    assert found == pytest.approx(by_weights(partial(score, value + error, value)), abs=1e-6)
