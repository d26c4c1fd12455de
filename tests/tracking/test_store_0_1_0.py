"""Every later version must use this store. Never write store_0_1_0.zip again; add another.

`outsample run` of commit 4911b10 wrote it, in four runs on made-up tables of 60 rows:

- churn: `baseline`, and `logistic` with a threshold of 0.3, which is registered. The labels are
  text, and the features are a number with gaps, a date and a category with gaps.
- churn again: `lda`, on the same splits. churn.csv and churn.yaml are in the zip.
- price: `ridge` on the same features, registered.
- demand: `baseline` in time, registered.

predicted.json holds what that commit predicted for new_rows.csv. Its runs read no sparse matrix,
so sparse.pkl is a Preprocessor that it pickled after fitting one.

mlflow.sql is the database, with STORE_URI for its folder. To keep the zip small, it leaves out
report.html, replay.csv and all of a model's code/ but outsample/__init__.py: a process that has
imported outsample reads none of that code.
"""

import json
import pickle
import sys

import mlflow
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from outsample.api import run_plan
from outsample.config.files import read_config
from outsample.config.overrides import Override
from outsample.config.schema import GateConfig
from outsample.data.loading import load
from outsample.fitting.planning import make_plan
from outsample.flows.checking import checked
from outsample.report.comparison import compare
from outsample.results.gate import make_gate
from outsample.system.compute import Compute
from outsample.tracking.history import read_history
from outsample.tracking.reading import read_choices, read_result
from outsample.tracking.reference import find_reference
from outsample.tracking.store import open_store
from tests.tracking.old_stores import unpack

LOGISTIC, LDA = "b28849ce77ac42fe99ac852427b9e1ec", "0807d1ed6b1340c386ff387fda3a3466"
ACCURACY = {"logistic": 44 / 60, "lda": 48 / 60}  # as 0.1.0 printed them


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return tmp_path_factory.mktemp("project")


@pytest.fixture(scope="module")
def old_store(project):
    return open_store(unpack("store_0_1_0.zip", project))


@pytest.fixture
def predicted(old_store, project):
    return json.loads((project / "predicted.json").read_text())


@pytest.fixture(scope="module")
def new_result(old_store, project):
    config = read_config(project / "churn.yaml")
    return run_plan(make_plan(load(config, None), config), Compute(1))


@pytest.fixture
def registry(old_store, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))  # MLflow puts a model's code first on it
    mlflow.set_tracking_uri(old_store.location.uri)
    yield
    mlflow.set_tracking_uri(None)


@pytest.mark.parametrize(
    ("experiment", "best"),
    [("churn", ["logistic", "lda"]), ("price", ["ridge"]), ("demand", ["baseline"])],
)
def test_its_runs_are_listed_read_and_reported(old_store, experiment, best):
    results = [read_result(old_store, run.run_id) for run in read_history(old_store, experiment)]
    assert [result.best for result in results] == best
    for result in results:
        assert result.about.data.rows == 60
        assert result.digest in result.to_html()


def test_two_of_its_runs_get_a_paired_test(old_store):
    comparison = compare(read_choices(old_store, [LOGISTIC, LDA]))
    (board,) = comparison.boards
    assert (board.best, comparison.unpaired) == ("lda @0807d1ed", [])
    assert gap(board, "lda @0807d1ed", "logistic @b28849ce") == pytest.approx(4 / 60)


def test_one_of_its_runs_gets_a_paired_test_with_a_new_run(old_store, new_result):
    new = new_result.log("today", old_store.location.file).run_id
    comparison = compare(read_choices(old_store, [LDA, new]))
    assert comparison.unpaired == []
    (board,) = comparison.boards
    assert gap(board, "lda @0807d1ed", f"logistic @{new[:8]}") == pytest.approx(4 / 60)


def gap(board, *models):
    rows = board.comparisons
    (difference,) = rows.loc[rows[["model", "other"]].isin(models).all(axis=1), "difference"]
    return abs(difference)


@pytest.mark.parametrize(
    ("named", "run_id", "model"), [(None, LOGISTIC, "logistic"), (LDA[:8], LDA, "lda")]
)
def test_its_runs_serve_as_the_reference_of_a_new_gate(old_store, new_result, named, run_id, model):
    gate = make_gate(GateConfig(max_drop=0.01, reference=named), new_result.about)
    reference = find_reference(old_store, "churn", gate)
    assert (reference.run_id, reference.value) == (run_id, pytest.approx(ACCURACY[model]))


@pytest.mark.parametrize("name", ["price", "demand"])
def test_its_regressions_predict_what_they_did(registry, project, predicted, name):
    model = mlflow.pyfunc.load_model(f"models:/{name}/1")
    rows = pd.read_csv(project / "new_rows.csv")
    assert model.predict(rows).tolist() == pytest.approx(predicted[name], rel=1e-12)


def test_its_classifier_gives_the_same_labels_and_probabilities(registry, project, predicted):
    rows = pd.read_csv(project / "new_rows.csv")
    assert mlflow.pyfunc.load_model("models:/churn/1").predict(rows).tolist() == predicted["churn"]
    model = mlflow.sklearn.load_model("models:/churn/1")
    probabilities = model.predict_proba(rows)
    assert model.classes_.tolist() == ["no", "yes"]
    assert probabilities[:, 1].tolist() == pytest.approx(predicted["churn_probability"], rel=1e-12)


def test_its_classifier_can_hold_the_alias_and_its_rows_are_assumed_to_be_new(
    old_store, registry, project
):
    old_store.client.set_registered_model_alias("churn", "champion", "1")
    keys = {"tracking.promote": "champion", "tracking.register": "churn", "gate.beats": "champion"}
    config = read_config(project / "churn.yaml", [Override(*each) for each in keys.items()])
    plan, gate = checked(config, old_store.location.file)
    expected = mlflow.sklearn.load_model("models:/churn/1").predict_proba(
        pd.read_csv(project / "churn.csv")
    )
    np.testing.assert_allclose(plan.models["champion"].given.output.proba, expected)
    assert (
        "60 rows that are assumed to be new" in gate.judge(run_plan(plan, Compute(1)), None).reason
    )


def test_its_scaling_of_a_sparse_matrix_is_unchanged(project, predicted):
    preprocessor = pickle.loads((project / "sparse.pkl").read_bytes())
    scaled = preprocessor.transform(sparse.csr_matrix([[1, 0], [np.nan, 3]]))
    np.testing.assert_allclose(scaled, predicted["sparse"], rtol=1e-12)
