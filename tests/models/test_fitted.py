"""Saved models give the table's labels from raw rows, whatever their estimator was given."""

import mlflow.pyfunc
import numpy as np
import pandas as pd
import pytest
from xgboost import XGBClassifier

from outsample.config.schema import Config
from outsample.data.loading import load
from outsample.fitting.planning import make_plan
from outsample.tracking.packaging import save_model
from tests.evaluations import fit_all

rng = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {"week": np.repeat(range(30), 3), "store": ["a", "b", "c"] * 30, "x": rng.normal(size=90)}
)


def saved(folder, table, model, **data):
    config = Config.parse({"data": {"target": "y", **data}, "models": {"m": model}})
    plan = make_plan(load(config, table), config)
    save_model(fit_all(plan, "m"), plan.whole, folder / "model")
    return mlflow.pyfunc.load_model(str(folder / "model"))


def test_a_saved_xgboost_takes_text_and_gives_labels(tmp_path):
    X = TABLE[["store", "x"]]
    late = X["x"] + (X["store"] == "b") + rng.normal(size=90) > 1
    params = {"n_estimators": 5, "scale_pos_weight": 3, "enable_categorical": True, "n_jobs": 1}
    table = X.assign(y=np.where(late, "late", "on time"))
    model = saved(tmp_path, table, {"kind": "xgboost.XGBClassifier", "params": params})
    categories = X.astype({"store": "category"})
    expected = XGBClassifier(**params).fit(categories, late).predict(categories)
    assert list(model.predict(X)) == list(np.where(expected, "late", "on time"))


def test_a_saved_baseline_gives_each_groups_last_value(tmp_path):
    table = TABLE.assign(y=rng.normal(size=90))
    model = saved(tmp_path, table, "baseline", time="week", group="store")
    assert list(model.predict(TABLE[:3])) == pytest.approx(list(table["y"][-3:]))
