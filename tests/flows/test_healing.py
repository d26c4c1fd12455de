"""Outages, kills, hangs and damage. None needs anybody to mend Prefect's records."""

import signal
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from importlib.metadata import version
from uuid import UUID

import pytest
from prefect.client.orchestration import SyncPrefectClient

from outsample.config.schedule import ScheduleConfig
from outsample.core.errors import InputError, RunError
from outsample.flows import dispatching
from outsample.flows.scheduled import Served
from outsample.flows.server import prefect_server
from tests.commands import Command, finish, wait_for
from tests.projects import NEVER, hold, make_project, parents
from tests.servers import PASSWORD

NOT_SOON = {"cron": "0 6 29 2 *"}
SCHEDULED = "outsample.flows.scheduled"


@pytest.fixture
def command(outsample, store, prefect, receiver):
    outsample.env |= prefect.settings | {"ALERT_URL": receiver.url}
    return outsample


def serve(command, *configs):
    process = command.start("serve", *configs, "--jobs", 1)
    assert "Serving" in process.stdout.readline(), finish(process).stderr
    return process


def test_after_an_outage_in_mid_run_states_are_right_and_a_missed_run_is_made_up(
    command, store, prefect, receiver, tmp_path_factory
):
    folder = command.folder
    config = make_project(folder, name="weekly", schedule=NOT_SOON, notify="ALERT_URL")
    command.write("hangs.yaml", config | {"name": "hangs", "schedule": NOT_SOON | {"timeout": 3}})
    command.write("starts.yaml", config | {"name": "starts", "models": ["lda"]})
    # A slot that is taken for good, as an outage left it while deployments had a limit.
    flow = prefect.post("flows/", name="outsample")
    old = prefect.post("deployments/", name="weekly", flow_id=flow["id"], concurrency_limit=1)
    slots = {"names": [old["global_concurrency_limit"]["name"]], "slots": 1}
    prefect.post("v2/concurrency_limits/increment", **slots)

    hold(folder, 3)
    by_hand = Command(tmp_path_factory.mktemp("by-hand"))
    by_hand.env = command.env
    make_project(by_hand.folder, name="by hand")
    hold(by_hand.folder, 3)
    other = by_hand.start("run", "run.yaml", "--jobs", 1, "--store", store.location)
    process = serve(command, "run.yaml", "hangs.yaml", "starts.yaml")
    first, hung = prefect.trigger("weekly"), prefect.trigger("hangs")
    wait_for(lambda: (folder / "held").exists() and (by_hand.folder / "held").exists())
    prefect.wait_for_state(prefect.trigger("weekly"), "CANCELLED")
    prefect.wait_for_state(hung, "FAILED")
    starting = prefect.trigger("starts")
    prefect.wait_for_state(starting, "PENDING", "RUNNING", "COMPLETED")
    missed = prefect.trigger("weekly", at=datetime.now(UTC) + timedelta(seconds=3))

    prefect.stop()
    hold(folder, NEVER)
    hold(by_hand.folder, NEVER)
    done = finish(other)
    assert done.returncode == 0, done.stderr
    assert "Prefect server does not answer" in done.stderr
    wait_for(lambda: parents(store, "weekly")[0].info.status == "FINISHED", pause=0.5)

    prefect.start()
    for run in (first, starting, missed):
        prefect.wait_for_state(run, "COMPLETED")
    assert [each["title"] for each in receiver.messages] == ["hangs: the run failed"]
    assert "schedule.timeout" in receiver.messages[0]["message"]
    link = wait_for(lambda: [each for each in prefect.log(missed) if "/#/" in each], pause=0.5)
    assert parents(store, "weekly")[1].info.run_id in link[0]
    log = "\n".join(prefect.log(missed))
    assert [part for part in (" fits", "mine has", "`outsample ui`") if part not in log] == []

    by_hand.write("table.csv", "")
    assert by_hand("run", "run.yaml").returncode == 2
    runs = prefect.ask("flow_runs", flow_runs={"name": {"any_": ["by hand"]}})
    assert sorted(run["state_type"] for run in runs) == ["COMPLETED", "FAILED"]

    process.terminate()
    done = finish(process)
    assert done.returncode == 128 + signal.SIGTERM
    assert "answers again" in done.stderr
    assert "Traceback" not in done.stderr


def test_a_served_run_that_breaks_is_killed_or_is_cancelled_ends_and_the_next_one_starts(
    command, prefect, receiver
):
    folder = command.folder
    make_project(folder, name="daily", schedule=NOT_SOON, notify="ALERT_URL")
    process = serve(command, "run.yaml")

    def start():
        run = prefect.trigger("daily")
        prefect.wait_for_state(run, "RUNNING")
        return run

    hold(folder, 1)
    killed = start()
    (victim,) = [each for each in command.processes() if each.cmdline()[3:4] == [SCHEDULED]]
    victim.kill()
    prefect.wait_for_state(killed, "CRASHED")

    cancelled = start()
    prefect.post(f"flow_runs/{cancelled}/set_state", state={"type": "CANCELLING"})
    prefect.wait_for_state(cancelled, "CANCELLED")

    command.write("table.csv", "a,b\n1,2\n")
    prefect.wait_for_state(prefect.trigger("daily"), "FAILED")
    wait_for(lambda: len(receiver.messages) == 2)
    assert "was killed" in receiver.messages[0]["message"]
    assert '"y"' in receiver.messages[1]["message"]
    process.terminate()
    records = [finish(process), *map(prefect.ask, ("flow_runs", "deployments", "logs"))]
    assert PASSWORD not in str(records)


