"""Importance, coefficients, the learning curve and chance, against scikit-learn and R."""

import numpy as np
import pandas as pd
import pytest
from sklearn.inspection import permutation_importance
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.model_selection import KFold, learning_curve, permutation_test_score
from sklearn.tree import DecisionTreeRegressor

from outsample import InputError, evaluate
from outsample.splits.derived import permuted_rows
from outsample.splits.layout import Layout
from tests.evaluations import estimate, mixed_table, pairs_of
from tests.mtcars import CARS
from tests.peers import behind_preprocessing

FOUR = {"kind": "kfold", "folds": 4, "repeats": 1}
PLAIN = {"kind": "logistic", "params": {"C": np.inf}}
GLM = [
    [22.1431894, 4.24001031, 40.0463685],
    [-6.6635101, -11.8385399, -1.48848028],
    [-4.49641083, -9.67295709, 0.680135427],
]
LM = [
    [28.6501182, 25.397684, 31.9025524],
    [-0.0240388337, -0.0556004817, 0.0075228144],
    [-5.96765508, -9.32556307, -2.60974708],
    [-8.52085075, -13.2855993, -3.75610222],
]


@pytest.mark.parametrize(
    ("model", "peer", "classes", "metric", "scoring"),
    [
        ("ridge", Ridge(), 0, "rmse", "neg_root_mean_squared_error"),
        ("logistic", LogisticRegression(), 2, "roc_auc", "roc_auc"),
        ("logistic", LogisticRegression(), 3, "log_loss", "neg_log_loss"),
        ("tree", DecisionTreeRegressor(random_state=0), 0, "mae", "neg_mean_absolute_error"),
    ],
)
def test_importance_is_scikit_learns_on_held_out_rows(model, peer, classes, metric, scoring):
    X, y = mixed_table(0, 800, classes)
    result = evaluate(model, X, y, method=FOUR, metrics=metric, inspect="importance", n_jobs=1)
    expected = np.mean(
        [
            permutation_importance(
                behind_preprocessing(peer, X).fit(X.iloc[train], y[train]),
                X.iloc[test],
                y[test],
                scoring=scoring,
                random_state=0,
            ).importances_mean
            for train, test in pairs_of(X, y, FOUR)
        ],
        axis=0,
    )
    table = result.importance.set_index("feature").loc[list(X)]
    # The two shuffle differently.
    assert list(table["value"]) == pytest.approx(expected, abs=0.1 * expected.max())
    assert table.loc["a", "low"] > 0 > table.loc["size", "low"]
    assert result.importance["value"].is_monotonic_decreasing


@pytest.mark.parametrize(
    "model", ["boosting", "lightgbm", {"kind": "catboost", "params": {"iterations": 30}}]
)
def test_importance_finds_the_tables_own_columns_under_any_encoding(model):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"shop": rng.choice(list("abc"), 240), "noise": rng.normal(size=240)})
    y = (X["shop"] == "b") + 0.1 * rng.normal(size=240)
    table = evaluate(model, X, y, method=FOUR, inspect="importance", n_jobs=1).importance
    assert list(table["feature"]) == ["shop", "noise"]
    assert table["low"][0] > 0.3 and abs(table["value"][1]) < 0.05


def test_a_column_that_is_constant_within_groups_has_its_importance_under_loo():
    rng, group = np.random.default_rng(0), np.arange(20).repeat(5)
    X = pd.DataFrame({"of_group": rng.normal(size=20)[group], "noise": rng.normal(size=100)})
    y = X["of_group"] + 0.1 * rng.normal(size=100)
    table = evaluate("ridge", X, y, groups=group, method="loo", inspect="importance").importance
    assert table["feature"][0] == "of_group" and table["low"][0] > 0


def test_in_time_a_column_has_its_importance_even_if_a_period_is_one_row():
    X = np.random.default_rng(0).normal(size=(100, 2))
    method = {"kind": "rolling", "folds": 30, "test_size": 1}
    result = evaluate(
        "linear", X, X[:, 0], time=np.arange(100), method=method, inspect="importance"
    )
    # The mean distance between two standard normal values.
    assert list(result.importance["value"]) == pytest.approx([2 / np.sqrt(np.pi), 0], abs=0.2)


