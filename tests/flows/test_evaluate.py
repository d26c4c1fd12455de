"""`outsample.flows.evaluate`: subflows, gates and the registry."""

import json
import sys

import pandas as pd
import pytest
from prefect import flow
from prefect.settings import temporary_settings
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

import outsample
from outsample.results.failures import GateError
from tests.commands import Command
from tests.projects import parents, table
from tests.servers import ask_prefect
from tests.tripwire import Shy


@pytest.fixture(autouse=True)
def in_a_project(team_prefect, store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PREFECT_API_URL", team_prefect["PREFECT_API_URL"])
    names = {"PREFECT_API_URL": "api.url", "PREFECT_API_AUTH_STRING": "api.auth_string"}
    with temporary_settings({names[name]: value for name, value in team_prefect.items()}):
        yield


def evaluate(frame, **keys):
    config = {"name": "run", "data": {"target": "y"}, "models": ["baseline", "logistic"]}
    return outsample.flows.evaluate(config | {"metrics": ["accuracy", "log_loss"]} | keys, frame)


def with_errors(count):
    """A table on which every split of a logistic model gets just these rows wrong."""
    labels = [0, 1] * 50
    flipped = [1 - label for label in labels[:count]] + labels[count:]
    return pd.DataFrame({"a": labels, "y": flipped})


def flow_run_of(run_id, store, team_prefect):
    wanted = store.run(run_id).data.tags["outsample.flow_run_id"]
    return ask_prefect(team_prefect, "flow_runs", flow_runs={"id": {"any_": [wanted]}})[0]


def test_inside_a_users_flow_it_is_a_subflow(store, team_prefect):
    @flow
    def nightly():
        return evaluate(table()).run_id

    run = flow_run_of(nightly(), store, team_prefect)
    assert run["parent_task_run_id"]
    assert (run["state_type"], run["parameters"]) == ("COMPLETED", {})


def test_a_failed_gate_fails_the_flow_keeps_the_results_and_registers_nothing(store, team_prefect):
    with pytest.raises(GateError, match=r"is 0\.9, below the floor of 0\.95") as caught:
        evaluate(with_errors(10), gate={"at_least": 0.95}, tracking={"register": "churn"})
    result = caught.value.result
    assert flow_run_of(result.run_id, store, team_prefect)["state_type"] == "FAILED"
    (parent,) = parents(store)
    assert (parent.info.status, parent.data.tags["outsample.gate"]) == (
        "FINISHED",
        "failed",
    )
    assert {child.data.metrics["accuracy"] for child in store.children(parent)} == {0.5, 0.9}
    assert not store.client.search_registered_models()


def test_small_drops_from_the_first_passing_run_cannot_add_up():
    gate = {"max_drop": 0.05}
    with pytest.raises(GateError):
        evaluate(with_errors(0), gate={"at_most": 0.99})
    first = evaluate(with_errors(4), gate=gate)
    second = evaluate(with_errors(8), gate=gate)
    with pytest.raises(GateError, match=rf"against 0\.96 in run {first.run_id}"):
        evaluate(with_errors(12), gate=gate)
    evaluate(with_errors(12), gate=gate | {"reference": second.run_id[:8]})
    evaluate(with_errors(12), gate=gate, methods=["loo"])


def test_a_reference_that_does_not_exist_is_refused_before_any_run(store):
    with pytest.raises(outsample.InputError, match=r"gate\.reference: .* has no run"):
        evaluate(table(), gate={"max_drop": 0.1, "reference": "0" * 32})
    assert store.client.get_experiment_by_name("run") is None


PREDICT = """
import json, sys, mlflow, pandas
mlflow.set_tracking_uri(sys.argv[1])
model = mlflow.pyfunc.load_model("models:/churn/1")
rows = pandas.read_csv("raw.csv")
print(json.dumps([model.predict(each).tolist() for each in (rows, rows.rename(columns=str.strip))]))
"""


def test_the_registered_model_predicts_labels_from_raw_rows_in_a_new_process(store, tmp_path):
    frame = table().assign(kind=["u", "v", "w"] * 20, count=[1, 2, 3, 5] * 15)
    raw = frame.astype({"a": object})
    raw.loc[3, "a"], frame.loc[3, "a"] = " ", frame["a"].drop(3).mean()
    raw.rename(columns={"b": " b", "kind": "kind "}).to_csv(tmp_path / "raw.csv", index=False)
    data = {"path": "raw.csv", "target": "y", "test": 0.2}
    result = evaluate(None, data=data, tracking={"register": "churn"})

    done = Command(tmp_path, [sys.executable])("-c", PREDICT, store.location)
    assert done.returncode == 0, done.stderr
    numbers = pd.DataFrame(StandardScaler().fit_transform(frame[["a", "b", "count"]]))
    X = pd.concat([numbers, pd.get_dummies(frame["kind"])], axis=1).to_numpy(float)
    expected = LogisticRegression(tol=1e-10).fit(X, frame["y"]).predict(X)
    assert json.loads(done.stdout) == [list(expected)] * 2

    version = store.client.get_model_version("churn", "1")
    rows = result.estimates.query("model == 'logistic' and metric == 'accuracy' and headline")
    assert float(version.tags["accuracy"]) == rows["value"].iloc[0]
    assert version.run_id == result.run_id


def test_the_gated_model_is_registered_although_another_ranks_first(store):
    models = {"logistic": "logistic", "wary": {"kind": "logistic", "threshold": 0.999}}
    gate, tracking = {"model": "wary", "at_least": 0.5}, {"register": "churn"}
    result = evaluate(with_errors(10), models=models, gate=gate, tracking=tracking)
    assert (result.best, result.registered) == ("logistic", "models:/churn/1")
    tags = store.client.get_model_version("churn", "1").tags
    assert (tags["model"], float(tags["accuracy"])) == ("wary", 0.5)
    assert store.run(result.run_id).data.tags["outsample.gate.model"] == "wary"


def test_a_model_with_a_failed_split_is_not_registered(store):
    frame = table()
    frame.loc[0, "b"] = 1000
    with pytest.raises(outsample.RunError, match="nothing was registered, because Shy failed on 2"):
        evaluate(frame, models=[Shy()], tracking={"register": "churn"})
    assert not store.client.search_registered_models()


def test_a_table_that_cannot_be_loaded_is_a_failed_flow_run(team_prefect):
    with pytest.raises(outsample.InputError, match="no such file"):
        evaluate(None, name="unloadable", data={"path": "absent.csv", "target": "y"})
    (run,) = ask_prefect(team_prefect, "flow_runs", flow_runs={"name": {"any_": ["unloadable"]}})
    assert run["state_type"] == "FAILED"
    assert "absent.csv" in run["state"]["message"]


def test_a_later_run_fits_only_what_changed(store):
    first = evaluate(table())
    assert (first.fits.made, first.fits.reused) == (40, 0)
    wider = evaluate(table(), models=["baseline", "logistic", "tree"], metrics=["f1"])
    assert (wider.fits.made, wider.fits.reused) == (
        len(wider.splits.query("model == 'tree' and metric == 'f1'")),
        40,
    )
    config = {"name": "run", "data": {"target": "y"}, "models": ["tree"]}
    assert outsample.flows.evaluate(config, table(), reuse=False).fits.reused == 0
    assert len(parents(store)) == 3
