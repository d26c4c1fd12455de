"""Failure never pays."""

import sys
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import Ridge
from sklearn.metrics import f1_score, get_scorer, r2_score, roc_auc_score
from sklearn.model_selection import KFold, LeaveOneOut, cross_val_score

from outsample import InputError, evaluate
from outsample.fitting import accumulator
from tests.evaluations import estimate, messages, mixed_table, per_split
from tests.tripwire import Quits


class Fussy(RegressorMixin, BaseEstimator):
    """Fails when one of the first `rows` rows is left out, and warns always."""

    def __init__(self, rows=0):
        self.rows = rows

    def fit(self, X, y):
        warnings.warn(f"the mean is {y.mean()}", stacklevel=1)
        if not set(range(self.rows)) <= set(X[:, 0]):
            raise ValueError("a row is missing")
        return self

    def predict(self, X):
        return np.zeros(len(X))


ROWS, Y = np.arange(30.0)[:, None], np.arange(30) + 0.5


def fussy(rows):
    return {"kind": Fussy(rows), "preprocess": False}


def test_a_few_failed_splits_are_recorded_left_out_and_counted():
    result = evaluate(fussy(3), ROWS, Y, method="loo", metrics="mae")
    found = estimate(result, "mae")
    assert (found.value, found.splits, found.failed) == (Y[3:].mean(), 27, 3)
    assert list(result.splits["error"][:4]) == ["ValueError: a row is missing"] * 3 + [None]
    assert result.splits["value"][:3].isna().all()
    assert not result.failed


def test_past_a_tenth_of_failures_a_model_has_no_estimate_and_the_others_still_do():
    result = evaluate({"bad": fussy(4), "good": "ridge"}, ROWS, Y, method="loo", metrics="mae")
    assert np.isnan(estimate(result, "mae", model="bad").value)
    assert (result.failed, result.ranking) == (True, ["good"])
    assert "4 of 30 splits" in messages(result, "failed_splits")[0]


def test_a_model_that_always_fails_is_reported_under_every_method():
    methods = ["holdout", "kfold", "bootstrap"]
    result = evaluate(["ridge", fussy(31)], ROWS, Y, method=methods, n_jobs=1)
    assert len(messages(result, "failed_splits")) == 3


def test_repeated_warnings_are_counted_and_shown_once(recwarn):
    (message,) = messages(evaluate(fussy(0), ROWS, Y, method="loo"), "fit_warning")
    assert message.startswith("Fussy warned in 30 fits. UserWarning: the mean is")
    assert not recwarn.list


@pytest.mark.parametrize("kind", ["bootstrap", "kfold"])
def test_past_the_limit_predictions_are_dropped_and_the_estimates_stay(monkeypatch, kind):
    X, y = mixed_table(0)
    whole = evaluate("logistic", X, y, method=kind)
    monkeypatch.setattr(accumulator, "MAX_KEPT_PREDICTIONS", 500)
    lean = evaluate("logistic", X, y, method=kind)
    ends = ["low", "high"]  # these come from the first repeat, so they are only alike
    pd.testing.assert_frame_equal(*(each.estimates.drop(columns=ends) for each in (whole, lean)))
    width = (whole.estimates["high"] - whole.estimates["low"]).to_numpy()[:, None]
    moved = (lean.estimates[ends] - whole.estimates[ends]).abs() / width
    assert lean.estimates["low"].count() == whole.estimates["low"].count()
    assert moved.max(axis=None) < 0.25
    assert len(lean.predictions) <= len(y) < len(whole.predictions)


def test_too_many_fits_are_refused():
    with pytest.raises(InputError, match="10,000,000 fits, past the limit"):
        evaluate("ridge", ROWS, Y, method={"kind": "kfold", "repeats": 1_000_000})


def test_an_estimator_that_calls_exit_fails_its_splits():
    result = evaluate(["lda", Quits()], *mixed_table(0), n_jobs=1)
    assert (result.failed, result.ranking) == (True, ["lda"])
    assert "SystemExit" in messages(result, "failed_splits")[0]


class Off(RegressorMixin, BaseEstimator):
    """Predicts its one column plus `by`, and raises on the rows in `skips`."""

    def __init__(self, by=0.0, skips=()):
        self.by, self.skips = by, skips

    def fit(self, X, y):
        return self

    def predict(self, X):
        if np.isin(X[:, 0], self.skips).any():
            raise ValueError("cannot predict this row")
        return X[:, 0] + self.by


def ranked(models, metric, method):
    """Row 0 is far off, so a model that skips it has the better figure of its own."""
    x = np.arange(400.0)
    models = {name: {"kind": each, "preprocess": False} for name, each in models.items()}
    y = np.where(x == 0, -9000, x)
    return evaluate(models, x[:, None], y, method=method, metrics=metric, n_jobs=1)


