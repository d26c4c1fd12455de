"""What people really pass to `evaluate`."""

import datetime
import importlib
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostRegressor
from sklearn import metrics

from outsample import InputError, evaluate
from outsample.system.pickling import pack
from tests.evaluations import estimate, messages, mixed_table, plan_of

DAYS = np.random.default_rng(0).permutation(60)
Y = DAYS + np.random.default_rng(1).normal(size=60)
X, LABELS = mixed_table(0, 60)
START = datetime.date(2024, 1, 1)


def test_importing_outsample_loads_neither_prefect_nor_mlflow():
    program = (
        "import sys, outsample; outsample.evaluate('tree', [[0], [1]] * 9, [0, 1] * 9);"
        "print({'prefect', 'mlflow', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


@pytest.mark.parametrize(
    "column",
    [
        [Decimal(int(day)) for day in DAYS],
        pd.array(DAYS.tolist(), dtype=object),
        [START + datetime.timedelta(int(day)) for day in DAYS],
        pd.array([START + datetime.timedelta(int(day)) for day in DAYS], dtype="date32[pyarrow]"),
        pd.period_range(START, periods=60)[DAYS],
        pd.to_timedelta(DAYS, "D"),
    ],
    ids=["decimal", "object", "date", "arrow date", "period", "duration"],
)
def test_quantities_of_any_dtype_are_numbers_not_categories(column):
    def rmse(values):
        table = pd.DataFrame({"x": values})
        table["x"] = table["x"].mask(np.arange(60) == 3)
        return estimate(evaluate("ridge", table, Y, method="loo"), "rmse").value

    assert rmse(column) == pytest.approx(rmse(DAYS))


@pytest.mark.parametrize(
    "model", ["sklearn.linear_model.Ridge", CatBoostRegressor(n_estimators=2)], ids=["path", "cat"]
)
def test_a_users_regressor_decides_the_task(model):
    assert evaluate(model, X, DAYS % 4, method="holdout").about.data.task == "regression"


def test_a_column_with_a_threshold_is_one_definition():
    X, y = pd.DataFrame({"x": range(40), "risk": [0.1, 0.4] * 20}), np.arange(40) % 2
    result = evaluate({"column": "risk", "threshold": 0.3}, X, y, metrics="accuracy")
    assert result.estimates["value"].eq(1).all()


def test_labels_of_any_type_can_be_compared():
    found = evaluate(
        ["baseline", "lda"], DAYS[:, None], pd.qcut(Y, 2), method="holdout", metrics="accuracy"
    )
    assert found.comparisons["verdict"][0] == "better"


@pytest.mark.parametrize("values", [np.logspace(0, 2, 3), range(1, 4), (1, 2, 3)], ids=repr)
def test_a_grid_may_be_any_sequence(values):
    plan = plan_of(X, Y, models={"kind": "ridge", "tune": {"alpha": values}})
    assert [each.estimator.alpha for each in plan.models["ridge"].candidates] == list(values)


def test_a_scorer_that_raises_leaves_the_other_metrics_standing():
    scorers = {"own": lambda model, X, y: model.score(X, y), "bad": lambda model, X, y: 1 / 0}
    result = evaluate("lda", X, LABELS, method="holdout", metrics=["accuracy", scorers])
    assert estimate(result, "own").value == estimate(result, "accuracy").value
    assert np.isnan(estimate(result, "bad").value)
    assert "ZeroDivisionError" in messages(result, "fit_warning")[0]


@pytest.mark.parametrize(
    "y", [np.arange(12) % 2, np.r_[LABELS[1:], 2]], ids=["tiny", "one of a class"]
)
def test_auc_is_no_default_where_few_splits_define_it(y):
    assert next(iter(evaluate("tree", X[: len(y)], y).about.metrics)) == "accuracy"


def test_workers_get_the_code_that_the_caller_has_loaded(tmp_path, monkeypatch):
    source = "from sklearn.linear_model import Ridge\nclass Mine(Ridge):\n    edition = {}\n"
    (tmp_path / "edited_model.py").write_text(source.format(1))
    monkeypatch.syspath_prepend(tmp_path)
    plan = plan_of(X, Y, models=importlib.import_module("edited_model").Mine())
    (tmp_path / "edited_model.py").write_text(source.format(22))
    program = (
        "import pickle, sys; print(pickle.load(sys.stdin.buffer).models['Mine'].estimator.edition)"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", program], input=pack(plan), cwd=tmp_path)
        == b"1\n"
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"task": "regresion"}, 'Did you mean "regression"'),
        ({"metrics": metrics.r2_score}, "make_scorer"),
        ({"X": [[1, 2], [3]] * 30}, "different lengths"),
        ({"X": pd.DataFrame({"tags": [["a"]] * 60})}, 'column "tags"'),
        ({"X": X["a"]}, r"table\[\[name\]\]"),
        ({"y": Y[1:]}, "X has 60 rows but y has 59"),
        ({"groups": [None, *range(59)]}, "groups is missing in 1 of 60 rows"),
        ({"time": DAYS, "method": {"kind": "rolling", "test_size": 0}}, "at least 1"),
        ({"n_jobs": 0}, "jobs cannot be 0"),
    ],
)
def test_bad_arguments_are_named(arguments, cause):
    with pytest.raises(InputError, match=cause):
        evaluate(**{"models": "ridge", "X": X, "y": Y} | arguments)
