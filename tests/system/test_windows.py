"""What Windows forbids. tests/cli/test_run.py holds a whole tracked run to the same rules."""

import ast
import os
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from outsample.cli.arguments import store_option
from outsample.config.schema import Config
from outsample.estimates.repeats import fit_methods
from outsample.fitting.driver import Driver
from outsample.fitting.keys import Keys
from outsample.fitting.store import FitStore
from outsample.flows.checking import checked
from outsample.system import children
from outsample.system.compute import Compute
from outsample.system.workers import Worker
from outsample.tracking.location import Location
from outsample.tracking.relocation import _Move
from outsample.tracking.resuming import claim
from tests import windows_rules
from tests.projects import table

ROOT = Path(__file__).parents[2]


def test_the_rules_refuse_to_move_a_folder_that_holds_an_open_file(tmp_path):
    (folder := tmp_path / "busy").mkdir()
    with windows_rules.in_force():
        with (folder / "file").open("w"), pytest.raises(PermissionError):
            folder.rename(tmp_path / "moved")
        folder.rename(tmp_path / "moved")


@pytest.mark.parametrize("models", [["tree"], ["tests.tripwire.Shy"]])
def test_fits_that_another_run_is_reading_fail_no_run(tmp_path, models):
    plan, _ = checked(Config.parse({"data": {"target": "y"}, "models": models}), None, table())

    def fit():
        store = FitStore(tmp_path, plan, Keys(plan), "token", reuse=False)
        with Driver(plan, Compute(1), store) as driver:
            fit_methods(driver)
        return store

    fit()
    with next(tmp_path.glob("*.npz")).open("rb"), windows_rules.in_force() as refused:
        fit().finish()
    assert refused
    assert not list(tmp_path.glob("*.part"))


def test_a_lock_that_another_run_is_trying_fails_no_run(tmp_path):
    folder = tmp_path / "unfinished"
    folder.mkdir()
    with (folder / "old.lock").open("w"), windows_rules.in_force() as refused:
        os.utime(folder / "old.lock", (0, 0))
        with claim(folder, "work", resume=True) as run:
            run.finish()
    assert refused == [f"os.remove {folder / 'old.lock'}"]


def test_an_idle_worker_leaves_the_folder_free_to_be_removed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    worker = Worker()
    worker.release()
    worker.submit(len, b"", "waiting").result()
    assert not Path(psutil.Process(worker._process.pid).cwd()).is_relative_to(tmp_path)


def test_a_child_is_asked_to_stop_with_ctrl_break_and_killed_only_without_a_console(monkeypatch):
    monkeypatch.setattr(children, "sys", SimpleNamespace(platform="win32"))
    for event, code in [(signal.SIGUSR1, -signal.SIGUSR1), (-1, -signal.SIGTERM)]:
        monkeypatch.setattr(signal, "CTRL_BREAK_EVENT", event, raising=False)
        with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as process:
            children._ask_to_stop(process)
            assert process.wait() == code


def test_a_store_with_a_drive_letter_is_quoted_for_cmd(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    option = store_option(Location("sqlite:///C:/My Runs/mlflow.db"))
    assert option == ' --store "sqlite:///C:/My Runs/mlflow.db"'


def test_a_moved_path_with_backslashes_becomes_a_uri(monkeypatch):
    from nturl2path import url2pathname

    move = _Move("file:///C:/old/mlruns/", "file:///D:/new/mlruns/")
    with monkeypatch.context() as patch:
        patch.setattr("urllib.request.url2pathname", url2pathname)
        patch.setattr(os, "sep", "\\")
        moved = move.applied_to(r"C:\old\mlruns\artifacts\my model")
    assert moved == "file:///D:/new/mlruns/artifacts/my%20model"


def test_no_text_file_is_written_in_the_machines_own_encoding():
    calls = [
        (f"{file.name}:{node.lineno}", node)
        for folder in ("outsample", "cli", "flows", "tasks")
        for file in (ROOT / folder).rglob("*.py")
        for node in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "write_text"
    ]
    assert calls
    assert [at for at, call in calls if "encoding" not in [k.arg for k in call.keywords]] == []