@pytest.mark.parametrize("metric", ["mae", "rmse", get_scorer("neg_mean_absolute_error")], ids=str)
@pytest.mark.parametrize(
    "method", ["kfold", "loo", {"kind": "subsample", "repeats": 100, "test_size": 0.05}], ids=str
)
def test_models_are_ranked_and_compared_on_the_rows_that_both_predicted(metric, method):
    models = {
        "skips": Off(2, [0]),
        "worst": Off(5),
        "best": Off(1),
        "good but skips": Off(1.5, [0]),
    }
    result = ranked(models, metric, method)
    own = result.estimates.query("headline").set_index("model")["value"].abs()
    assert own["skips"] < own["best"]
    assert result.ranking == ["best", "good but skips", "skips", "worst"]
    pair = result.comparisons.set_index(["model", "other"]).loc["best", "skips"]
    assert abs(pair["difference"]) == pytest.approx(1)
    assert "on the rows that both predicted" in " ".join(repr(result).split())


def test_a_tie_on_the_shared_rows_goes_to_the_model_that_did_not_fail():
    assert ranked({"skips": Off(1, [0]), "whole": Off(1)}, "mae", "kfold").best == "whole"


def test_a_scorer_that_raises_on_a_models_hardest_split_does_not_help_it():
    def scorer(model, X, y):
        if model.estimator.by == 2 and y.min() < 0:
            sys.exit("no")
        return -np.abs(model.predict(X) - y).mean()

    assert ranked({"lucky": Off(2), "best": Off(1)}, {"own": scorer}, "kfold").best == "best"


@pytest.mark.parametrize(
    ("name", "classes", "expected"),
    [
        ("r2", 0, lambda rows: r2_score(rows["actual"], rows["predicted"])),
        ("f1", 2, lambda rows: f1_score(rows["actual"], rows["predicted"])),
        ("roc_auc", 2, lambda rows: roc_auc_score(rows["actual"], rows["score"])),
    ],
)
@pytest.mark.parametrize(
    "method",
    ["loo", {"kind": "subsample", "test_size": 1}, {"kind": "kfold", "folds": 30, "repeats": 1}],
    ids=str,
)
def test_a_scorer_that_needs_several_rows_is_pooled(name, classes, expected, method):
    X, y = mixed_table(1, 40, classes)
    model = "lda" if classes else "ridge"
    result = evaluate(model, X, y, method=method, metrics={"own": get_scorer(name)}, n_jobs=1)
    found = estimate(result, "own")
    assert (found.rule, found.value) == ("pooled", pytest.approx(expected(result.predictions)))
    assert np.isnan(per_split(result, "own")).all()


def test_a_scorer_that_is_a_mean_over_rows_keeps_scikit_learns_values():
    X, y = ROWS, Y**2
    scorer, model = get_scorer("neg_mean_absolute_error"), {"kind": Ridge(), "preprocess": False}
    result = evaluate(model, X, y, method="loo", metrics={"own": scorer}, n_jobs=1)
    expected = cross_val_score(Ridge(), X, y, cv=LeaveOneOut(), scoring=scorer)
    assert per_split(result, "own") == pytest.approx(expected)
    assert estimate(result, "own", "mean").value == pytest.approx(expected.mean())


def test_a_scorer_that_cannot_be_pooled_has_no_value_on_single_rows():
    def of_some_rows(model, X, y):
        return np.var(model.predict(X[:10]))

    found = estimate(evaluate("ridge", ROWS, Y, method="loo", metrics=of_some_rows), "of_some_rows")
    assert np.isnan(found.value)
    assert "needs more rows" in found.note


@pytest.mark.parametrize(
    "scorer",
    [
        lambda model, X, y: -np.abs(y - model.predict(X * 0)).mean(),
        lambda model, X, y: getattr(model, "estimator", model).coef_[0],
    ],
    ids=["on changed rows", "of the estimator"],
)
def test_a_scorer_that_cannot_be_pooled_but_needs_one_row_keeps_scikit_learns_values(scorer):
    model = {"kind": Ridge(), "preprocess": False}
    result = evaluate(model, ROWS, Y**2, method="loo", metrics={"own": scorer}, n_jobs=1)
    expected = cross_val_score(Ridge(), ROWS, Y**2, cv=LeaveOneOut(), scoring=scorer)
    assert estimate(result, "own").value == pytest.approx(expected.mean())


def test_two_models_that_lack_as_many_splits_but_other_ones_are_compared_on_the_rest():
    def scorer(model, X, y):
        lacks = {2: y.min() < 0, 1: 399 in X}[model.estimator.by]
        return np.nan if lacks else -np.abs(model.predict(X) - y).mean()

    result = ranked({"lucky": Off(2), "best": Off(1)}, {"own": scorer}, KFold(10))
    assert list(result.estimates.query("headline")["splits"]) == [9, 9]
    assert result.best == "best"
    assert result.comparisons["difference"][0] == pytest.approx(1)


class Narrow(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        if np.abs(X).max() > 1000:
            raise ValueError("out of range")
        return self

    def predict(self, X):
        return np.zeros(len(X))


def test_a_failure_on_some_rows_is_not_taken_for_a_refusal_of_the_table():
    X = np.r_[[[5000.0]], ROWS[1:]]
    assert estimate(evaluate(Narrow(), X, Y, method=KFold(5), n_jobs=1), "mae").failed == 4
