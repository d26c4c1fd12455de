"""Searches along a path, against GridSearchCV on the same inner folds."""

import json

import numpy as np
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import ensemble
from sklearn.linear_model import ElasticNet, Lasso
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier, XGBRegressor

from outsample import evaluate
from outsample.models import building
from outsample.models.training import Training
from outsample.splits.derived import inner_folds
from outsample.splits.layout import Layout
from tests.evaluations import fit_all, mixed_table, per_split, plan_of

pytestmark = pytest.mark.filterwarnings("ignore")

SCORERS = {"mae": "neg_mean_absolute_error", "log_loss": "neg_log_loss", "accuracy": "accuracy"}
MEDIAN = {"median": get_scorer("neg_median_absolute_error")}
ROUNDS = {"n_estimators": [6, 2, 4]}
PENALTIES = {"alpha": [0.03, 1e-3, 0.3, 0.1]}
NEIGHBOURS = {"n_neighbors": [9, 1, 4]}
RANDOM = {"subsample": 0.7, "colsample_bytree": 0.6, "random_state": 0, "n_jobs": 1}
LIGHT = RANDOM | {"subsample_freq": 1, "min_child_samples": 5, "verbose": -1}


@pytest.fixture
def real_fits(monkeypatch):
    """The candidates that were really fitted, the outer fit included."""
    made, fit = [], Training.fit

    def counted(self, model, X):
        made.append(model.chosen)
        return fit(self, model, X)

    monkeypatch.setattr(Training, "fit", counted)
    return made


def table(classes, columns=5, noise=1):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100, columns))
    signal = X[:, 0] - X[:, 1] + noise * rng.normal(size=100)
    if not classes:
        return X, signal
    return X, np.searchsorted(np.quantile(signal, np.arange(1, classes) / classes), signal)


def assert_as_grid_search(estimator, tune, X, y, metric):
    train, test = np.arange(80), np.arange(80, 100)
    model = {"kind": estimator, "tune": tune, "preprocess": False}
    (split,) = evaluate(model, X, y, method=[(train, test)], metrics=[metric]).splits.itertuples()
    folds = inner_folds(Layout(y[train], y.dtype.kind == "i"), 0)
    cv = [(folds.train(k), folds.test(k)) for k in range(5)]
    scoring = metric["median"] if metric is MEDIAN else SCORERS[metric]
    search = GridSearchCV(estimator, tune, cv=cv, scoring=scoring)
    search.fit(X[train], y[train])
    assert json.loads(split.params) == search.best_params_
    assert abs(split.inner_value) == pytest.approx(abs(search.best_score_), rel=1e-6)
    assert abs(split.value) == pytest.approx(abs(search.score(X[test], y[test])), rel=1e-6)


def scaled(estimator):
    return Pipeline([("scale", StandardScaler()), ("m", estimator)])


@pytest.mark.parametrize(
    ("estimator", "tune", "classes", "inner_fits"),
    [
        (ensemble.RandomForestClassifier(random_state=0), ROUNDS, 3, 5),
        (ensemble.ExtraTreesRegressor(random_state=0), ROUNDS | {"max_features": [1, 1.0]}, 0, 10),
        (ensemble.GradientBoostingClassifier(subsample=0.5, random_state=0), ROUNDS, 3, 5),
        (ensemble.HistGradientBoostingClassifier(random_state=0), {"max_iter": [8, 3]}, 2, 5),
        (
            ensemble.HistGradientBoostingRegressor(
                learning_rate=0.9, early_stopping=True, n_iter_no_change=2, random_state=0
            ),
            {"max_iter": [40, 1, 3, 30]},
            0,
            5,
        ),
        (LGBMClassifier(**LIGHT), ROUNDS, 3, 5),
        (LGBMRegressor(**LIGHT, learning_rate=1.5), ROUNDS, 0, 5),
        (LGBMRegressor(**LIGHT, boosting_type="dart"), ROUNDS, 0, 15),
        (LGBMRegressor(**LIGHT, num_trees=3), ROUNDS, 0, 15),
        (XGBClassifier(**RANDOM), ROUNDS, 3, 5),
        (XGBRegressor(**RANDOM, learning_rate=1.5), ROUNDS, 0, 5),
        (XGBRegressor(**RANDOM, booster="dart", rate_drop=0.5), ROUNDS, 0, 15),
        (KNeighborsClassifier(), NEIGHBOURS | {"weights": ["uniform", "distance"]}, 3, 10),
        (scaled(KNeighborsRegressor()), {"m__n_neighbors": [9, 1, 4, 60, 500]}, 0, 15),
        (scaled(ensemble.RandomForestRegressor(random_state=0)), {"m__n_estimators": [4, 2]}, 0, 5),
        (Lasso(), PENALTIES, 0, 0),
        (Lasso(positive=True, fit_intercept=False, max_iter=2), PENALTIES, 0, 0),
        (Lasso(selection="random", random_state=0), PENALTIES, 0, 20),
        (ElasticNet(), PENALTIES | {"l1_ratio": [0, 0.6]}, 0, 0),
        (scaled(Lasso()), {"m__alpha": [0.3, 0.01]}, 0, 0),
    ],
    ids=lambda each: type(each).__name__,
)
def test_a_path_chooses_as_separate_fits_do(estimator, tune, classes, inner_fits, real_fits):
    assert_as_grid_search(estimator, tune, *table(classes), "log_loss" if classes else "mae")
    assert len(real_fits) == inner_fits + 1


