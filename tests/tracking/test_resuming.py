import os

from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from outsample.config.schema import Config
from outsample.fitting.keys import Keys
from outsample.flows.checking import checked
from outsample.tracking.resuming import claim, work_key
from tests.projects import table


def key_of(frame=None, store="here", **keys):
    config = Config.parse({"data": {"target": "y"}, "models": ["tree"]} | keys)
    plan, _ = checked(config, None, table() if frame is None else frame)
    return work_key(plan, Keys(plan), store)


def with_function(function):
    kind = make_pipeline(FunctionTransformer(), LogisticRegression())
    return {"m": {"kind": kind, "params": {"functiontransformer__func": function}}}


def scaled_by(factor):
    return lambda X: X * factor


def test_any_change_to_the_work_changes_its_key():
    changed = table()
    changed.loc[59, "b"] += 1e-9
    keys = [
        key_of(),
        key_of(store="there"),
        key_of(changed),
        key_of(seed=1),
        key_of(metrics=["f1"]),
        key_of(models={"tree": {"kind": "tree", "params": {"max_depth": 2}}}),
        key_of(models=with_function(lambda X: X + 1)),
        key_of(models=with_function(lambda X: X - 1)),
        key_of(models=with_function(scaled_by(2))),
        key_of(models=with_function(scaled_by(3))),
    ]
    assert len(set(keys)) == len(keys)
    assert (key_of(), key_of(models=with_function(scaled_by(3)))) == (keys[0], keys[-1])


def test_a_newly_installed_package_changes_the_key(tmp_path, monkeypatch):
    monkeypatch.setattr("site.USER_SITE", str(tmp_path))
    before = key_of()
    (tmp_path / "newer-2.0.dist-info").mkdir()
    assert key_of() != before


def test_two_runs_at_once_share_nothing_and_a_later_one_takes_up_what_is_left(tmp_path):
    folder = tmp_path / "unfinished"
    with claim(folder, "work", resume=True) as first, claim(folder, "work", resume=True) as second:
        assert second.token != first.token
        second.finish()
    with claim(folder, "work", resume=False) as afresh:
        assert afresh.token != first.token
        afresh.finish()
    with claim(folder, "work", resume=True) as later:
        assert later.token == first.token
        later.finish()
    assert not list(folder.iterdir())


def test_a_run_that_nobody_came_back_for_is_forgotten(tmp_path):
    with claim(tmp_path / "unfinished", "old", resume=True) as old:
        os.utime(old.mark, (0, 0))
    with claim(tmp_path / "unfinished", "new", resume=True):
        assert not old.mark.exists()
