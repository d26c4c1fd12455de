"""A project folder that is moved, renamed or copied."""

import json
import os
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from threading import Barrier

import httpx
import mlflow
import pandas as pd
import pytest

from outsample.tracking.calls import StoreError
from outsample.tracking.location import locate
from outsample.tracking.reading import read_result
from outsample.tracking.store import open_store
from tests import servers
from tests.commands import PATIENCE, Command
from tests.sample_results import evaluate
from tests.tracking.old_stores import unpack

AWKWARD = "100% sûr #2? 50%25 it's"
OLD_RUN = "b28849ce77ac42fe99ac852427b9e1ec"  # of the experiment "churn" in 0.1.0's store


@pytest.fixture
def project(tmp_path):
    """A folder in which 0.1.0 has stored runs and registered models."""
    unpack("store_0_1_0.zip", tmp_path / "first 5%")
    return tmp_path / "first 5%"


@pytest.fixture(scope="module")
def result():
    return evaluate("lda")


def store_in(folder, create=False):
    return open_store(locate(folder / "mlruns"), create)


def predicted_by(model, folder, monkeypatch):
    """By MLflow alone, which does not follow a move."""
    with monkeypatch.context() as patch:
        patch.setattr(sys, "path", list(sys.path))  # MLflow puts a model's code first on it
        patch.setenv("MLFLOW_TRACKING_URI", locate(folder / "mlruns").uri)
        rows = pd.read_csv(folder / "new_rows.csv")
        return mlflow.pyfunc.load_model(model).predict(rows).tolist()


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_old_runs_and_models_work_after_each_move_and_nothing_returns(project, result, monkeypatch):
    expected = json.loads((project / "predicted.json").read_text())["churn"]
    run_ids, parent = [OLD_RUN], project.parent
    for name in (AWKWARD, "last"):
        project = project.rename(parent / name)
        run_ids.append(result.log("churn", project / "mlruns").run_id)
        store = store_in(project)
        assert [read_result(store, run_id).run_id for run_id in run_ids] == run_ids
        assert predicted_by("models:/churn/1", project, monkeypatch) == expected
        assert list(parent.iterdir()) == [project]


def test_a_copy_neither_writes_to_the_original_nor_reads_from_it(project, result):
    before = files(project)
    copy = shutil.copytree(project, project.with_name("copy"))
    result.log("churn", copy / "mlruns")
    assert files(project) == before
    shutil.rmtree(project)
    assert read_result(store_in(copy), OLD_RUN).best == "logistic"


def test_an_unfinished_run_goes_on_in_the_copy_though_the_original_has_finished_it(project):
    original = store_in(project)
    run_id = original.client.create_run(original.experiment_id("churn")).info.run_id
    copy = shutil.copytree(project, project.with_name("copy"))
    original.client.log_text(run_id, "done", "a.txt")
    assert store_in(copy).run(run_id).info.artifact_uri.startswith(f"{copy.as_uri()}/")


def test_a_store_with_no_artifacts_yet_follows_too(store, tmp_path):
    store.experiment_id("empty", create=True)
    moved = open_store(locate((tmp_path / "mlruns").rename(tmp_path / "runs")))
    assert {each.name: each.artifact_location for each in moved.client.search_experiments()} == {
        "empty": (tmp_path / "runs/artifacts").as_uri(),
        "Default": (tmp_path / "runs/artifacts/0").as_uri(),
    }


def test_artifacts_that_the_user_put_elsewhere_stay_there(project, result, tmp_path):
    places = {"disk": (tmp_path / "disk/artifacts").as_uri(), "bucket": "s3://bucket/artifacts"}
    places["sibling"] = (project / "mlruns-2/artifacts").as_uri()
    for name, place in places.items():
        store_in(project).client.create_experiment(name, place)
    run_id = result.log("disk", project / "mlruns").run_id
    moved = store_in(project.rename(tmp_path / "moved"))
    now = {name: moved.client.get_experiment_by_name(name).artifact_location for name in places}
    assert now == places
    assert read_result(moved, run_id).best == "lda"


def test_a_database_that_moves_alone_finds_old_artifacts_and_keeps_new_ones(project, result):
    (inner := project / "mlruns/inner").mkdir()
    (project / "mlruns/mlflow.db").rename(inner / "mlflow.db")
    run_id = result.log("churn", inner).run_id
    assert (inner / "artifacts" / run_id).is_dir()
    assert read_result(open_store(locate(inner)), OLD_RUN).best == "logistic"


def test_several_connections_may_be_first_to_open_a_moved_store(project):
    moved, together = project.rename(project.with_name("moved")), Barrier(4)

    def artifacts(_):
        together.wait(PATIENCE)
        return store_in(moved).run(OLD_RUN).info.artifact_uri

    with ThreadPoolExecutor(4) as pool:
        found = set(pool.map(artifacts, range(4)))
    assert found == {(moved / "mlruns/artifacts" / OLD_RUN / "artifacts").as_uri()}


@contextmanager
def read_only(database):
    """Permissions do not bind root, so root acts as another user."""
    user = os.geteuid()
    database.chmod(0o444)
    os.seteuid(user or 65534)
    try:
        yield
    finally:
        os.seteuid(user)


def test_a_moved_store_that_is_read_only_can_be_read(project):
    store_in(project)  # another user may be unable to import what this needs
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        moved = Path(shutil.move(project, folder))
        before = files(moved)
        with read_only(moved / "mlruns/mlflow.db"):
            store = store_in(moved)
            with pytest.raises(StoreError, match="readonly database"):
                store_in(moved, create=True)
        assert read_result(store, OLD_RUN).tracking_uri == str(locate(moved / "mlruns"))
        assert files(moved) == before


def test_with_a_database_server_artifacts_follow_a_move_but_not_a_copy(
    result, tmp_path, monkeypatch
):
    (first := tmp_path / "first").mkdir()
    with servers.postgres() as uri:
        monkeypatch.chdir(first)
        run_id = result.log(store=uri).run_id
        monkeypatch.chdir(shutil.copytree(first, tmp_path / "copy"))
        assert open_store(locate(uri)).run(run_id).info.artifact_uri.startswith(first.as_uri())
        monkeypatch.chdir(first.rename(tmp_path / "moved"))
        result.log(store=uri)
        assert read_result(open_store(locate(uri)), run_id).best == "lda"
    assert not first.exists()


def test_the_ui_and_a_whole_run_work_in_the_new_place(project, monkeypatch):
    moved = project.rename(project.with_name(AWKWARD))
    with servers.mlflow_ui(moved) as address:
        for path, query in [
            ("get-artifact", {"run_uuid": OLD_RUN, "path": "about.json"}),
            ("model-versions/get-artifact", {"name": "churn", "version": 1, "path": "MLmodel"}),
        ]:
            answer = httpx.get(f"{address}/{path}", params=query, timeout=PATIENCE, trust_env=False)
            assert answer.status_code == 200, answer.text
    with Command(moved) as outsample:
        outsample.json("run", "churn.yaml", "--jobs", 1)
    assert set(predicted_by("models:/churn/2", moved, monkeypatch)) == {"yes", "no"}
    assert list(moved.parent.iterdir()) == [moved]
