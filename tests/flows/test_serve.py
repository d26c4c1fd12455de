"""`outsample serve` and `outsample ui`, left running as a user would leave them."""

import signal

import httpx
import psutil
import pytest

from outsample.system.ports import HOST, free_port
from tests import servers
from tests.commands import finish, wait_for
from tests.projects import NEVER, hold, make_project, parents, table
from tests.servers import ask_prefect

OFTEN = {"cron": "* * * * * */10", "timezone": "Europe/Madrid"}  # the sixth field is seconds
SERVER = "outsample.flows.server_process"
FROM_A_WEB_PAGE = {"Origin": "https://example.org"}


def listening(command):
    sockets = [each for process in command.processes() for each in process.net_connections()]
    return {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN}


def test_a_schedule_fires_by_itself_rereads_the_table_and_survives_a_kill(outsample, store):
    folder, port = outsample.folder, free_port()
    make_project(folder, schedule=OFTEN)

    def serve():
        process = outsample.start("serve", "run.yaml", "--port", port, "--jobs", 1)
        assert "Serving run" in process.stdout.readline(), finish(process).stderr
        return process

    def finished():
        return [run for run in parents(store) if run.info.status == "FINISHED"]

    hold(folder, 5)
    process = serve()
    api = {
        "PREFECT_API_URL": f"http://{HOST}:{port}/api",
        "PREFECT_API_AUTH_STRING": (folder / "mlruns/prefect/password").read_text().strip(),
    }
    wait_for((folder / "held").exists)
    skipped = {"state": {"type": {"any_": ["CANCELLED"]}}}
    wait_for(lambda: ask_prefect(api, "flow_runs", flow_runs=skipped), "a run to fall due", 1)
    assert len(parents(store)) == 1

    (deployment,) = ask_prefect(api, "deployments")
    start = f"{api['PREFECT_API_URL']}/deployments/{deployment['id']}/create_flow_run"
    assert httpx.post(start, content="{}", headers=FROM_A_WEB_PAGE).status_code == 401
    assert httpx.get(f"http://{HOST}:{port}/").is_success
    assert listening(outsample) == {HOST}

    process.kill()
    wait_for(lambda: not outsample.processes())
    hold(folder, NEVER)
    process = serve()
    wait_for(finished, "the first run", 1)
    assert ask_prefect(api, "flow_runs", flow_runs={"state": {"type": {"any_": ["CRASHED"]}}})
    (server,) = [each for each in outsample.processes() if SERVER in each.cmdline()[3:4]]
    server.kill()
    table(rows=80).to_csv(folder / "changed.csv", index=False)
    (folder / "changed.csv").replace(folder / "table.csv")
    wait_for(lambda: finished()[-1].data.params["data.rows"] == "80", "the second run", 1)
    assert finished()[0].data.params["data.rows"] == "60"

    wait_for(lambda: servers.answers(f"http://{HOST}:{port}/api/health"), "a new server", 1)
    (again,) = ask_prefect(api, "deployments")
    assert again["id"] == deployment["id"]
    assert [each["schedule"]["timezone"] for each in again["schedules"]] == ["Europe/Madrid"]
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in finish(process).stderr
    wait_for(lambda: not outsample.processes())


def test_with_a_team_server_set_none_is_started(outsample, store, team_prefect):
    make_project(outsample.folder, name="team/run", schedule={"cron": "0 6 29 2 *"})
    uri = f"{store.location}"
    process = outsample.start("serve", "run.yaml", "--store", uri, env=team_prefect)
    name = process.stdout.readline().split()[1]
    (deployment,) = ask_prefect(team_prefect, "deployments", deployments={"name": {"any_": [name]}})
    assert uri not in str(deployment)
    assert not (outsample.folder / "mlruns" / "prefect" / "prefect.db").exists()
    process.terminate()
    assert finish(process).returncode == 128 + signal.SIGTERM


@pytest.mark.parametrize(
    ("schedule", "cause"),
    [(None, "no schedule"), ({"cron": "weekly"}, "not a cron expression")],
)
def test_a_schedule_that_cannot_run_is_refused(tmp_path, schedule, cause):
    from outsample.core.errors import InputError
    from outsample.flows.serving import serve

    make_project(tmp_path, schedule=schedule)
    with pytest.raises(InputError, match=f"run.yaml: .*{cause}"):
        serve([tmp_path / "run.yaml"], 0, None, 1, None, print)


def test_the_ui_shows_this_store_and_takes_no_orders_from_a_web_page(store, tmp_path):
    number = store.experiment_id("churn", create=True)
    with servers.mlflow_ui(tmp_path) as address:
        api = f"{address}/api/2.0/mlflow"
        found = httpx.get(f"{api}/experiments/get", params={"experiment_id": number}, timeout=60)
        assert found.json()["experiment"]["name"] == "churn"
        order = {"experiment_id": number}
        assert httpx.post(f"{api}/runs/create", json=order, headers=FROM_A_WEB_PAGE).is_client_error
    assert not list(store.search(number, ""))
