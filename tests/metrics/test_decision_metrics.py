"""Metrics with options, scikit-learn's scorer names, and aliases."""

import numpy as np
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression, PoissonRegressor
from sklearn.model_selection import TunedThresholdClassifierCV, cross_val_predict

from outsample import InputError, evaluate
from outsample.metrics.catalog import metric_named
from outsample.metrics.segments import Predictions, Truth
from outsample.splits.derived import inner_folds
from outsample.splits.layout import Layout
from tests.evaluations import estimate, fit_all, messages, mixed_table, pairs_of, per_split, plan_of
from tests.peers import behind_preprocessing

FIVE = {"kind": "kfold", "folds": 5, "repeats": 1}
X, Y = mixed_table(0, 300)
CONVERGED = LogisticRegression(solver="newton-cholesky", tol=1e-10)


def test_decision_metrics_follow_their_definitions():
    asked = [
        {"cost": {"fp": 1, "fn": 5}},
        {"precision_at": 0.1},
        {"lift_at": 0.2},
        {"net_benefit": 0.2},
        "observed_over_expected",
    ]
    result = evaluate("logistic", X, Y, method=FIVE, metrics=asked)
    pairs, peer = pairs_of(X, Y, FIVE), behind_preprocessing(CONVERGED, X)
    risk = cross_val_predict(peer, X, Y, cv=pairs, method="predict_proba")[:, 1]
    _, fp, fn, _ = metrics.confusion_matrix(Y, risk > 0.5).ravel()
    _, alarms, _, hits = metrics.confusion_matrix(Y, risk >= 0.2).ravel()
    ranked = [Y[test][np.argsort(-risk[test])] for _, test in pairs]
    expected = {
        "cost_fn5_fp1": (5 * fn + fp) / 300,
        "precision_at_0.1": np.mean([y[:6].mean() for y in ranked]),
        "lift_at_0.2": np.mean([y[:12].mean() / y.mean() for y in ranked]),
        "net_benefit_0.2": (hits - alarms * 0.2 / 0.8) / 300,
        "observed_over_expected": Y.sum() / risk.sum(),
    }
    assert list(result.about.metrics) == list(expected)
    for name, value in expected.items():
        row = estimate(result, name)
        assert row["value"] == pytest.approx(value) and row["low"] < value <= row["high"]


def test_rows_that_tie_at_the_cut_share_it():
    rows, risk = np.arange(10), np.array([0.9, 0.5, 0.5, 0.5, 0.5, 0, 0, 0, 0, 0])
    truth = Truth(np.array([1, 1, 0, 0, 0, 0, 0, 0, 0, 1]), 2, 1)
    made = Predictions(rows, 0 * rows, 0 * rows, np.column_stack([1 - risk, risk]))
    value = metric_named("precision_at_0.2").compute(truth.segments(made))
    assert value == pytest.approx((1 + 1 / 4) / 2)


@pytest.mark.parametrize("name", ["precision_at_0.2", "lift_at_0.2", "observed_over_expected"])
def test_influence_values_give_the_spread_between_samples(name):
    rng, metric, rows = np.random.default_rng(0), metric_named(name), np.arange(400 * 500)
    risk = rng.beta(1, 2, len(rows))
    truth = Truth((rng.random(len(rows)) < risk).astype(int), 2, 1)
    made = Predictions(rows, 0 * rows, 0 * rows, np.column_stack([1 - risk, risk]))
    samples = truth.segments(made, rows // 500, 400)
    errors = np.sqrt(samples.sum(metric.influence(samples) ** 2)) / 500
    assert errors.mean() == pytest.approx(metric.compute(samples).std(), rel=0.1)


def test_losses_for_counts_and_quantiles_are_scikit_learns():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 2))
    y, model = rng.poisson(np.exp(1 + X[:, 0] / 2)) * 1.0, PoissonRegressor()
    asked = ["rmsle", "poisson_deviance", {"pinball": 0.9}, "pinball", "observed_over_expected"]
    result = evaluate({"kind": model, "preprocess": False}, X, y, method=FIVE, metrics=asked)
    predicted = cross_val_predict(model, X, y, cv=pairs_of(X, y, FIVE, task="regression"))
    assert list(result.estimates.query("headline")["value"]) == pytest.approx(
        [
            metrics.root_mean_squared_log_error(y, predicted),
            metrics.mean_poisson_deviance(y, predicted),
            metrics.mean_pinball_loss(y, predicted, alpha=0.9),
            metrics.mean_pinball_loss(y, predicted),
            y.sum() / predicted.sum(),
        ]
    )


