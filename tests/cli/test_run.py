"""`outsample run` as a newcomer meets it: no server, no store, nothing set."""

import json
import os
import pty
import re
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest

from outsample.flows.server import prefect_server
from outsample.tracking.location import locate
from outsample.tracking.store import open_store
from tests.commands import Command, wait_for
from tests.projects import assert_whole, figures, hold, make_project, parents
from tests.servers import ask_prefect

# Python imports this in every process of the run, the server's included.
WIRETAP = """
import re
import sys

def note(event, arguments):
    if event in ("socket.connect", "socket.bind", "socket.sendto"):
        host = arguments[1][0] if isinstance(arguments[1], tuple) else "localhost"
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    else:
        return
    with open("hosts", "a") as file:
        print(host.decode() if isinstance(host, bytes) else host, file=file)

sys.addaudithook(note)
"""
METHODS = {"cv": {"kind": "kfold", "repeats": 2}, "boot": {"kind": "bootstrap", "repeats": 30}}


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    make_project(
        folder, models=["logistic", "tree"], methods=METHODS, tracking={"tags": {"a": "b"}}
    )
    (folder / "tap").mkdir()
    shutil.copy(Path(__file__).parents[1] / "windows_rules.py", folder / "tap")
    rules = f"import windows_rules\nwindows_rules.impose({str(folder / 'breaches')!r})\n"
    (folder / "tap" / "sitecustomize.py").write_text(WIRETAP + rules)
    (folder / "breaches").touch()
    with pytest.MonkeyPatch.context() as patch, Command(folder) as command:
        for name in (
            "DO_NOT_TRACK",
            "MLFLOW_DISABLE_TELEMETRY",
            "PREFECT_SERVER_ANALYTICS_ENABLED",
        ):
            patch.delenv(name)
        done = command("run", "run.yaml", "--json", env={"PYTHONPATH": str(folder / "tap")})
        assert done.returncode == 0, done.stderr
        return folder, json.loads(done.stdout), done.stderr, command.processes()


def test_a_good_run_is_quiet_stays_on_the_machine_and_leaves_nothing_running(first_run):
    folder, _, stderr, processes = first_run
    assert stderr == ""
    assert processes == []
    hosts = set((folder / "hosts").read_text().split())
    assert "127.0.0.1" in hosts
    assert hosts <= {"127.0.0.1", "::1", "localhost"}
    assert not list((folder / "mlruns" / "fits" / "unfinished").iterdir())


def test_a_first_run_does_nothing_that_windows_forbids(first_run):
    assert (first_run[0] / "breaches").read_text() == ""


def test_mlflow_reads_back_every_split_and_every_printed_figure(first_run, tmp_path):
    folder, printed, *_ = first_run
    store = open_store(locate(printed["tracking_uri"]))
    assert store.location.file == folder / "mlruns" / "mlflow.db"
    assert_whole(store.client, printed, tmp_path)
    (parent,) = parents(store)
    assert len(store.children(parent)) == 4
    assert parent.data.tags.items() >= {"outsample.format": "1", "a": "b"}.items()
    assert "logistic" in parent.data.tags["mlflow.note.content"]
    assert len(store.run(printed["run_id"]).inputs.dataset_inputs[0].dataset.digest) == 32
    files = {file.path for file in store.client.list_artifacts(printed["run_id"])}
    assert files >= {"config.yaml", "report.html"}


def test_prefect_shows_the_flow_run_with_its_tasks_and_leaderboard(first_run, monkeypatch):
    from prefect.settings import PREFECT_API_AUTH_STRING, PREFECT_API_URL

    folder, printed, *_ = first_run
    monkeypatch.chdir(folder)
    with prefect_server() as connect:
        connect()
        settings = {each.name: each.value() for each in (PREFECT_API_URL, PREFECT_API_AUTH_STRING)}
        (run,), tasks, artifacts = (
            ask_prefect(settings, kind) for kind in ("flow_runs", "task_runs", "artifacts")
        )
    assert run["state_type"] == "COMPLETED"
    assert (
        run["id"] == open_store(locate()).run(printed["run_id"]).data.tags["outsample.flow_run_id"]
    )
    stages = ["load", "resample", "fit cv", "fit boot", "score", "track"]
    assert {task["name"]: task["state_type"] for task in tasks} == dict.fromkeys(
        stages, "COMPLETED"
    )
    shown = [artifact["data"] for artifact in artifacts]
    assert 100 in shown
    assert any("logistic" in str(each) for each in shown)
    assert any(printed["run_id"] in str(each) for each in shown)