def test_a_penalty_path_holds_with_more_columns_than_rows(real_fits):
    assert_as_grid_search(Lasso(), PENALTIES, *table(0, columns=120), "mae")
    assert len(real_fits) == 1


def test_on_noise_penalties_that_leave_no_feature_tie_and_the_first_is_chosen(real_fits):
    assert_as_grid_search(Lasso(), {"alpha": [1, 900, 5000, 700]}, *table(0, noise=100), "mae")
    assert real_fits == [{"alpha": 900}]


def test_penalties_that_nearly_tie_are_fitted_separately(real_fits):
    assert_as_grid_search(Lasso(), {"alpha": [0.05, 0.05 + 1e-11, 2]}, *table(0), "mae")
    assert len(real_fits) == 2 * 5 + 1


def test_rounds_that_tie_go_to_the_first_listed(real_fits):
    X, _ = table(0)
    X[:, 0] = np.sign(X[:, 0])
    estimator = ensemble.GradientBoostingClassifier(learning_rate=1, random_state=0)
    assert_as_grid_search(estimator, {"n_estimators": [4, 2, 6]}, X, (X[:, 0] > 0) * 1, "accuracy")
    assert real_fits[5:] == [{"n_estimators": 4}]


def test_neighbours_at_equal_distances_are_searched_separately(real_fits):
    X, y = table(2, columns=2)
    assert_as_grid_search(KNeighborsClassifier(), NEIGHBOURS, X.round(), y, "log_loss")
    assert len(real_fits) == 15 + 1


@pytest.mark.parametrize(
    ("estimator", "tune", "inner_fits"),
    [(ensemble.RandomForestRegressor(random_state=0), ROUNDS, 5), (Lasso(), PENALTIES, 20)],
)
def test_a_scorer_tunes_in_each_split_and_in_the_final_model(
    estimator, tune, inner_fits, real_fits
):
    X, y = table(0)
    assert_as_grid_search(estimator, tune, X, y, MEDIAN)
    assert len(real_fits) == inner_fits + 1
    model = {"m": {"kind": estimator, "tune": tune}}
    final = fit_all(plan_of(X, y, models=model, metrics=[MEDIAN]), "m")
    assert final.score(X, y) > 0.4


@pytest.mark.parametrize(
    ("method", "roles"),
    [
        ({"kind": "bootstrap", "repeats": 2}, {}),
        ("holdout", {"groups": np.arange(120) // 4}),
        ({"kind": "rolling", "folds": 2, "gap": 3}, {"time": np.arange(120)}),
    ],
    ids=["copies", "groups", "time"],
)
@pytest.mark.parametrize(
    ("model", "classes", "metric"),
    [
        ({"kind": "lasso", "tune": PENALTIES}, 0, "skill"),
        ({"kind": "boosting", "tune": {"max_iter": [5, 2]}, "threshold": 0.45}, 2, "f1"),
    ],
    ids=["lasso", "boosting"],
)
def test_paths_of_the_kinds_change_no_figure(
    model, classes, metric, method, roles, real_fits, monkeypatch
):
    X, y = mixed_table(4, 120, classes)
    shared = evaluate(model, X, y, method=method, metrics=metric, n_jobs=1, **roles)
    made = len(real_fits)
    monkeypatch.setattr(building, "places", lambda tried, _: [None] * len(tried))
    separate = evaluate(model, X, y, method=method, metrics=metric, n_jobs=1, **roles)
    assert made < 0.6 * (len(real_fits) - made)
    assert shared.splits[["params", "value"]].equals(separate.splits[["params", "value"]])
    expected = per_split(separate, metric, "inner_value")
    assert per_split(shared, metric, "inner_value") == pytest.approx(expected, rel=1e-12)
