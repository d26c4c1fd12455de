"""Splitting that an estimator does by itself."""

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingRegressor, VotingRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LassoCV, LogisticRegression, Ridge
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    TimeSeriesSplit,
    TunedThresholdClassifierCV,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import TargetEncoder
from sklearn.svm import SVC

from outsample import evaluate
from outsample.core.errors import InputError
from outsample.models.inner import own_splitting
from outsample.models.training import Training
from outsample.splits.derived import inner_folds
from outsample.splits.layout import Layout
from tests.evaluations import mixed_table, plan_of

DAYS = np.random.default_rng(0).permutation(60)
Y = DAYS + np.random.default_rng(1).normal(size=60)
X, LABELS = mixed_table(0, 60)


@pytest.mark.parametrize(
    ("estimator", "names"),
    [
        (GridSearchCV(LassoCV(), {}, cv=KFold(shuffle=True)), ["cv"]),
        (VotingRegressor([("a", LassoCV()), ("b", Ridge())]), ["a__cv"]),
        (GradientBoostingRegressor(n_iter_no_change=5), ["n_iter_no_change"]),
        (
            make_pipeline(make_column_transformer((TargetEncoder(), ["size"])), Ridge()),
            ["columntransformer__targetencoder__cv"],
        ),
    ],
    ids=["splitter", "ensemble", "boosting", "encoder"],
)
def test_an_estimators_own_splitting_is_found_at_any_depth(estimator, names):
    assert own_splitting(estimator, 60, ordered=False) == names
    if not isinstance(estimator, GridSearchCV):
        assert not evaluate(estimator, X, Y, groups=DAYS // 3, method="holdout").failed


def test_searches_by_group_and_calibration_in_time_run():
    search = GridSearchCV(Ridge(), {"alpha": [1, 2]}, cv=GroupKFold(3))
    assert not evaluate(search, X, Y, groups=DAYS // 3, method="holdout").failed
    calibrated = CalibratedClassifierCV(SVC(), cv=2, ensemble=False)
    assert not evaluate(
        calibrated, X, LABELS, time=DAYS, method={"kind": "rolling", "folds": 1}
    ).failed


def folds_used(estimator, gap):
    plan = plan_of(X, Y, time=np.arange(60), models={"m": estimator})
    model, rows = plan.models["m"], np.arange(60)
    training = Training(plan.dataset, plan.table, rows, rows[:1], 0, gap)
    cv = training.fit(model, training.features(model)[0]).estimator.cv
    return [(list(train), list(test)) for train, test in (cv if gap else cv.split(rows))]


@pytest.mark.parametrize(
    ("cv", "gap", "expected"),
    [
        (3, 4, TimeSeriesSplit(5, gap=4)),
        (TimeSeriesSplit(3), 0, TimeSeriesSplit(3)),
        (TimeSeriesSplit(3), 4, TimeSeriesSplit(3, gap=4)),
        (TimeSeriesSplit(3, gap=7), 4, TimeSeriesSplit(3, gap=7)),
    ],
)
def test_an_estimators_own_cv_keeps_the_rolling_gap(cv, gap, expected):
    pairs = [(list(train), list(test)) for train, test in expected.split(X)]
    assert folds_used(GridSearchCV(Ridge(), {"alpha": [1]}, cv=cv), gap) == pairs


def test_a_share_held_out_for_a_threshold_is_own_splitting():
    tuner = TunedThresholdClassifierCV(LogisticRegression(), cv=0.3)
    assert own_splitting(tuner, 60, ordered=True) == ["cv"]


def test_a_frozen_model_is_calibrated_in_time():
    numbers = X[["tiny"]]
    model = CalibratedClassifierCV(FrozenEstimator(SVC().fit(numbers, LABELS)))
    method = {"kind": "rolling", "folds": 1}
    assert not evaluate(model, numbers, LABELS, time=DAYS, method=method).failed


def test_inner_folds_that_a_long_gap_leaves_untrained_are_dropped():
    days = np.arange(180)
    folds = inner_folds(Layout(days * 1.0, False, time=days), 0, gap=40)
    found = [(folds.train(i).max(), folds.test(i).min()) for i in range(len(folds))]
    assert found == [(19, 60), (49, 90), (79, 120), (109, 150)]
    with pytest.raises(InputError, match="no rows to tune or stop early on"):
        inner_folds(Layout(days * 1.0, False, time=days), 0, gap=150)


def test_tuning_in_time_waits_for_a_second_class():
    days = np.arange(140)
    late, model = (days > 45) & (days % 3 == 0), {"kind": "logistic", "tune": {"C": [0.1, 1]}}
    method = {"kind": "rolling", "folds": 1, "test_size": 20}
    result = evaluate(model, days[:, None] % 3, late, time=days, method=method, metrics="roc_auc")
    assert result.splits["value"].tolist() == [1]
