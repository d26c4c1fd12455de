import os
import time
import warnings

import numpy as np
import pandas as pd
import psutil
import pytest
from sklearn.base import BaseEstimator, RegressorMixin

from outsample import InputError, RunError, evaluate
from outsample.fitting import accumulator, lanes, workers
from tests.evaluations import estimate, messages, mixed_table


@pytest.fixture(autouse=True)
def _no_process_is_left():
    yield
    lanes.stop_processes()


def waits_for_a_worker(folder, then=lambda: None):
    """An estimator whose fits in this process wait until another process has fitted too."""
    parent = os.getpid()

    class Waiting(RegressorMixin, BaseEstimator):
        def fit(self, X, y):
            (folder / str(os.getpid())).touch()
            if os.getpid() != parent:
                then()
            for _ in range(1200):
                if len(list(folder.iterdir())) > 1:
                    break
                time.sleep(0.05)
            return self

        def predict(self, X):
            return np.zeros(len(X))

    return Waiting()


def test_one_and_two_jobs_give_the_same_numbers(tmp_path):
    X, y = mixed_table(0, 60, 0)
    models = [
        waits_for_a_worker(tmp_path),
        "ridge",
        "knn",
        {"kind": "forest", "params": {"n_estimators": 3}},
        {"kind": "boosting", "params": {"max_iter": 3}},
        {"kind": "tree", "tune": {"max_depth": [1, 2]}},
    ]
    methods = [{"kind": "kfold", "repeats": 1}, {"kind": "bootstrap", "repeats": 10}]
    two, one = (evaluate(models, X, y, method=methods, n_jobs=jobs) for jobs in (2, 1))
    assert len(list(tmp_path.iterdir())) == 2
    for table in ("estimates", "splits", "predictions", "comparisons"):
        pd.testing.assert_frame_equal(getattr(one, table), getattr(two, table), check_exact=True)
    (worker,) = {int(file.name) for file in tmp_path.iterdir()} - {os.getpid()}
    lanes.stop_processes()
    assert not psutil.pid_exists(worker)


def test_a_worker_that_dies_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "WORTH_STARTING", 0.01)
    model = waits_for_a_worker(tmp_path, then=lambda: os._exit(1))
    with pytest.raises(RunError, match="a worker process died while fitting Waiting"):
        evaluate(model, *mixed_table(0, 60, 0), n_jobs=2)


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
    pd.testing.assert_frame_equal(whole.estimates, lean.estimates)
    assert len(lean.predictions) <= len(y) < len(whole.predictions)


def test_too_many_fits_are_refused():
    with pytest.raises(InputError, match="10,000,000 fits, past the limit"):
        evaluate("ridge", ROWS, Y, method={"kind": "kfold", "repeats": 1_000_000})
