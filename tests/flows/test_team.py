"""Shared servers: MLflow on PostgreSQL, Prefect and Dask."""

import json
import os
import signal

import httpx
import pytest

from outsample.core.errors import InputError
from outsample.system.ports import HOST, free_port
from outsample.tracking.location import locate
from outsample.tracking.store import open_store
from tests import servers
from tests.commands import finish, wait_for
from tests.projects import NEVER, assert_whole, figures, fits, hold, make_project, parents
from tests.servers import PASSWORD, ask_prefect

RUN = ("run", "run.yaml", "--json")


@pytest.fixture(scope="module")
def database():
    with servers.postgres() as url:
        yield url


def with_password(address):
    return address.replace("://", f"://ann:{PASSWORD}@")


def test_runs_at_once_reach_postgres_whole_and_no_record_holds_the_password(
    outsample, database, team_prefect, tmp_path_factory
):
    served = tmp_path_factory.mktemp("server")
    with servers.mlflow(served, database) as address:
        make_project(outsample.folder, tracking={"uri": with_password(address), "register": "m"})
        outsample.env |= team_prefect
        finished = [finish(process) for process in [outsample.start(*RUN) for _ in range(2)]]
        finished.append(outsample("run", "table.csv", "--target", "y", "--store", database))
        assert [(done.returncode, done.stderr) for done in finished] == [(0, "")] * 3
        with pytest.raises(InputError, match="a tracking server keeps the artifacts"):
            open_store(locate(database)).experiment_id("run")
        store = open_store(locate(address))
        for done in finished[:2]:
            printed = json.loads(done.stdout)
            assert_whole(store.client, printed, outsample.folder)
            where = {"run_id": printed["run_id"], "path": "report.html"}
            report = httpx.get(f"{address}/get-artifact", params=where, trust_env=False)
            assert "log_loss" in report.raise_for_status().text
        records = [run.to_dictionary() for run in store.search(store.experiment_id("run"), "")]
        records += store.client.search_model_versions()
    records += [done.stdout for done in finished]
    for kind in ("flow_runs", "task_runs", "logs", "artifacts"):
        records += ask_prefect(team_prefect, kind)
    files = [*served.glob("served/**/*"), *outsample.folder.glob("mlruns/**/*")]
    records += [file.read_bytes() for file in files if file.is_file()]
    assert PASSWORD not in str(records)


def test_an_unreachable_tracking_server_is_named_before_fitting(outsample):
    make_project(outsample.folder)
    address = f"http://{HOST}:{free_port()}"
    done = outsample(*RUN, "--store", with_password(address))
    assert (done.returncode, done.stdout) == (1, "")
    assert address.removeprefix("http://") in done.stderr
    assert len(done.stderr.splitlines()) == 1
    assert PASSWORD not in done.stderr
    assert fits(outsample.folder) == []


def test_results_outlive_the_tracking_server_and_are_stored_by_the_rerun(
    outsample, store, team_prefect
):
    folder, port = outsample.folder, free_port()
    make_project(folder, methods={"cv": {"kind": "kfold", "repeats": 6}})
    outsample.env |= team_prefect
    hold(folder, 40)
    with servers.mlflow(folder, store.location.uri, port) as address:
        arguments = (*RUN, "--jobs", 1, "--store", with_password(address))
        process = outsample.start(*arguments)
        wait_for((folder / "held").exists)
    hold(folder, NEVER)
    done = finish(process)
    assert done.returncode == 1
    assert "The results are kept" in done.stderr
    assert len(done.stderr.splitlines()) == 1
    fitted = fits(folder)
    with servers.mlflow(folder, store.location.uri, port):
        printed = outsample.json(*arguments)
        served = open_store(locate(address))
        assert_whole(served.client, printed, folder)
        assert len(parents(served)) == 1
    assert figures(printed) == figures(json.loads(done.stdout))
    assert fits(folder) == fitted
    told = [ask_prefect(team_prefect, kind) for kind in ("flow_runs", "task_runs", "logs")]
    assert "cannot use the MLflow store" in str(told)
    assert PASSWORD not in done.stderr + str(told)


def test_dask_gives_the_local_numbers_although_a_worker_is_killed(outsample, tmp_path_factory):
    folder = outsample.folder
    methods = {"cv": {"kind": "kfold", "repeats": 6}, "boot": {"kind": "bootstrap", "repeats": 40}}
    make_project(folder, methods=methods)
    local = outsample.json("run", "run.yaml", "--no-track")
    (folder / "fits").write_text("")
    hold(folder, 30)
    with servers.dask(tmp_path_factory.mktemp("dask")) as address:
        process = outsample.start(*RUN, "--dask", address)
        held = folder / "held"
        worker = int(wait_for(lambda: held.exists() and held.read_text()))
        assert worker not in [each.pid for each in outsample.processes()]
        os.kill(worker, signal.SIGKILL)
        hold(folder, NEVER)
        done = finish(process)
    assert (done.returncode, done.stderr) == (0, "")
    assert figures(json.loads(done.stdout)) == figures(local)
    assert len({line.split()[0] for line in fits(folder)}) == 2