def test_coefficients_are_those_of_r():
    """From R 4.2: glm(am ~ wt + factor(vs), binomial) with confint.default; lm with confint."""
    X = CARS[["wt"]].assign(vs=CARS["vs"].astype(str))
    table = evaluate(PLAIN, X, CARS["am"], method=FOUR, inspect="coefficients").coefficients
    assert list(table["term"]) == ["(intercept)", "wt", "vs = 1"]
    assert table[["value", "low", "high"]].to_numpy() == pytest.approx(np.array(GLM), rel=1e-4)
    assert table["odds_ratio"][1] == pytest.approx(np.exp(GLM[1][0]), rel=1e-4)
    X = CARS[["hp"]].assign(cyl=CARS["cyl"].astype(str))
    table = evaluate("linear", X, CARS["mpg"], method=FOUR, inspect="coefficients").coefficients
    assert table[["value", "low", "high"]].to_numpy() == pytest.approx(np.array(LM), rel=1e-6)
    assert list(table["reference"].fillna("")) == ["", "", "4", "4"]
    design = pd.get_dummies(X, drop_first=True).astype(float)
    assert list(table["sd"][1:]) == pytest.approx(list(design.std(ddof=0)))


def test_coefficients_are_for_the_positive_class():
    X, y = CARS[["wt"]], np.where(CARS["am"], "manual", "other")
    table = evaluate(
        PLAIN, X, y, positive="manual", method=FOUR, inspect="coefficients"
    ).coefficients
    assert table["value"][1] == pytest.approx(-4.02397, rel=1e-5)  # R: glm(am ~ wt, binomial)


@pytest.mark.parametrize(
    ("model", "roles", "note"),
    [
        ("ridge", {}, "a penalty"),
        ("lasso", {}, "a penalty"),
        ({"kind": Lasso(0.01)}, {}, "a penalty"),
        ("ridge", {"groups": np.arange(200) // 2}, "not independent"),
        ("linear", {"weights": 1 + np.arange(200) % 2}, "no weights"),
    ],
)
def test_coefficients_give_the_models_predictions_but_no_invalid_interval(model, roles, note):
    X, y = mixed_table(0, 200, 0, missing=False)
    result = evaluate(model, X, y, method=FOUR, inspect="coefficients", refit=True, **roles)
    table = result.coefficients.set_index("term")
    design = pd.get_dummies(X, prefix_sep=" = ").assign(**{"(intercept)": 1})[table.index]
    assert design.to_numpy(float) @ table["value"] == pytest.approx(result.model.predict(X))
    assert table["low"].isna().all() and note in table["note"].iloc[0]


def test_separated_classes_and_filled_gaps_get_no_interval():
    x = np.arange(40.0)
    table = evaluate(PLAIN, x[:, None], x > 20, method=FOUR, inspect="coefficients").coefficients
    assert table["low"].isna().all() and "separate" in table["note"][0]
    table = evaluate(PLAIN, *mixed_table(0, 200), method=FOUR, inspect="coefficients").coefficients
    assert table["low"].isna().all() and "gaps" in table["note"][0]


def test_the_learning_curve_is_scikit_learns_and_says_what_more_rows_gained():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 100))
    y = X.sum(axis=1) / 5 + rng.normal(size=1000)
    result = evaluate("ridge", X, y, method=FOUR, metrics="mae", inspect="learning_curve")
    # scikit-learn takes the first rows of each training set, so they are put in our order.
    cv = [
        (train[np.argsort(Layout(y[train], False).spread_order(shuffler))], test)
        for shuffler in [np.random.default_rng(0)]
        for train, test in pairs_of(X, y, FOUR)
    ]
    peer, sizes = behind_preprocessing(Ridge(), pd.DataFrame(X)), [75, 244, 413, 582, 750]
    scoring = "neg_mean_absolute_error"
    scores = learning_curve(peer, X, y, train_sizes=sizes, cv=cv, scoring=scoring)[2]
    curve = result.learning_curve
    assert list(curve["train_rows"]) == sizes
    assert list(curve["value"]) == pytest.approx(-scores.mean(axis=1))
    assert curve["value"].iloc[-1] == pytest.approx(estimate(result, "mae")["value"])
    assert curve["gain_low"][2] > 0 and (curve["low"] < curve["value"]).all()


