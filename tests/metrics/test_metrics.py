"""What scikit-learn cannot vouch for. tests/models/test_kinds.py compares the rest with it."""

import itertools

import numpy as np
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

from outsample import InputError, evaluate
from outsample.metrics.catalog import METRICS
from outsample.metrics.segments import Predictions, Truth
from tests.evaluations import estimate, messages, mixed_table, pairs_of, per_split
from tests.peers import behind_preprocessing


def sample(y, value, classes=0, proba=None, positive=1, seed=0):
    rows = np.arange(len(y))
    truth = Truth(np.array(y), classes, positive if classes == 2 else None, seed)
    return truth.segments(Predictions(rows, 0 * rows, np.array(value), proba))


@pytest.mark.parametrize(
    ("name", "y", "value", "classes"),
    [
        ("precision", [0, 1], [0, 0], 2),
        ("recall", [0, 0], [0, 1], 2),
        ("specificity", [1, 1], [0, 1], 2),
        ("npv", [0, 1], [1, 1], 2),
        ("f1", [0, 0], [0, 0], 2),
        ("mcc", [0, 1], [1, 1], 2),
        ("kappa", [1, 1], [1, 1], 2),
        ("balanced_accuracy", [0, 1], [0, 2], 3),
        ("mape", [0.0, 1.0], [1.0, 1.0], 0),
        ("r2", [0.1, 0.1, 0.1], [1.0, 2.0, 3.0], 0),
    ],
)
def test_a_zero_denominator_is_undefined_not_zero(name, y, value, classes):
    assert np.isnan(METRICS[name].compute(sample(y, value, classes))).all()


@pytest.mark.parametrize("positive", [0, 1])
def test_ranking_metrics_handle_ties_for_either_positive_class(positive):
    rng = np.random.default_rng(0)
    y, p = rng.integers(2, size=60), rng.integers(5, size=60) / 4
    found = sample(y, y, 2, np.c_[1 - p, p], positive)
    score = p if positive else 1 - p
    assert METRICS["roc_auc"].compute(found) == pytest.approx(metrics.roc_auc_score(y, p))
    expected = metrics.average_precision_score(y == positive, score)
    assert METRICS["average_precision"].compute(found) == pytest.approx(expected)


def test_sampled_accuracy_is_one_draw_around_expected_accuracy():
    p = np.linspace(0.4, 1, 32)
    samples = [sample([1] * 32, [1] * 32, 2, np.c_[1 - p, p], seed=seed) for seed in range(2000)]
    draws = np.concatenate([METRICS["sampled_accuracy"].compute(each) for each in samples])
    assert draws.mean() == pytest.approx(0.7, abs=0.006)
    assert draws.std() == pytest.approx(np.sqrt(np.sum(p * (1 - p))) / 32, rel=0.06)


@pytest.mark.parametrize(
    "name",
    [
        name
        for name, m in METRICS.items()
        if m.per_row and m.no_information and name != "sampled_accuracy"
    ],
)
def test_the_no_information_value_is_the_mean_over_all_pairs(name):
    metric, rng = METRICS[name], np.random.default_rng(0)
    classes = 0 if metric.needs == "values" else 3
    proba = rng.dirichlet([1, 2, 3], size=20)
    y = rng.integers(3, size=20) if classes else rng.normal(5, 2, size=20)
    value = proba.argmax(axis=1) if classes else rng.normal(4, 1, size=20)
    i, j = np.array(list(itertools.product(range(20), repeat=2))).T
    expected = metric.per_row(sample(y[i], value[j], classes, proba[j])).mean()
    assert metric.no_information(sample(y, value, classes, proba)) == pytest.approx(expected)


def test_a_scorer_keeps_its_sign_sees_raw_rows_and_labels_and_forces_real_fits():
    X, y = mixed_table(0)
    y = np.array(["no", "yes"])[y]
    scorers = {
        "loss": metrics.get_scorer("neg_log_loss"),
        "f2": metrics.make_scorer(metrics.fbeta_score, beta=2, pos_label="no"),
        "large": lambda model, X, y: np.mean((model.predict(X) == y)[X["size"] == "L"]),
    }
    method = {"kind": "kfold", "folds": 3, "repeats": 1}
    result = evaluate("logistic", X, y, method=method, metrics=scorers)
    peer = behind_preprocessing(LogisticRegression(solver="newton-cholesky", tol=1e-10), X)
    for name, scorer in scorers.items():
        expected = cross_val_score(peer, X, y, cv=pairs_of(X, y, method), scoring=scorer)
        assert per_split(result, name) == pytest.approx(expected)
        assert estimate(result, name, "mean").value == pytest.approx(expected.mean())
    assert set(result.estimates["rule"]) == {"mean"}
    assert set(result.splits["path"]) == {"refit"}


@pytest.mark.parametrize(
    ("models", "method", "expected"),
    [
        ("logistic", "kfold", ["roc_auc", "accuracy", "balanced_accuracy", "log_loss"]),
        ("logistic", "loo", ["accuracy", "balanced_accuracy", "log_loss"]),
        (["logistic", "svm"], "holdout", ["roc_auc", "accuracy", "balanced_accuracy"]),
    ],
)
def test_defaults_leave_out_what_a_model_or_method_cannot_give(models, method, expected):
    assert list(evaluate(models, *mixed_table(0), method=method).about.metrics) == expected


def test_a_metric_that_only_some_models_give_is_undefined_for_the_others():
    result = evaluate(["svm", "lda"], *mixed_table(0), method="holdout", metrics=["f1", "brier"])
    assert np.isnan(estimate(result, "brier", model="svm").value)
    assert estimate(result, "brier", model="lda").value > 0
    assert messages(result, "metric_unavailable") == [
        "svm gives no probabilities, so it has no brier."
    ]


@pytest.mark.parametrize(
    ("model", "name", "cause"),
    [
        ("tree", "rmse", "rmse does not fit classification"),
        ("tree", "acuracy", 'Did you mean "accuracy"'),
        ("svm", "log_loss", "needs probabilities"),
    ],
)
def test_a_metric_that_does_not_fit_is_refused(model, name, cause):
    with pytest.raises(InputError, match=cause):
        evaluate(model, *mixed_table(0), metrics=name)
