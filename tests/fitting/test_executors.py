import os
import site
import subprocess
import sys
import threading
import time
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from threadpoolctl import threadpool_info

from outsample import RunError, evaluate
from outsample.api import run_plan
from outsample.fitting import executors
from outsample.system import workers
from outsample.system.compute import Compute
from tests.evaluations import estimate, messages, mixed_table, plan_of


@pytest.fixture(autouse=True)
def _no_process_is_left():
    yield
    workers.stop_idle()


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
    workers.stop_idle()
    assert not psutil.pid_exists(worker)


def test_a_worker_that_dies_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(executors, "WORTH_STARTING", 0.01)
    model = waits_for_a_worker(tmp_path, then=lambda: os._exit(1))
    with pytest.raises(RunError, match="a worker process died while fitting Waiting"):
        evaluate(model, *mixed_table(0, 60, 0), n_jobs=2)


def test_a_worker_whose_memory_grows_goes_on(tmp_path):
    class Hoarder(RegressorMixin, BaseEstimator):
        def fit(self, X, y):
            sys.__dict__.setdefault("hoard", []).append(np.ones(15_000_000))
            time.sleep(0.4)  # process pools look at a worker's memory once a second
            return self

        def predict(self, X):
            return np.full(len(X), float(os.getpid()))

    method = {"kind": "kfold", "folds": 6, "repeats": 1}
    plan = plan_of(*mixed_table(0, 60, 0), models=Hoarder(), methods=method)
    (worker,) = set(run_plan(plan, Compute(1, isolate=True)).predictions["predicted"])
    assert worker != os.getpid()


class Unsendable(RegressorMixin, BaseEstimator):
    """It can be copied within a process, but not sent to another."""

    def __init__(self, fails_in="the parent"):
        self.fails_in = fails_in

    def __deepcopy__(self, memo):
        return Unsendable(self.fails_in)

    def __reduce__(self):
        if self.fails_in == "the parent":
            raise TypeError("cannot pickle a socket")
        return __import__, ("a_module_that_the_worker_lacks",)

    def fit(self, X, y):
        return self

    def predict(self, X):
        return np.zeros(len(X))


@pytest.mark.parametrize(
    ("where", "cause"),
    [("the parent", "cannot pickle a socket"), ("the worker", "No module named")],
)
def test_a_worker_that_cannot_start_is_reported_and_the_fits_are_still_made(where, cause):
    plan = plan_of(*mixed_table(0, 60, 0), models=Unsendable(where))
    result = run_plan(plan, Compute(1, isolate=True))
    assert cause in messages(result, "worker_failed")[0]
    assert estimate(result, "rmse").splits == 20


IN_A_LAYER = """
import os, numpy as np, outsample.api, sklearn.linear_model as lm
from outsample.system.provenance import own_modules
from tests.evaluations import mixed_table, plan_of

class Mine(lm.Ridge):
    def predict(self, X):
        return np.full(len(X), float(os.getpid()))

alone = outsample.api.Compute(1, isolate=True)
result = outsample.api.run_plan(plan_of(*mixed_table(0, 60, 0), models=Mine()), alone)
print(sorted(own_modules().values()), os.getpid() in set(result.predictions["predicted"]))
"""


def test_libraries_that_a_pth_file_adds_are_not_taken_for_the_users_code(tmp_path):
    venv.create(tmp_path / "venv")
    (tmp_path / "link").symlink_to(site.getsitepackages()[0])
    layer = next((tmp_path / "venv").glob("lib/*/site-packages")) / "layer.pth"
    layer.write_text(f"import site; site.addsitedir({str(tmp_path / 'link')!r})")
    command = [tmp_path / "venv" / "bin" / "python", "-c", IN_A_LAYER]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("['tests'] False\n", "")


def test_two_evaluations_in_two_threads_leave_the_blas_threads_as_they_were():
    """The first to start is also the first to end, which undoes limits in the wrong order."""
    first_in, second_in, first_out = (threading.Event() for _ in range(3))
    during = []

    def blas_threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    def run(arrived, leave):
        class Waits(RegressorMixin, BaseEstimator):
            def fit(self, X, y):
                arrived.set()
                assert leave.wait(60)
                during.append(blas_threads())
                return self

            def predict(self, X):
                return np.zeros(len(X))

        method = {"kind": "kfold", "folds": 2, "repeats": 1}
        assert not evaluate(Waits(), *mixed_table(0, 30, 0), method=method, n_jobs=1).failed

    before = blas_threads()
    with ThreadPoolExecutor(2) as threads:
        first = threads.submit(run, first_in, second_in)
        assert first_in.wait(60)
        second = threads.submit(run, second_in, first_out)
        first.result()
        first_out.set()
        second.result()
        assert blas_threads() == before
    assert during == [{1}] * 4


def test_a_warm_worker_sees_the_environment_of_the_later_run(monkeypatch):
    class Reader(RegressorMixin, BaseEstimator):
        def fit(self, X, y):
            return self

        def predict(self, X):
            return np.full(len(X), float(os.environ["OUTSAMPLE_TEST_LEVEL"]))

    for level in (1, 2):
        monkeypatch.setenv("OUTSAMPLE_TEST_LEVEL", str(level))
        plan = plan_of(*mixed_table(0, 30, 0), models=Reader(), methods="holdout")
        assert set(run_plan(plan, Compute(1, isolate=True)).predictions["predicted"]) == {level}
