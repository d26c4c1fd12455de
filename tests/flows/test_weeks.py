"""Six weeks of a scheduled config, against a team's MLflow and Prefect servers."""

import json
import shutil
import sys

import httpx
import mlflow
import pytest

from outsample.system.children import python_module
from outsample.system.ports import HOST, free_port
from outsample.tracking.location import locate
from tests import servers
from tests.commands import finish, wait_for
from tests.projects import NEVER, hold, make_project
from tests.weeks import rows


def test_each_week_has_the_right_alias_exit_code_and_message(
    outsample, prefect, receiver, empty_store, tmp_path
):
    config = make_project(
        tmp_path,
        name="churn",
        metrics=["roc_auc"],
        gate={"model": "new", "at_least": 0.7},
        tracking={"register": "churn", "promote": "champion"},
        notify="ALERT_URL",
    )
    outsample.write("run.yaml", config | {"models": config["models"] | {"new": "logistic"}})

    def start(table):
        receiver.messages.clear()
        outsample.write("table.csv", table if isinstance(table, str) else table.to_csv(index=False))
        return outsample.start("run", "run.yaml", "--jobs", 1, "--json")

    def outcome(process):
        done = finish(process)
        printed = json.loads(done.stdout or "{}")
        alias = registry.get_model_version_by_alias("churn", "champion").version
        titles = [each["title"].removeprefix("churn: ") for each in receiver.messages]
        return int(alias), done.returncode, printed.get("promoted"), titles

    def reason(number):
        run_id = registry.get_model_version("churn", number).run_id
        return registry.get_run(run_id).data.tags["outsample.promoted.reason"]

    promoted = ["a model was promoted"]
    with servers.mlflow(tmp_path, locate(shutil.copy(empty_store, tmp_path)).uri) as address:
        registry = mlflow.MlflowClient(address, address)
        outsample.env |= prefect.settings | {
            "MLFLOW_TRACKING_URI": address,
            "ALERT_URL": receiver.url,
        }

        assert outcome(start(rows(400))) == (1, 0, True, promoted)
        assert outcome(start(rows(400))) == (1, 0, False, [])
        assert "no tested row is new to champion" in reason(2)
        assert outcome(start(rows(600))) == (1, 0, False, [])
        assert "not shown to beat champion" in reason(3) and "200 rows that are new" in reason(3)
        assert outcome(start(rows(1400, drift_from=600))) == (4, 0, True, promoted)
        (message,) = [each["message"] for each in receiver.messages]
        assert "new beats champion" in message and "roc_auc 0." in message and address in message
        assert outcome(start("a,b\n1,2\n")) == (4, 2, None, ["the run failed"])

        (tmp_path / "fits").write_text("")
        hold(tmp_path, 3)
        process = start(rows(3000, drift_from=600))
        wait_for((tmp_path / "held").exists)
        prefect.stop()
        hold(tmp_path, NEVER)
        assert outcome(process) == (5, 0, True, promoted)
        prefect.start()

        again = outsample("rerun", registry.get_model_version("churn", 4).run_id[:8])
        assert again.returncode == 0, again.stderr
        assert "Data: changed, from 1,400 rows to 3,000" in again.stdout.splitlines()[1]
        assert "Versions: the same" in again.stdout and "models:/churn/1" in again.stdout
        assert len(registry.search_model_versions()) == 5

        port, new = free_port(), rows(3).drop(columns="y").rename(columns=lambda n: f" {n.upper()}")
        serve = ("models", "serve", "-m", "models:/churn@champion", "--env-manager", "local")
        command = python_module("mlflow", *serve, "--host", HOST, "--port", port)
        env = {"MLFLOW_TRACKING_URI": address, "PATH": f"{sys.prefix}/bin:/usr/bin:/bin"}
        url = f"http://{HOST}:{port}"
        with servers.running(command, tmp_path, lambda: servers.answers(f"{url}/ping"), env):
            labels, risks = (
                httpx.post(f"{url}/invocations", json=body, trust_env=False).json()["predictions"]
                for body in (
                    {"dataframe_records": new.to_dict("records")},
                    {"inputs": new.to_dict("list"), "params": {"predict_method": "predict_proba"}},
                )
            )
    assert labels == ["yes" if yes > no else "no" for no, yes in risks]
    assert [sum(each) for each in risks] == pytest.approx([1] * 3)