def test_the_stored_splits_file_replays_the_run_without_tracking(first_run, outsample):
    _, printed, *_ = first_run
    tracked = pd.DataFrame(figures(printed)).query("method == 'boot'")
    child = next(row["run_id"] for row in printed["estimates"] if row["method"] == "boot")
    client = open_store(locate(printed["tracking_uri"])).client
    client.download_artifacts(child, "replay.csv", outsample.folder)
    replay = {"boot": {"kind": "bootstrap", "splits": "replay.csv"}}
    make_project(outsample.folder, models=["logistic", "tree"], methods=replay)
    before = set(outsample.folder.iterdir())
    replayed = pd.DataFrame(figures(outsample.json("run", "run.yaml", "--no-track")))
    replayed = replayed.query("rule != 'selected'")  # here the bootstrap ranks the models
    assert list(replayed["value"]) == pytest.approx(list(tracked["value"]), rel=1e-9)
    assert set(outsample.folder.iterdir()) == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.yaml"], "absent.yaml"),
        (["table.csv"], "--target"),
        (["table.csv", "--target", "yy"], '"yy"'),
        (["table.csv", "--target", "y", "--model", "forrest"], 'Did you mean "forest"'),
        (["run.yaml", "--metric", "rmse"], "rmse"),
        (["gated.yaml"], "gate.model"),
    ],
)
def test_bad_input_gets_one_line_and_no_store(outsample, team_prefect, arguments, cause):
    if arguments != ["gated.yaml"]:  # one case shows that our own server ends too
        outsample.env |= team_prefect
    config = make_project(outsample.folder)
    outsample.write("gated.yaml", config | {"gate": {"model": "other", "at_least": 0.5}})
    done = outsample("run", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr
    assert len(done.stderr.splitlines()) == 1
    assert not (outsample.folder / "mlruns" / "mlflow.db").exists()
    assert outsample.processes() == []


def test_a_config_error_comes_before_any_server_is_asked(outsample):
    make_project(outsample.folder, metrics=["rmse"])
    nowhere = "http://127.0.0.1:1"
    done = outsample("run", "run.yaml", "--store", nowhere, env={"PREFECT_API_URL": nowhere})
    assert done.returncode == 2
    assert "rmse" in done.stderr


def test_a_failed_model_exits_1_and_chatter_stays_off_stdout(outsample):
    make_project(outsample.folder, models=["tripwire.Noisy", "tripwire.Broken"])
    done = outsample("run", "run.yaml", "--no-track", "--json")
    assert done.returncode == 1
    rows = json.loads(done.stdout)["estimates"]
    assert {row["model"] for row in rows if row["value"] is not None} == {"Noisy"}
    assert "chatter from C" in done.stderr


@pytest.mark.parametrize(
    ("model", "how"), [("Crashes", "Segmentation fault"), ("Vanishes", "exit code 0")]
)
def test_an_estimator_that_ends_its_process_is_named(outsample, model, how):
    make_project(outsample.folder, models=["logistic", f"tripwire.{model}"])
    done = outsample("run", "run.yaml", "--no-track", "--jobs", 1)
    assert (done.returncode, done.stdout) == (1, "")
    (line,) = done.stderr.splitlines()
    assert f"died while fitting {model} ({how})" in line


def test_the_output_says_what_was_reused_and_what_was_not_checked(outsample, store, team_prefect):
    make_project(outsample.folder, models=["lda"], gate={"max_drop": 0.1})
    first, second, third = (
        outsample("run", "run.yaml", *flags, env=team_prefect).stdout
        for flags in ([], [], ["--refit"])
    )
    assert "Gate not checked: accuracy of lda under cv" in first
    assert "Gate passed" in second
    assert "Made 0 fits, and reused 10 from earlier runs." in second
    assert "Made 10 fits, and reused 0 from earlier runs." in third


def test_a_failed_gate_exits_3_after_printing_the_results_in_any_encoding(outsample):
    make_project(outsample.folder, models={"größe": "logistic"}, gate={"at_least": 0.99})
    arguments = ("run", "run.yaml", "--no-track", "--markdown", "board.md")
    done = outsample(*arguments, env={"PYTHONIOENCODING": "ascii"})
    board = (outsample.folder / "board.md").read_text(encoding="utf-8")
    assert "Gate failed" in board.splitlines()[0]
    assert "| größe |" in board
    assert done.stdout.count("Gate failed") == 1
    assert done.returncode == 3
    assert "log_loss" in done.stdout
    assert r"gate failed: accuracy of gr\xf6\xdfe under cv" in done.stderr


def test_a_terminal_gets_a_progress_bar_with_the_time_left(outsample):
    make_project(outsample.folder)
    hold(outsample.folder, 5)
    reader, terminal = pty.openpty()
    arguments = ("run", "run.yaml", "--no-track", "--jobs", 1)
    outsample.start(*arguments, stderr=terminal, env={"TERM": "xterm"})
    os.close(terminal)
    with os.fdopen(reader, "rb", buffering=0) as screen:
        wait_for(lambda: re.search(rb"4 of 10 fits.*\d:\d\d left", screen.read(65536)))


def test_help_imports_no_heavy_library(tmp_path):
    done = Command(tmp_path, [sys.executable, "-X", "importtime", "-m", "outsample.cli"])("--help")
    assert "serve" in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "outsample.flows.tracked" in imported
    assert not imported & {"sklearn", "prefect", "mlflow", "pandas", "numpy"}
