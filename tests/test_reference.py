"""The estimates equal R's on the same splits. tests/reference/make.R computed R's values."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

from outsample import evaluate
from tests.evaluations import estimate
from tests.mtcars import CARS

REFERENCE = Path(__file__).with_name("reference")
EXPECTED = pd.read_csv(REFERENCE / "expected.csv")

IRIS = load_iris()
GLM = {"kind": "logistic", "params": {"C": np.inf}}
NEAREST = {"kind": "knn", "params": {"n_neighbors": 1}, "preprocess": False}
LINEAR = {"models": "linear", "X": CARS[["wt", "hp"]], "y": CARS["mpg"]}
CASES = {
    "linear": LINEAR,
    "grouped": LINEAR | {"groups": CARS["carb"]},
    "timed": LINEAR | {"time": np.arange(32)},
    "logistic": {"models": GLM, "X": CARS[["mpg", "cyl", "disp"]], "y": CARS["am"]},
    "one feature": {"models": GLM, "X": CARS[["mpg"]], "y": CARS["am"]},
    "nearest": {"models": NEAREST, "X": CARS[["qsec", "drat"]], "y": CARS["am"]},
    "lda": {"models": "lda", "X": IRIS.data[:, :2], "y": IRIS.target},
}


def method_of(case, name, folder):
    """R's splits go into a splits file, which lists the training rows."""
    if name == "loo":
        return "loo"
    if name == "rolling":
        return {"kind": "rolling", "folds": 4, "test_size": 4}
    table = "iris" if case == "lda" else "mtcars"
    training_rows = map(str.split, (REFERENCE / f"{table}-{name}.txt").read_text().splitlines())
    lines = [f"{split},{row},train" for split, rows in enumerate(training_rows) for row in rows]
    path = folder / "splits.csv"
    path.write_text("\n".join(["split,row,role", *lines]))
    return {"kind": "bootstrap" if name == "bootstrap" else "predefined", "splits": str(path)}


@pytest.mark.parametrize(
    ("case", "method"), EXPECTED.groupby(["case", "method"]).size().index.tolist()
)
def test_estimates_equal_rs(case, method, tmp_path):
    rows = EXPECTED[(EXPECTED["case"] == case) & (EXPECTED["method"] == method)]
    expected = rows.set_index(["metric", "rule"])["value"].to_dict()
    result = evaluate(
        **CASES[case],
        method=method_of(case, method, tmp_path),
        metrics=list(rows["metric"].unique()),
        n_jobs=1,
    )
    found = {key: estimate(result, *key).value for key in expected}
    assert found == pytest.approx(expected, abs=1e-6)


def test_the_command_gives_rs_values_on_the_public_tables(shared, outsample):
    expected = pd.read_csv(shared / "reference" / "expected.csv")
    found = {}
    for config in expected["config"].unique():
        printed = outsample.json("run", shared / "reference" / f"{config}.yaml", "--no-track")
        for each in printed["estimates"]:
            found[config, each["method"], each["metric"], each["rule"]] = each["value"]
    assert found
    for row in expected.itertuples():
        key = row.config, row.method, row.metric, row.rule
        assert found[key] == pytest.approx(row.value, abs=row.tolerance), key
