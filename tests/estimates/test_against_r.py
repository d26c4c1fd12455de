"""A test set's intervals and tests, against pROC 1.18.0 and glm: see against_r/values.R."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin

from outsample.api import run_plan
from outsample.config.schema import Config
from outsample.data.loading import load
from outsample.fitting.planning import make_plan
from outsample.system.compute import Compute
from tests.evaluations import estimate

FOLDER = Path(__file__).with_name("against_r")
VALUES = pd.read_csv(FOLDER / "values.csv").set_index(["model", "metric"])


class Column(ClassifierMixin, BaseEstimator):
    """Its probabilities are a column of the table."""

    def __init__(self, name=None):
        self.name = name

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict_proba(self, X):
        return np.column_stack([1 - X[self.name], X[self.name]])

    def predict(self, X):
        return self.predict_proba(X).argmax(axis=1)


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    main = tmp_path_factory.mktemp("r") / "main.csv"
    rows = pd.read_csv(FOLDER / "rows.csv")
    rows.assign(fine=rows["fine"] / 2).to_csv(main, index=False)
    config = Config.parse(
        {
            "data": {"path": str(main), "target": "y", "test": str(FOLDER / "rows.csv")},
            "models": {m: {"kind": Column(m), "preprocess": False} for m in ("fine", "coarse")},
            "reference": "coarse",
            "methods": "holdout",
            "metrics": ["roc_auc", "calibration_slope", "calibration_intercept"],
        }
    )
    return run_plan(make_plan(load(config), config), Compute(1))


@pytest.mark.parametrize(("model", "metric"), VALUES.drop("difference", level=0).index)
def test_intervals(result, model, metric):
    found = estimate(result, metric, model=model, method="test")
    expected = VALUES.loc[(model, metric), ["value", "low", "high"]]
    assert [found.value, found.low, found.high] == pytest.approx(list(expected), abs=1e-7)


def test_delongs_paired_test(result):
    (pair,) = result.comparisons.query("method == 'test' and metric == 'roc_auc'").itertuples()
    expected = VALUES.loc["difference", "roc_auc"]
    assert [pair.difference, pair.low, pair.high, pair.p_value] == pytest.approx(list(expected))


def test_the_words_set_the_winner_against_the_reference_on_the_test_set(result):
    assert "There, fine beats the reference coarse by 0.119" in " ".join(repr(result).split())
