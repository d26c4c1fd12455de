"""Hosted MLflow, played by a proxy on loopback that has a host's rules and a real server behind."""

import json
import os
import shutil
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import httpx
import mlflow
import pytest
from mlflow.exceptions import MlflowException

from outsample.core.errors import InputError
from outsample.system.ports import HOST
from outsample.tracking.history import read_history
from outsample.tracking.links import Links
from outsample.tracking.location import locate
from outsample.tracking.reading import read_report
from outsample.tracking.recording import recording
from outsample.tracking.registry import register_model, registered_version
from outsample.tracking.store import open_store
from tests.commands import Command
from tests.evaluations import fit_all, plan_of
from tests.projects import table
from tests.sample_results import evaluate, run_config


@contextmanager
def host(server, rule):
    """`rule(path, fields)` gives a status and a body, or None to pass the request on."""

    class Handler(BaseHTTPRequestHandler):
        def handle_request(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            url = urlsplit(self.path)
            is_json = self.command == "POST" and body
            fields = json.loads(body) if is_json else dict(parse_qsl(url.query))
            if own := rule(url.path, fields):
                status, content = own[0], json.dumps(own[1]).encode()
            else:
                sent = {"json": fields} if is_json else {"content": body}
                reply = client.request(self.command, server + self.path, **sent)
                status, content = reply.status_code, reply.content
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_POST = do_PUT = handle_request

        def log_message(self, *arguments):
            pass

    with (
        httpx.Client(trust_env=False, timeout=60) as client,
        ThreadingHTTPServer((HOST, 0), Handler) as proxy,
    ):
        threading.Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://{HOST}:{proxy.server_port}"
        finally:
            proxy.shutdown()


def refusal(status, code):
    return status, {"error_code": code, "message": code}


@pytest.fixture
def waited(monkeypatch):
    """The pauses that were asked for. None of them is made."""
    pauses = []
    monkeypatch.setattr(time, "sleep", pauses.append)
    return pauses


@pytest.fixture
def result():
    return evaluate("lda", method="holdout")


@pytest.fixture
def to_register(tmp_path):
    table().to_csv(tmp_path / "table.csv", index=False)
    data, tracking = {"path": "table.csv", "target": "y"}, {"register": "shop.ml.churn"}
    return run_config(tmp_path, data=data, models=["lda"], tracking=tracking)


@pytest.mark.parametrize(
    ("first_refused", "reply"),
    [
        ("/health", refusal(429, "REQUEST_LIMIT_EXCEEDED")),
        ("/runs/create", (429, "a gateway's own words")),
        ("/report.html", (429, "a gateway's own words")),
    ],
)
def test_a_run_outlasts_a_minute_of_429s(tracking_server, result, waited, first_refused, reply):
    refused = []

    def rule(path, fields):
        if (refused or path.endswith(first_refused)) and sum(waited) < 60:
            refused.append(path)
            return reply
        return None

    with host(tracking_server, rule) as address:
        stored = result.log(f"busy at {first_refused}", address)
    assert sum(waited) >= 60
    runs = read_history(open_store(locate(tracking_server)), stored.about.name)
    assert [run.run_id for run in runs] == [stored.run_id]
    assert (
        read_report(open_store(locate(tracking_server)), stored.run_id).decode() == stored.to_html()
    )


def test_the_users_own_calls_keep_mlflows_retries(tracking_server, waited):
    seen = []

    def rule(path, fields):
        seen.append(path)
        return refusal(503, "TEMPORARILY_UNAVAILABLE")

    with host(tracking_server, rule) as address, pytest.raises(MlflowException):
        mlflow.MlflowClient(address).get_experiment("0")
    assert len(seen) == 1 + mlflow.environment_variables.MLFLOW_HTTP_REQUEST_MAX_RETRIES.default


def test_importing_sets_none_of_mlflows_http_variables():
    code = "import os, outsample.tracking; print([k for k in os.environ if 'MLFLOW_HTTP' in k])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_a_server_that_refuses_views_and_descriptions_fails_no_run(tracking_server, result):
    def rule(path, fields):
        return refusal(403, "PERMISSION_DENIED") if path.endswith("experiment-tag") else None

    with host(tracking_server, rule) as address:
        stored = result.log("locked", address)
    assert open_store(locate(tracking_server)).run(stored.run_id).info.status == "FINISHED"
    assert stored.run_id in stored.link
    assert "viewStateShareKey" not in stored.link


def test_links_name_the_servers_address_and_workspace(monkeypatch):
    location = locate("https://team.example/mlflow/")
    assert Links.of(location, "7").run("abc") == (
        "https://team.example/mlflow/#/experiments/7/runs/abc?workflowType=machine_learning"
    )
    monkeypatch.setenv("MLFLOW_WORKSPACE", "risk-team")
    assert Links.of(location, "7").from_within.view("a").endswith("&workspace=risk-team")


def test_databricks_gets_its_names_links_and_searches(
    tracking_server, to_register, tmp_path, monkeypatch
):
    versions = []

    def rule(path, fields):
        if path.endswith("/scim/v2/Me"):
            return 200, {"userName": "me@example.org"}
        if path.endswith("/experiments/create"):
            fields["artifact_location"] = (tmp_path / "artifacts").as_uri()
            if not fields["name"].startswith("/"):
                return refusal(400, "INVALID_PARAMETER_VALUE")
        if "unity-catalog" in path:
            if fields.get("filter") != "name = 'shop.ml.churn'":
                return refusal(400, "INVALID_PARAMETER_VALUE")
            if not versions:
                return refusal(404, "RESOURCE_DOES_NOT_EXIST")
            return 200, {"model_versions": versions}
        return None

    with host(tracking_server, rule) as address:
        (tmp_path / "no profiles").touch()
        settings = {"HOST": address, "TOKEN": "made-up", "AUTH_TYPE": "pat"}
        for name, value in (settings | {"CONFIG_FILE": str(tmp_path / "no profiles")}).items():
            monkeypatch.setenv(f"DATABRICKS_{name}", value)
        stored = to_register.log("weekly", "databricks")
        store = open_store(locate("databricks"))
        experiment = store.client.get_experiment_by_name("/Users/me@example.org/weekly")
        assert stored.link == (
            f"{address}/ml/experiments/{experiment.experiment_id}/runs/{stored.run_id}"
        )
        assert [run.run_id for run in read_history(store, "weekly")] == [stored.run_id]

        token = store.run(stored.run_id).data.tags["outsample.token"]
        with recording(store, stored.about, token, {}) as resumed:
            assert registered_version(resumed.runs) is None
            for number, run_id in enumerate(["another", stored.run_id], 1):
                versions.append({"name": "shop.ml.churn", "version": str(number), "run_id": run_id})
            assert registered_version(resumed.runs) == "models:/shop.ml.churn/2"


def test_unity_catalog_is_no_store():
    with pytest.raises(InputError, match="Give databricks as the store"):
        locate("databricks-uc")


def test_a_model_goes_to_the_registrys_own_uri(
    store, empty_store, to_register, tmp_path, monkeypatch
):
    registry = locate(shutil.copy(empty_store, tmp_path / "registry.db")).uri
    monkeypatch.setenv("MLFLOW_REGISTRY_URI", registry)
    apart = open_store(store.location)
    plan = plan_of(table()[["a", "b"]], table()["y"], models="lda")
    with recording(apart, to_register.about, "token", {}) as record:
        version = register_model(
            record.runs, fit_all(plan, "lda"), plan.whole, to_register, "shop.ml.churn"
        )
    with recording(apart, to_register.about, "token", {}) as resumed:
        assert registered_version(resumed.runs) == version == "models:/shop.ml.churn/1"
    assert len(mlflow.MlflowClient(registry, registry).search_model_versions()) == 1
    assert len(store.client.search_model_versions()) == 0


def test_inside_the_users_active_run_ours_is_nested_in_it(
    store, tracking_server, result, monkeypatch
):
    monkeypatch.setattr(os, "environ", os.environ.copy())  # MLflow's fluent calls write to it
    mlflow.set_tracking_uri(store.location.uri)
    try:
        with mlflow.start_run(experiment_id="0") as active:
            beside, elsewhere = (
                result.log("inner", uri) for uri in (store.location.uri, tracking_server)
            )
            assert mlflow.active_run().info.run_id == active.info.run_id
    finally:
        mlflow.set_tracking_uri(None)
    assert store.run(beside.run_id).data.tags["mlflow.parentRunId"] == active.info.run_id
    assert [run.run_id for run in read_history(store, "inner")] == [beside.run_id]
    tags = open_store(locate(tracking_server)).run(elsewhere.run_id).data.tags
    assert tags["outsample.caller_run_id"] == active.info.run_id
    assert "mlflow.parentRunId" not in tags


AUTOLOG = """
import mlflow, outsample
from sklearn.datasets import load_iris
from sklearn.tree import DecisionTreeClassifier

mlflow.set_tracking_uri("sqlite:///mlruns/mlflow.db")
mlflow.autolog(log_models=False, silent=True)
X, y = load_iris(return_X_y=True)
outsample.evaluate(DecisionTreeClassifier(), X, y, method="holdout")
print(len(mlflow.search_runs()))
DecisionTreeClassifier().fit(X, y)
print(len(mlflow.search_runs()))
"""


def test_autolog_makes_no_run_for_our_fits_and_still_does_for_the_users(store, tmp_path):
    done = Command(tmp_path, [sys.executable])("-c", AUTOLOG)
    assert done.stdout.split() == ["0", "1"], done.stderr
