"""The kind `boosting`: what it is fed, its sizes, and the rows that it stops early on."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.model_selection import cross_val_score

from outsample import evaluate
from outsample.splits.derived import validation_split
from outsample.splits.layout import Layout
from tests.evaluations import estimate, fit_all, mixed_table, pairs_of, per_split, plan_of

THREE = {"kind": "kfold", "folds": 3, "repeats": 1}


@pytest.fixture
def fits(monkeypatch):
    """Each regressor that is fitted, with the first column of its training and validation rows."""
    calls, fit = [], HistGradientBoostingRegressor.fit

    def recorded(self, X, y, X_val=None, **options):
        calls.append((self, X[:, 0], [] if X_val is None else X_val[:, 0]))
        return fit(self, X, y, X_val=X_val, **options)

    monkeypatch.setattr(HistGradientBoostingRegressor, "fit", recorded)
    return calls


def test_it_is_scikit_learns_model_on_native_categories_and_gaps():
    X, y = mixed_table(0, 500)
    train, test = np.arange(400), np.arange(400, 500)
    result = evaluate("boosting", X, y, method=[(train, test)])
    native = X[["a", "big", "tiny"]].assign(
        colour=X["colour"].fillna("unknown").astype("category"), size=X["size"] == "S"
    )
    fitted, valid = validation_split(Layout(y[train], True), 0.1, 0)
    peer = HistGradientBoostingClassifier(
        learning_rate=0.3,
        max_leaf_nodes=4,
        min_samples_leaf=10,
        l2_regularization=1,
        max_bins=63,
        early_stopping=True,
        n_iter_no_change=5,
        tol=1e-4,
    ).fit(native.iloc[fitted], y[fitted], X_val=native.iloc[valid], y_val=y[valid])
    assert len(valid) == 40 and peer.n_iter_ < 100
    expected = peer.predict_proba(native.iloc[test])[:, 1]
    assert result.predictions["proba_1"].to_numpy() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("load", "peer", "metric", "scoring"),
    [
        (load_breast_cancer, HistGradientBoostingClassifier, "log_loss", "neg_log_loss"),
        (load_diabetes, HistGradientBoostingRegressor, "mae", "neg_mean_absolute_error"),
    ],
)
def test_its_loss_is_within_a_twentieth_of_scikit_learns_default(load, peer, metric, scoring):
    X, y = load(return_X_y=True)
    method = {"kind": "kfold", "repeats": 1}
    theirs = -cross_val_score(peer(), X, y, cv=pairs_of(X, y, method), scoring=scoring).mean()
    ours = evaluate("boosting", X, y, method=method, metrics=metric, n_jobs=1)
    assert per_split(ours, metric).mean() < 1.05 * theirs


def test_the_validation_set_keeps_groups_and_copies(fits):
    rng = np.random.default_rng(0)
    key, y = rng.integers(80, size=300), rng.normal(size=300)
    evaluate("boosting", key[:, None] * 1.0, y, groups=key, method=THREE, n_jobs=1)
    rounds = {"kind": "bootstrap", "repeats": 2}
    evaluate("boosting", np.arange(300.0)[:, None], y, method=rounds, n_jobs=1)
    assert len(fits) == 6
    for _, train, valid in fits:
        assert len(valid) and not set(train) & set(valid)


def test_a_group_that_holds_most_rows_is_never_the_validation_set():
    groups = np.r_[np.zeros(400, int), np.arange(1, 6).repeat(20)]
    for seed in range(10):
        _, valid = validation_split(Layout(np.arange(500.0), False, groups), 0.1, seed)
        assert len(valid) == 20


def test_in_time_it_stops_on_the_latest_rows_and_then_trains_on_them(fits):
    days = np.arange(300)
    method = {"kind": "rolling", "folds": 1, "test_size": 30, "gap": 2}
    evaluate("boosting", days[:, None] * 1.0, np.sin(days / 9), time=days, method=method)
    (stopped, train, valid), (final, every, none) = fits
    assert valid.min() - train.max() == 3 and valid.max() == every.max() == 267
    assert len(every) == 268 and not len(none) and final.n_iter_ == stopped.n_iter_


def test_trees_suit_the_training_set_and_not_the_table(fits):
    days, window = np.arange(3000), {"kind": "rolling", "folds": 2, "test_size": 5, "window": 30}
    X = np.random.default_rng(0).normal(size=(3000, 1))
    result = evaluate("boosting", X, X[:, 0], time=days, method=window, metrics="r2", n_jobs=1)
    assert estimate(result, "r2")["value"] > 0.7
    evaluate("boosting", X, X[:, 0], method="holdout")
    assert [each.max_leaf_nodes for each, *_ in fits] == [4, 4, 15]


def test_the_users_parameters_stand(fits):
    X, y = mixed_table(0, 200, 0)
    for params in ({"max_leaf_nodes": 9, "early_stopping": False}, {"max_depth": 6}):
        evaluate({"kind": "boosting", "params": params}, X, y, method="holdout")
    (first, _, valid), (second, *_) = fits
    assert (first.max_leaf_nodes, first.n_iter_, len(valid)) == (9, 100, 0)
    assert (second.max_leaf_nodes, second.max_depth) == (31, 6)
    evaluate({"kind": "boosting", "params": {"categorical_features": None}}, X, y, method="holdout")
    assert second.is_categorical_.any() and fits[-1][0].is_categorical_ is None


def test_the_targets_unit_changes_nothing():
    X, y = mixed_table(0, 300, 0)
    small, large = (
        per_split(evaluate("boosting", X, y * unit, method=THREE, metrics="r2", n_jobs=1), "r2")
        for unit in (2.0**-20, 1)
    )
    assert small == pytest.approx(large) and (large > 0.3).all()


def test_many_levels_an_empty_column_and_a_class_of_one_row_fail_no_split():
    rng = np.random.default_rng(0)
    shop = rng.choice(400, 1200, p=np.r_[[0.1] * 5, [0.5 / 395] * 395])
    X = pd.DataFrame({"shop": shop.astype(str), "rare": np.r_[1.0, [np.nan] * 1199]})
    y = np.where(np.arange(1200) == 1, "lone", np.where(shop < 3, "yes", "no"))
    result = evaluate("boosting", X, y, method=THREE, metrics="accuracy", n_jobs=1)
    assert not result.splits["error"].any() and estimate(result, "accuracy")["value"] > 0.99
    new = pd.DataFrame({"shop": ["1", "unheard of"], "rare": [np.nan, 2]})
    assert list(fit_all(plan_of(X, y, models="boosting"), "boosting").predict(new)) == ["yes", "no"]


def test_a_sparse_matrix_is_made_dense():
    X = np.random.default_rng(0).integers(2, size=(150, 3)) * 1.0
    result = evaluate("boosting", sparse.csr_matrix(X), X[:, 0] > 0, method=THREE, n_jobs=1)
    assert estimate(result, "accuracy")["value"] == 1


def test_on_noise_it_is_at_chance():
    rng = np.random.default_rng(0)
    areas = [
        estimate(evaluate("boosting", X, y, method=THREE, n_jobs=1), "roc_auc")["value"]
        for X, y in zip(rng.normal(size=(12, 300, 4)), rng.integers(2, size=(12, 300)), strict=True)
    ]
    assert np.mean(areas) == pytest.approx(0.5, abs=0.03)
