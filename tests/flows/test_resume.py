"""Nothing is lost to a kill, a signal or a full disk."""

import json
import signal
from collections import Counter

import pytest

from outsample.tracking.location import locate
from outsample.tracking.store import open_store
from tests.commands import finish, wait_for
from tests.projects import NEVER, assert_whole, figures, fits, hold, make_project, parents

LONG = {"cv": {"kind": "kfold", "repeats": 8}, "boot": {"kind": "bootstrap", "repeats": 80}}
RUN = ("run", "run.yaml", "--json", "--jobs", 1)


def start_and_hold(command, at, *arguments):
    hold(command.folder, at)
    process = command.start(*arguments)
    wait_for(lambda: (command.folder / "held").exists() or process.poll() is not None)
    assert process.poll() is None, finish(process).stderr
    return process


def kill(command, process):
    assert process.poll() is None, finish(process).stderr
    process.kill()
    finish(process)
    wait_for(lambda: not command.processes(), "the run's servers and workers to end")


def test_after_ten_kills_the_run_ends_as_an_unbroken_one(outsample, team_prefect):
    folder, mlruns = outsample.folder, outsample.folder / "mlruns"
    make_project(folder, methods=LONG)
    unbroken = outsample.json(*RUN, "--no-track")
    needed = Counter(line.split()[1] for line in fits(folder))
    (folder / "fits").write_text("")

    def kill_on(pattern):
        process = outsample.start(*RUN)
        wait_for(lambda: list(mlruns.glob(pattern)) or process.poll() is not None)
        kill(outsample, process)

    hold(folder, 1)
    kill_on("prefect/prefect.db")  # while each database is being made
    kill_on("mlflow.db*")
    kill_on("fits/unfinished/*.run")  # as the MLflow run is being started
    kill(outsample, start_and_hold(outsample, 1, *RUN))
    outsample.env |= team_prefect
    for _ in range(5):
        kill(outsample, start_and_hold(outsample, len(fits(folder)) + 27, *RUN))
    hold(folder, NEVER)
    kill_on("artifacts/*/artifacts/splits.parquet")  # while the results are being stored
    before_the_last = fits(folder)
    printed = outsample.json(*RUN)

    assert figures(printed) == figures(unbroken)
    store = open_store(locate(mlruns))
    assert_whole(store.client, printed, folder)
    (parent,) = parents(store)
    assert len(store.children(parent)) == 2
    assert fits(folder) == before_the_last
    assert printed["fits"] == {"made": 0, "reused": needed.total()}
    assert len(before_the_last) - needed.total() <= 7  # those cut short; a batch is one fit here
    assert [file.name for file in mlruns.glob("fits/**/*") if file.is_file()] == ["unfinished.lock"]


@pytest.mark.parametrize(
    ("number", "model"), [(signal.SIGINT, "Tripwire"), (signal.SIGTERM, "Endless")]
)
def test_a_signal_marks_the_run_killed_even_inside_compiled_code(outsample, store, number, model):
    make_project(outsample.folder, models=[f"tripwire.{model}"], metrics=["accuracy"])
    process = start_and_hold(outsample, 3, *RUN)
    process.send_signal(number)
    done = finish(process)
    assert done.returncode == 128 + number
    assert "Traceback" not in done.stderr
    (parent,) = parents(store)
    assert {run.info.status for run in [parent, *store.children(parent)]} == {"KILLED"}
    wait_for(lambda: not outsample.processes())


def test_workers_end_with_a_killed_run_and_an_edited_estimator_starts_afresh(
    outsample, store, team_prefect
):
    folder = outsample.folder
    make_project(folder, methods=LONG)
    outsample.env |= team_prefect
    process = start_and_hold(outsample, 100, "run", "run.yaml", "--jobs", 2)
    wait_for(lambda: len({line.split()[0] for line in fits(folder)}) == 2, "a worker to join")
    kill(outsample, process)
    code = (folder / "tripwire.py").read_text()
    (folder / "tripwire.py").write_text(code.replace("super().__init__()", "super().__init__(C=9)"))
    hold(folder, NEVER)
    outsample.json(*RUN)
    assert len(fits(folder)) >= 100 + 160
    assert len(parents(store)) == 2


def test_six_runs_at_once_in_a_new_folder_all_finish_whole(outsample):
    make_project(outsample.folder, models=["logistic", "tree"])
    finished = [finish(process) for process in [outsample.start(*RUN) for _ in range(6)]]
    assert [(done.returncode, done.stderr) for done in finished] == [(0, "")] * 6
    store = open_store(locate(outsample.folder / "mlruns"))
    for done in finished:
        assert_whole(store.client, json.loads(done.stdout), outsample.folder)
    assert len(parents(store)) == 6
    assert outsample.processes() == []
