import json
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeRegressor

from outsample import InputError, evaluate
from tests.evaluations import estimate, fit_all, mixed_table, pairs_of, per_split, plan_of

ONCE = {"kind": "kfold", "repeats": 1}
DEPTHS = {"max_depth": [1, 2, 3, 4, 6, 12], "min_samples_leaf": [1, 10, 200]}


def race(kind, **tune):
    return {"kind": kind, "tune": tune, "search": "race"}


def chosen(result):
    return [json.loads(each) for each in result.splits["params"]]


def test_each_split_scores_as_its_chosen_candidate_does_in_scikit_learn():
    X, y = mixed_table(0, 600, 0, missing=False)
    X, tree = X[["a", "big", "tiny"]], DecisionTreeRegressor(random_state=0)
    result = evaluate(race(tree, **DEPTHS), X, y, method=ONCE, metrics="r2", n_jobs=1)
    expected = [
        cross_val_score(tree.set_params(**params), X, y, cv=[pair]).item()
        for params, pair in zip(chosen(result), pairs_of(X, y, ONCE), strict=True)
    ]
    assert per_split(result, "r2") == pytest.approx(expected)


def test_it_chooses_about_as_well_as_a_nested_search_with_a_tenth_of_the_fits():
    X, y = mixed_table(1, 1000, 0)
    raced, nested = (
        evaluate(race("tree", **DEPTHS) | {"search": how}, X, y, method=ONCE, metrics="mse")
        for how in ("race", "nested")
    )
    assert nested.fits.made == 910 and raced.fits.made < 91
    losses = per_split(nested, "mse")
    assert per_split(raced, "mse").mean() < losses.mean() + losses.std(ddof=1) / np.sqrt(10)


@pytest.mark.parametrize("method", [ONCE, "loo", "holdout", {"kind": "bootstrap", "repeats": 2}])
def test_no_choice_depends_on_the_targets_of_its_own_test_rows(method):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(120, 3)), rng.normal(size=120)
    _, test = pairs_of(X, y, method)[0]
    spoiled = y.copy()
    spoiled[test] = 50 * X[test, 0]
    first, second = (
        evaluate(race("tree", **DEPTHS), X, each, method=method, metrics="mse", n_jobs=1)
        for each in (y, spoiled)
    )
    for column in ("params", "inner_value"):
        assert first.splits[column][0] == second.splits[column][0]
    own = [each.predictions.query("split == 0")["predicted"] for each in (first, second)]
    assert own[0].equals(own[1])


def test_on_noise_the_figure_is_at_chance():
    rng, areas = np.random.default_rng(0), []
    model = make_pipeline(SelectKBest(k=1), LogisticRegression())
    picks = [SelectKBest(lambda X, y, j=j: np.arange(12) == j, k=1) for j in range(12)]
    method = {"kind": "kfold", "folds": 4, "repeats": 1}
    for X, y in zip(rng.normal(size=(12, 200, 12)), rng.integers(2, size=(12, 200)), strict=True):
        result = evaluate(race(model, selectkbest=picks), X, y, method=method, n_jobs=1)
        areas.append(estimate(result, "roc_auc")["value"])
    assert np.mean(areas) == pytest.approx(0.5, abs=0.03)  # the best column's own is about 0.57


class Watcher(RegressorMixin, BaseEstimator):
    seen: ClassVar = []

    def __init__(self, guess=0):
        self.guess = guess

    def fit(self, X, y):
        if self.guess < 0:
            raise ValueError("a guess below zero")
        self.rows_ = set(X[:, 0])
        return self

    def predict(self, X):
        self.seen.append((self.rows_, set(X[:, 0])))
        return np.full(len(X), self.guess)


def test_heats_keep_groups_and_time():
    key, y, model = np.arange(240) // 4, np.arange(240) % 7 / 3, race(Watcher, guess=[0, 1, 1.01])
    Watcher.seen.clear()
    evaluate(model, key[:, None], y, groups=key, method=ONCE, n_jobs=1)
    assert len(Watcher.seen) > 10 and not any(train & test for train, test in Watcher.seen)
    Watcher.seen.clear()
    evaluate(model, key[:, None], y, time=key, method={"kind": "rolling", "gap": 2}, n_jobs=1)
    assert len(Watcher.seen) > 10 and all(min(b) - max(a) == 2 for a, b in Watcher.seen)


def test_a_candidate_that_fails_is_out_and_if_all_do_the_splits_fail():
    X, y = np.arange(60.0)[:, None], np.arange(60) / 70
    result = evaluate(race(Watcher, guess=[-1, 9]), X, y, method=ONCE, metrics="mae", n_jobs=1)
    assert chosen(result) == [{"guess": 9}] * 10
    result = evaluate(race(Watcher, guess=[-1, -2]), X, y, method=ONCE, metrics="mae", n_jobs=1)
    assert set(result.splits["error"]) == {"cannot tune: ValueError: a guess below zero"}


def test_the_final_model_is_raced_too():
    X, y = mixed_table(0, 300, 0)
    plan = plan_of(X, y, models={"tree": race("tree", min_samples_leaf=[200, 10])})
    assert fit_all(plan, "tree").estimator.min_samples_leaf == 10


def test_workers_change_no_figure():
    X, y = mixed_table(0, 300)
    model = race("forest", n_estimators=[2, 6], min_samples_leaf=[1, 5, 40])
    one, two = (evaluate(model, X, y, method=ONCE, n_jobs=jobs).splits for jobs in (1, 2))
    pd.testing.assert_frame_equal(one, two, check_exact=True)


def test_a_race_needs_candidates_and_a_built_in_first_metric():
    X, y = mixed_table(0, 60)
    with pytest.raises(InputError, match="Add tune"):
        evaluate({"kind": "tree", "search": "race"}, X, y)
    with pytest.raises(InputError, match="Put a built-in metric first"):
        evaluate(race("tree", max_depth=[1, 2]), X, y, metrics={"own": get_scorer("f1")})