def test_aliases_and_scorer_names():
    asked = ["auc", "c_statistic", "sensitivity", "ppv", "neg_log_loss", "log_loss"]
    result = evaluate("logistic", X, Y, method=FIVE, metrics=asked)
    assert list(result.about.metrics) == ["roc_auc", "recall", "precision", *asked[-2:]]
    assert per_split(result, "neg_log_loss") == pytest.approx(-per_split(result, "log_loss"))


def test_a_scorer_is_imported_from_beside_the_config(tmp_path, monkeypatch):
    (tmp_path / "own_scores.py").write_text(
        "def hits(model, X, y):\n    return (model.predict(X) == y).mean()\n"
    )
    monkeypatch.chdir(tmp_path)
    result = evaluate("tree", X, Y, method=FIVE, metrics=["accuracy", "own_scores:hits"], n_jobs=1)
    assert per_split(result, "hits") == pytest.approx(per_split(result, "accuracy"))


@pytest.mark.parametrize(
    ("metric", "classes", "message"),
    [
        ("cost", 2, r"Write \{cost: \{fn: 5, fp: 1\}\}"),
        ({"cost": {"miss": 5}}, 2, "prices for some of fn, fp, tp, tn"),
        ({"cost": {"fn": "dear"}}, 2, "cost needs numbers"),
        ({"precision_at": 10}, 2, "a number between 0 and 1"),
        ({"net_benefit": 0.2}, 3, "needs two classes"),
        ({"pinball": 0.2}, 2, "does not fit classification"),
        ("sensitivty", 2, "sensitivity"),
        ("rmsle", 0, "0 or more"),
    ],
)
def test_a_wrong_metric_is_named(metric, classes, message):
    X, y = mixed_table(0, 60, classes)
    with pytest.raises(InputError, match=message):
        evaluate("baseline", X, y if classes else y - 50, metrics=[metric])


TUNED = {"kind": "logistic", "threshold": "tune"}


def test_a_tuned_threshold_is_that_of_scikit_learn_and_the_final_model_keeps_it():
    y = Y & (np.arange(300) % 3 > 0)
    result = evaluate({"own": TUNED}, X, y, method=FIVE, metrics=["roc_auc", "f1"])

    def peer(rows):
        folds = inner_folds(Layout(y[rows], True), 0)
        cv = [(folds.train(i), folds.test(i)) for i in range(5)]
        search = TunedThresholdClassifierCV(behind_preprocessing(CONVERGED, X), scoring="f1", cv=cv)
        return search.fit(X.iloc[rows], y[rows])

    expected = [
        metrics.f1_score(y[test], peer(train).predict(X.iloc[test]))
        for train, test in pairs_of(X, y, FIVE)
    ]
    assert per_split(result, "f1") == pytest.approx(expected)
    final, theirs = fit_all(plan_of(X, y, models={"own": TUNED}, metrics="f1"), "own"), peer(y >= 0)
    assert final.threshold == pytest.approx(theirs.best_threshold_) and final.threshold < 0.45
    assert (final.predict(X) == theirs.predict(X)).all()
    assert all('"threshold"' in each for each in result.splits["params"])


def test_a_tuned_threshold_flatters_nothing_on_noise():
    rng, found = np.random.default_rng(0), []
    for X, y in zip(rng.normal(size=(40, 100, 3)), rng.random((40, 100)) < 0.3, strict=True):
        result = evaluate(TUNED, X, y, method=FIVE, metrics="balanced_accuracy", n_jobs=1)
        found.append(estimate(result, "balanced_accuracy")["value"])
    assert np.mean(found) == pytest.approx(0.5, abs=0.02)


def test_a_threshold_that_is_tuned_for_one_kind_of_mistake_is_named():
    result = evaluate(TUNED, X, Y, method=FIVE, metrics=["roc_auc", "recall", "f1"], n_jobs=1)
    assert "tuned for recall" in messages(result, "one_sided_threshold")[0]


def test_a_tuned_threshold_needs_a_metric_of_labels():
    with pytest.raises(InputError, match="needs a metric of labels"):
        evaluate(TUNED, X, Y, metrics="roc_auc")