def test_a_run_of_another_serve_is_waited_for_until_it_falls_silent(prefect, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flow = prefect.post("flows/", name="outsample")
    deployment = UUID(prefect.post("deployments/", name="shared", flow_id=flow["id"])["id"])
    theirs = prefect.trigger("shared")
    prefect.post(f"flow_runs/{theirs}/set_state", state={"type": "RUNNING"})
    earlier, latest = prefect.trigger("shared"), prefect.trigger("shared")
    served = {deployment: Served("shared", "absent.yaml", None, None, None, 1, None)}
    dispatcher = dispatching.Dispatcher()

    def states_after_a_poll():
        url, credentials = prefect.settings.values()
        with SyncPrefectClient(url, auth_string=credentials) as client:
            dispatcher.poll(client, served, prefect.settings, datetime.now(UTC))
        dispatcher.stop_all()
        return [prefect.state(run) for run in (theirs, earlier, latest)]

    assert states_after_a_poll() == ["RUNNING", "CANCELLED", "SCHEDULED"]
    monkeypatch.setattr(dispatching, "_GIVEN_UP", timedelta(0))
    assert states_after_a_poll() == ["CRASHED", "CANCELLED", "PENDING"]


def test_a_killed_command_does_not_stay_running_and_sends_its_message(command, prefect, receiver):
    make_project(command.folder, name="killed", notify="ALERT_URL")
    hold(command.folder, 1)
    process = command.start("run", "run.yaml", "--jobs", 1)
    wait_for((command.folder / "held").exists)
    process.kill()
    wait_for(lambda: not command.processes())
    (run,) = prefect.ask("flow_runs", flow_runs={"name": {"any_": ["killed"]}})
    assert run["state_type"] == "CRASHED"
    assert [each["title"] for each in receiver.messages] == ["killed: the run failed"]


def test_while_the_store_stalls_the_leaderboard_is_out_and_the_message_has_the_link(
    command, store, receiver
):
    folder = command.folder
    make_project(folder, gate={"at_least": 0.99}, notify="ALERT_URL")
    hold(folder, 3)
    process = command.start("run", "run.yaml", "--jobs", 1, "--markdown", "board.md")
    wait_for((folder / "held").exists)
    with closing(sqlite3.connect(store.location.file, timeout=60)) as database:
        database.execute("BEGIN EXCLUSIVE")
        hold(folder, NEVER)
        assert "Gate failed" in process.stdout.readline()
        wait_for((folder / "board.md").exists)
    rest = process.stdout.read()
    assert finish(process).returncode == 3
    assert "Gate failed" not in rest
    (link,) = [line.strip() for line in rest.splitlines() if "/#/" in line]
    (message,) = receiver.messages
    assert link in message["message"]
    assert parents(store)[0].info.status == "FINISHED"


def overwrite_the_middle(file):
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("CREATE TABLE flow_run (name)")
        database.executemany("INSERT INTO flow_run VALUES (?)", [["x" * 100]] * 1000)
    with file.open("r+b") as opened:
        opened.seek(40_960)
        opened.write(b"\xff" * 8192)


@pytest.mark.parametrize(
    "damage",
    [lambda file: file.write_bytes(b"?" * 9000), lambda file: file.touch(), overwrite_the_middle],
    ids=["no database", "emptied", "overwritten"],
)
def test_a_damaged_folder_is_named_with_the_fix_before_any_request(tmp_path, monkeypatch, damage):
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "mlruns" / "prefect").mkdir(parents=True)
    (folder / "version").write_text(version("prefect"))
    damage(folder / "prefect.db")
    with pytest.raises(RunError, match=f"{folder} failed: .* delete it"), prefect_server() as wait:
        wait()


@pytest.mark.parametrize(("given", "seconds"), [(90, 90), ("30m", 1800), ("1.5 h", 5400)])
def test_a_timeout_is_seconds_or_has_a_unit(given, seconds):
    assert ScheduleConfig.parse(NOT_SOON | {"timeout": given}).timeout == seconds


@pytest.mark.parametrize("given", [0, -5, True, "soon", "2 weeks"])
def test_a_timeout_that_is_no_time_is_refused(given):
    with pytest.raises(InputError, match="timeout: give a number of seconds"):
        ScheduleConfig.parse(NOT_SOON | {"timeout": given})
