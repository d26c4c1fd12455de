"""Weights in fitting, tuning, metrics, intervals and the final model."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from sklearn.ensemble import RandomForestRegressor, VotingRegressor
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_absolute_error, roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from outsample import InputError, evaluate
from outsample.metrics.catalog import METRICS
from tests.evaluations import estimate, messages, mixed_table, pairs_of, per_split

FOUR = {"kind": "kfold", "folds": 4, "repeats": 2}
WITH_OPTIONS = {
    0: [{"pinball": 0.8}],
    2: [
        {"cost": {"fn": 3, "fp": 1}},
        {"precision_at": 0.3},
        {"lift_at": 0.3},
        {"net_benefit": 0.3},
    ],
    3: [],
}


def repeated(model, X, y, weights, **more):
    """The weighted result, and that of rows repeated as often, on the same splits."""
    pairs, copies = pairs_of(X, y, FOUR), np.arange(len(y)).repeat(weights)
    theirs = [tuple(np.flatnonzero(np.isin(copies, side)) for side in pair) for pair in pairs]
    return (
        evaluate(model, X, y, weights=weights, method=pairs, n_jobs=1, **more),
        evaluate(model, X.iloc[copies], y[copies], method=theirs, n_jobs=1, **more),
    )


@pytest.mark.parametrize(
    ("kind", "classes", "path"),
    [
        ("baseline", 0, "exact"),
        ("baseline", 2, "exact"),
        ("ridge", 0, "exact"),
        ("linear", 0, "exact"),
        ("logistic", 2, "exact"),
        ("logistic", 3, "exact"),
        ({"kind": "logistic", "params": {"class_weight": "balanced"}}, 2, "exact"),
        ({"kind": "lasso", "params": {"alpha": 0.1, "tol": 1e-10}}, 0, "refit"),
        ({"kind": "tree", "params": {"max_depth": 1}}, 0, "refit"),
    ],
)
def test_whole_weights_give_the_estimates_of_repeated_rows(kind, classes, path):
    X, y = mixed_table(0, 160, classes)
    names = [name for name, metric in METRICS.items() if metric.fits(classes)]
    names = [name for name in names if name != "sampled_accuracy"] + WITH_OPTIONS[classes]
    weights = np.random.default_rng(0).integers(4, size=160)
    ours, theirs = repeated(kind, X, y, weights, metrics=names)
    assert set(ours.splits["path"]) == {path}
    assert list(ours.estimates["rule"]) == list(theirs.estimates["rule"])
    expected = pytest.approx(list(theirs.estimates["value"]), rel=1e-6, abs=1e-8, nan_ok=True)
    assert list(ours.estimates["value"]) == expected


@pytest.mark.parametrize(
    "estimator",
    [
        RandomForestRegressor(5, random_state=0),
        LGBMRegressor(n_estimators=5, verbose=-1, n_jobs=1),
        VotingRegressor([("a", Ridge(1)), ("b", Ridge(90))]),
        GridSearchCV(Ridge(), {"alpha": [1, 90]}),
    ],
)
def test_an_estimator_is_fitted_and_scored_as_scikit_learn_does_with_weights(estimator):
    X, y = mixed_table(0, 160, 0, missing=False)
    X, w = X[["a", "big"]], np.random.default_rng(0).exponential(size=160)
    model = {"kind": estimator, "preprocess": False}
    asked = ["mae", "neg_mean_absolute_error"]
    result = evaluate(model, X, y, weights=w, method=FOUR, metrics=asked, n_jobs=1)
    expected = []
    for train, test in pairs_of(X, y, FOUR):
        fitted = estimator.fit(X.iloc[train], y[train], sample_weight=w[train])
        expected.append(
            mean_absolute_error(y[test], fitted.predict(X.iloc[test]), sample_weight=w[test])
        )
    assert per_split(result, "mae") == pytest.approx(expected)
    assert -per_split(result, asked[1]) == pytest.approx(expected)
    assert not messages(result, "weights_ignored")


def test_every_step_of_a_pipeline_is_weighted():
    X, y = mixed_table(0, 80, 0, missing=False)
    weights, model = np.arange(80) % 5, make_pipeline(StandardScaler(), Ridge(50))
    ours, theirs = repeated(model, X[["a", "big"]], y, weights)
    assert per_split(ours, "rmse") == pytest.approx(per_split(theirs, "rmse"))


@pytest.mark.parametrize("kind", ["boosting", "lightgbm", "xgboost", "catboost"])
def test_boosters_that_stop_early_follow_the_rows_that_weigh(kind):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.integers(5, size=300) * 1.0, "c": rng.choice(list("abc"), 300)})
    heavy = np.arange(300) % 3 == 0
    params = {"n_estimators": 30, "learning_rate": 0.3, "early_stopping_rounds": 3}
    model = {"kind": kind, "params": {} if kind == "boosting" else params}
    y, weights = np.where(heavy, X["x"], -X["x"]) + 0.5, np.where(heavy, 1, 0.001)
    result = evaluate(model, X, y, weights=weights, method="holdout", task="regression")
    assert estimate(result, "r2")["value"] > 0.9


@pytest.mark.parametrize("search", ["nested", "race"])
def test_tuning_goes_by_the_weighted_metric(search):
    rng = np.random.default_rng(0)
    x, heavy = rng.normal(size=200), np.arange(200) % 4 == 0
    y = np.where(heavy, x, -x)
    model = {"kind": "sklearn.dummy.DummyRegressor", "params": {"strategy": "constant"}}
    model |= {"tune": {"constant": [0, 10]}, "search": search}
    result = evaluate(model, x[:, None], y + 10 * heavy, weights=1 + 99 * heavy, method=FOUR)
    assert set(result.splits["params"]) == {'{"constant": 10}'}


def test_a_model_that_takes_no_weights_is_named_and_still_scored_with_them():
    X, y = mixed_table(0, 120)
    w = 1 + np.arange(120) % 7
    result = evaluate(["knn", "logistic", "baseline"], X, y, weights=w, method="holdout")
    (message,) = messages(result, "weights_ignored")
    own = result.predictions.query("model == 'knn'")
    expected = roc_auc_score(own["actual"], own["proba_1"], sample_weight=w[own["row"]])
    assert message.startswith("knn takes no weights")
    assert estimate(result, "roc_auc", model="knn")["value"] == pytest.approx(expected)


@pytest.mark.parametrize("method", [FOUR, "holdout", "loo", {"kind": "bootstrap", "repeats": 20}])
def test_equal_weights_change_no_figure_interval_or_test(method):
    X, y = mixed_table(0, 100)
    plain, weighted = (
        evaluate(
            ["baseline", "naive_bayes"],
            X,
            y,
            weights=w,
            method=method,
            metrics=["brier", "auc", "f1"],
        )
        for w in (None, np.full(100, 7.0))
    )
    pd.testing.assert_frame_equal(plain.estimates, weighted.estimates, atol=1e-6)
    pd.testing.assert_frame_equal(plain.comparisons, weighted.comparisons, atol=1e-6)


def test_intervals_with_very_unequal_weights_cover():
    rng, covered = np.random.default_rng(0), []
    for _ in range(150):
        w, y = rng.lognormal(0, 1, 200), rng.integers(2, size=200)
        called = pd.DataFrame({"x": 0 * y, "called": np.where(rng.random(200) < 0.8, y, 1 - y)})
        method = {"kind": "kfold", "folds": 2, "repeats": 1}
        result = evaluate(
            {"column": "called"}, called, y, weights=w, method=method, metrics="accuracy"
        )
        row = estimate(result, "accuracy")
        covered.append(row["low"] <= 0.8 <= row["high"])
    assert 0.9 <= np.mean(covered) < 1


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (-1, "is -1 in row 3"),
        (np.nan, "missing.* row 3"),
        (np.inf, "is inf in row 3"),
        ("x", "row 3"),
    ],
)
def test_a_bad_weight_names_its_row(bad, message):
    X, y = mixed_table(0, 20)
    with pytest.raises(InputError, match=message):
        evaluate("baseline", X, y, weights=[1, 1, 1, bad, *[1] * 16])