def test_in_time_the_curve_trains_on_the_latest_rows():
    days = np.arange(600)
    y = np.where(days < 400, 0, 5) + np.random.default_rng(0).normal(size=600)
    method = {"kind": "rolling", "folds": 4, "test_size": 25}
    result = evaluate(
        "ridge", days[:, None] % 2, y, time=days, method=method, inspect="learning_curve"
    )
    assert result.learning_curve["value"].iloc[0] < 1 < 3 < result.learning_curve["value"].iloc[-1]


def test_chance_is_scikit_learns_permutation_test():
    rng = np.random.default_rng(3)
    X = rng.normal(size=(80, 2))
    y = 0.22 * X[:, 0] + rng.normal(size=80)
    (row,) = evaluate(
        "ridge", X, y, method=FOUR, metrics="mae", inspect="chance"
    ).chance.itertuples()
    score, shuffled, p = permutation_test_score(
        behind_preprocessing(Ridge(), pd.DataFrame(X)),
        X,
        y,
        cv=pairs_of(X, y, FOUR),
        scoring="neg_mean_absolute_error",
    )
    assert row.value == pytest.approx(-score) and row.permutations == 99
    assert row.chance == pytest.approx(-shuffled.mean(), abs=shuffled.std() / 2)
    assert row.p_value == pytest.approx(p, abs=0.15)
    strong = evaluate("logistic", *mixed_table(0, 100), method=KFold(4), inspect="chance").chance
    assert strong["p_value"][0] == 0.01 and strong["chance"][0] == pytest.approx(0.5, abs=0.03)


def test_weights_that_follow_the_class_are_no_skill():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(100, 2)), rng.random(100) < 0.5
    options = {"method": FOUR, "metrics": "accuracy", "inspect": "chance", "n_jobs": 1}
    (row,) = evaluate("logistic", X, y, weights=np.where(y, 1, 9), **options).chance.itertuples()
    assert row.p_value > 0.05 and row.chance == pytest.approx(0.9, abs=0.03)


def test_permutations_keep_what_a_group_has_in_common():
    rng, group = np.random.default_rng(0), np.arange(12).repeat([2, 3, 3, 5] * 3)
    for y in (group % 2, group + rng.random(len(group))):
        shuffled = y[permuted_rows(Layout(y, False, group), rng)]
        assert (pd.Series(shuffled // 1).groupby(group).nunique() == 1).all()
        assert (shuffled // 1 != y // 1).any()


def test_a_run_that_asks_for_none_has_none():
    result = evaluate("ridge", CARS[["wt"]], CARS["mpg"])
    names = ("subgroups", "importance", "coefficients", "learning_curve", "chance")
    assert all(getattr(result, name).empty for name in names) and result.model is None
    assert not set(names) & set(result.to_dict())


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("tree", {"inspect": "coefficients"}, "a linear model"),
        ("baseline", {"inspect": "importance"}, "is no baseline"),
        ("ridge", {"inspect": "chance", "time": np.arange(32)}, "rows in time"),
        ("ridge", {"inspect": "importance", "method": "apparent"}, "held-out rows"),
        ("ridge", {"inspect": "shap"}, "importance"),
    ],
)
def test_what_cannot_be_inspected_is_refused(model, options, message):
    with pytest.raises(InputError, match=message):
        evaluate(model, CARS[["wt"]], CARS["mpg"], **options)


def test_a_fit_that_fails_only_on_a_curves_smallest_sets_is_named():
    model = {"kind": "knn", "params": {"n_neighbors": 15}}
    result = evaluate(model, *mixed_table(0, 100), inspect="learning_curve")
    (message,) = result.findings.query("code == 'inspect_failed'")["message"]
    assert "knn for learning_curve" in message
    assert "n_neighbors" in message
    assert len(result.learning_curve) == 4
