"""Cases whose right answer is known. Random ones average 20 seeds."""

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from outsample import evaluate
from tests.evaluations import estimate, messages
from tests.mtcars import CARS

NEAREST = {"kind": "knn", "params": {"n_neighbors": 1}}
IRIS = load_iris(return_X_y=True)


def on_noise(model, method, rows=100, columns=5):
    for seed in range(20):
        rng = np.random.default_rng(seed)
        X, y = rng.normal(size=(rows, columns)), rng.integers(2, size=rows)
        yield evaluate(model, X, y, method=method, metrics="accuracy", seed=seed, n_jobs=1)


def test_the_baseline_is_always_wrong_on_iris_under_leave_one_out():
    result = evaluate("baseline", *IRIS, method="loo")
    assert estimate(result, "accuracy").value == 0
    assert messages(result, "loo_baseline")


def test_632_flatters_a_model_that_memorises_and_632_plus_does_not():
    results = list(on_noise(NEAREST, {"kind": "bootstrap", "repeats": 50}))
    for rule, right in (("b632", 0.684), ("b632plus", 0.5)):
        values = [estimate(result, "accuracy", rule).value for result in results]
        assert np.mean(values) == pytest.approx(right, abs=0.06)
    assert all(messages(result, "memorises") for result in results)


def test_tuning_under_the_bootstrap_gains_nothing_from_copies():
    model = {"kind": "knn", "tune": {"n_neighbors": [1]}}
    results = on_noise(model, {"kind": "bootstrap", "repeats": 5})
    inner = [result.splits["inner_value"].mean() for result in results]
    assert np.mean(inner) == pytest.approx(0.5, abs=0.06)


def test_selecting_columns_inside_a_pipeline_finds_nothing_in_noise():
    model = make_pipeline(SelectKBest(k=20), LogisticRegression())
    results = on_noise(model, {"kind": "kfold", "folds": 5, "repeats": 1}, 60, 5000)
    values = [estimate(result, "accuracy").value for result in results]
    assert np.mean(values) == pytest.approx(0.5, abs=0.06)


def test_a_table_sorted_by_class_is_shuffled():
    method = {"kind": "kfold", "folds": 3, "stratify": False}
    result = evaluate("logistic", *IRIS, method=method)
    assert estimate(result, "accuracy").value == pytest.approx(0.95, abs=0.02)


def test_f1_under_leave_one_out_is_pooled():
    model = {**NEAREST, "preprocess": False}
    result = evaluate(model, CARS[["wt", "hp"]], CARS["am"], method="loo", metrics="f1")
    assert list(result.estimates["rule"]) == ["pooled"]
    assert estimate(result, "f1").value == pytest.approx(0.769231, abs=1e-6)


def test_bootstrap_rounds_with_no_group_left_out_are_skipped_and_counted():
    X, y = np.arange(20.0)[:, None], np.sqrt(np.arange(20))
    method = {"kind": "bootstrap", "repeats": 2000}
    result = evaluate("linear", X, y, groups=np.arange(20) % 4, method=method)
    skipped = 2000 - estimate(result, "mae", "oob").splits
    assert skipped / 2000 == pytest.approx(24 / 256, abs=0.02)
    assert estimate(result, "mae", "simple").splits == 2000
    assert f"{skipped} of 2000" in messages(result, "skipped_rounds")[0]
