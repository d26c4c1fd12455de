import json
from typing import ClassVar

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeRegressor

from outsample import evaluate
from outsample.splits.derived import inner_folds
from outsample.splits.layout import Layout
from tests.evaluations import fit_all, messages, mixed_table, pairs_of, per_split, plan_of
from tests.peers import behind_preprocessing


@pytest.mark.parametrize(
    ("kind", "estimator", "name", "values"),
    [
        ("ridge", Ridge(), "alpha", [0.1, 5, 15, 300]),
        ("tree", DecisionTreeRegressor(random_state=0), "max_depth", [1, 3, None]),
    ],
)
def test_tuning_equals_a_grid_search_inside_each_split(kind, estimator, name, values):
    X, y = mixed_table(0, 60, 0)
    method = {"kind": "kfold", "folds": 3, "repeats": 1}
    result = evaluate({"kind": kind, "tune": {name: values}}, X, y, method=method, metrics="mae")
    key = f"{type(estimator).__name__.lower()}__{name}"
    for i, (train, test) in enumerate(pairs_of(X, y, method)):
        folds = inner_folds(Layout(y[train], False), 0)
        search = GridSearchCV(
            behind_preprocessing(estimator, X),
            {key: values},
            cv=[(folds.train(k), folds.test(k)) for k in range(5)],
            scoring="neg_mean_absolute_error",
        ).fit(X.iloc[train], y[train])
        split = result.splits.iloc[i]
        assert json.loads(split["params"]) == {name: search.best_params_[key]}
        assert split["inner_value"] == pytest.approx(-search.best_score_)
        assert split["value"] == pytest.approx(-search.score(X.iloc[test], y[test]))


class Spy(RegressorMixin, BaseEstimator):
    """Its one column is the row's number. It notes which rows it was fitted on and asked about."""

    seen: ClassVar = []

    def __init__(self, knob=0, early_stopping=False):
        self.knob = knob
        self.early_stopping = early_stopping

    def fit(self, X, y):
        assert not self.early_stopping
        self.rows_ = X[:, 0].astype(int)
        return self

    def predict(self, X):
        self.seen.append((self.rows_, X[:, 0].astype(int)))
        return np.zeros(len(X))


N = 90
ROWS, Y = np.arange(N, dtype=float)[:, None], np.random.default_rng(0).normal(size=N)
KEY = np.random.default_rng(1).integers(30, size=N)
SEARCHES = {
    "tune": {"kind": Spy(), "tune": {"knob": [1, 2]}, "preprocess": False},
    "the estimator's own": {"kind": GridSearchCV(Spy(), {"knob": [1, 2]}), "preprocess": False},
}


def spied(search, method, **roles):
    Spy.seen.clear()
    result = evaluate(SEARCHES[search], ROWS, Y, method=method, n_jobs=1, **roles)
    assert not result.splits["error"].any()
    splits = result.splits["split"].nunique()
    assert len(Spy.seen) >= 11 * splits  # 2 candidates x 5 inner folds, and the outer fit
    return [(train, asked) for train, asked in Spy.seen if len(asked) < N]


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize(
    "method",
    [
        "holdout",
        "loo",
        {"kind": "subsample", "repeats": 3},
        {"kind": "kfold", "folds": 3, "repeats": 2, "stratify": True},
        {"kind": "bootstrap", "repeats": 3},
    ],
    ids=str,
)
def test_no_group_straddles_any_split_inner_ones_included(search, method):
    for train, asked in spied(search, method, groups=KEY):
        assert not set(KEY[train]) & set(KEY[asked])


@pytest.mark.parametrize("search", SEARCHES)
def test_no_training_row_is_later_than_a_test_row_inner_splits_included(search):
    for train, asked in spied(search, {"kind": "rolling", "folds": 3}, time=KEY):
        assert KEY[train].max() < KEY[asked].min()


@pytest.mark.parametrize("search", SEARCHES)
def test_copies_of_a_bootstrap_row_share_an_inner_fold(search):
    for train, asked in spied(search, {"kind": "bootstrap", "repeats": 3}):
        assert not set(train) & set(asked)


def test_early_stopping_is_off_where_it_would_split_a_group():
    model = {"kind": Spy(early_stopping=True), "preprocess": False}
    assert evaluate(model, ROWS, Y, method="holdout").failed
    result = evaluate(model, ROWS, Y, method="holdout", groups=KEY)
    assert not result.failed
    assert "early_stopping is off" in messages(result, "inner_splitting")[0]


def test_a_candidate_that_fails_is_passed_over():
    model = {"kind": "knn", "tune": {"n_neighbors": [500, 3]}}
    result = evaluate(model, ROWS, Y, method="holdout")
    assert set(per_split(result, "rmse", "params")) == {'{"n_neighbors": 3}'}


@pytest.mark.parametrize("search", SEARCHES)
def test_inner_folds_keep_the_gap_in_every_split_and_in_the_final_model(search):
    method, days = {"kind": "rolling", "folds": 2, "gap": 4}, np.arange(N)
    seen = spied(search, method, time=days)
    Spy.seen.clear()
    fit_all(plan_of(ROWS, Y, time=days, models={"m": SEARCHES[search]}, methods=method), "m")
    inner = [(train, asked) for train, asked in Spy.seen if len(train) < N]
    assert len(inner) == 10
    assert {asked.min() - train.max() - 1 for train, asked in seen + inner} == {4}


class Caller(ClassifierMixin, BaseEstimator):
    """Calls positive the rows whose one column is at least `above`."""

    def __init__(self, above=0):
        self.above = above

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return (X[:, 0] >= self.above).astype(int)


@pytest.mark.parametrize("metric", ["precision", "mcc"])
def test_a_candidate_gains_nothing_from_folds_where_it_is_undefined(metric):
    """The timid one is right in the fold that has the last two rows, and silent in the others."""
    y = (ROWS[:, 0] >= 60) & (np.arange(N) % 4 != 2) | (np.arange(N) % 3 == 0)
    model = {"kind": Caller(), "tune": {"above": [N - 2, 40]}, "preprocess": False}
    result = evaluate(model, ROWS, y * 1, method="apparent", metrics=metric)
    assert y[-2:].all()
    assert per_split(result, metric, "params")[0] == '{"above": 40}'
