import json
from typing import ClassVar

import numpy as np
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeRegressor

from outsample import evaluate
from outsample.splits.derived import inner_folds
from outsample.splits.layout import Layout
from tests.evaluations import messages, mixed_table, pairs_of, per_split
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
