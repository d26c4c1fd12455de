import os

import pytest

from outsample.config.schema import Config
from outsample.fitting.checkpoints import claim, work_key
from outsample.fitting.fit import fit_batch
from outsample.fitting.workspace import Workspace
from outsample.job import Job
from tests.projects import table


def job_of(frame=None, **keys):
    config = Config.parse({"data": {"target": "y"}, "models": ["tree"]} | keys)
    return Job(config, table() if frame is None else frame)


def key_of(job, store="here"):
    return work_key(job.plan, job.config, store)


@pytest.fixture(scope="module")
def record():
    plan = job_of().plan
    return fit_batch(Workspace(plan), plan.methods["kfold"].batches[0])


def test_any_change_to_the_work_changes_its_key():
    changed = table()
    changed.loc[59, "b"] += 1e-9
    keys = [
        key_of(job_of()),
        key_of(job_of(), store="there"),
        key_of(job_of(changed)),
        key_of(job_of(seed=1)),
        key_of(job_of(metrics=["f1"])),
        key_of(job_of(models={"tree": {"kind": "tree", "params": {"max_depth": 2}}})),
    ]
    assert len(set(keys)) == len(keys)
    assert key_of(job_of()) == keys[0]


def test_a_newly_installed_package_changes_the_key(tmp_path, monkeypatch):
    monkeypatch.setattr("site.USER_SITE", str(tmp_path))
    before = key_of(job_of())
    (tmp_path / "newer-2.0.dist-info").mkdir()
    assert key_of(job_of()) != before


def test_two_runs_at_once_share_nothing_and_a_later_one_takes_up_what_is_left(tmp_path, record):
    root = tmp_path / "checkpoints"
    with claim(root, "key") as first:
        first.save(record)
        with claim(root, "key") as second:
            assert second.token != first.token
            assert second.load(record.batch) is None
            second.clear()
    with claim(root, "key") as later:
        assert later.token == first.token
        assert later.load(record.batch).batch == record.batch
        later.clear()
    assert not list(root.iterdir())


def test_a_damaged_file_counts_as_not_fitted(tmp_path, record):
    with claim(tmp_path / "checkpoints", "key") as checkpoint:
        checkpoint.save(record)
        os.truncate(checkpoint.folder / record.batch.key, 100)
        assert checkpoint.load(record.batch) is None


def test_batches_that_nobody_came_back_for_are_removed(tmp_path):
    with claim(tmp_path / "checkpoints", "old") as old:
        os.utime(old.folder, (0, 0))
    with claim(tmp_path / "checkpoints", "new"):
        assert not old.folder.exists()
