import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection as selection

from outsample import InputError, evaluate
from outsample.api import run_plan
from outsample.config.schema import Config
from outsample.data.loading import load
from outsample.fitting.planning import make_plan
from tests.evaluations import mixed_table, pairs_of, plan_of

X, Y = mixed_table(0, n=60, classes=0)
GROUPS = np.arange(60) // 3


def plan(folder, method, frame=None, models="ridge", **data):
    given = {"data": {"target": "y", **data}, "models": models, "methods": method}
    config = Config.parse({**given, "folder": folder})
    return make_plan(load(config, X.assign(y=Y) if frame is None else frame), config)


def listed(planned):
    (method,) = planned.methods.values()
    return [(sorted(train), sorted(test)) for train, test in method.splits]


@pytest.mark.parametrize(
    ("splitter", "design", "repeats"),
    [
        (selection.RepeatedKFold(n_splits=4, n_repeats=3, random_state=1), "folds", 3),
        (selection.GroupKFold(5), "folds", 1),
        (selection.LeaveOneGroupOut(), "loo", 1),
        (selection.ShuffleSplit(1, random_state=1), "single", 1),
        (selection.ShuffleSplit(4, test_size=0.5, random_state=1), "subsamples", 4),
    ],
)
def test_a_splitter_gives_its_own_splits(splitter, design, repeats):
    groups = GROUPS if "Group" in type(splitter).__name__ else None
    (method,) = plan_of(X, Y, groups, methods=splitter).methods.values()
    for ours, theirs in zip(method.splits, splitter.split(X, Y, groups), strict=True):
        assert [list(side) for side in ours] == [list(side) for side in theirs]
    assert (method.splits.design, method.splits.repeats) == (design, repeats)


def test_a_splitter_without_a_random_state_follows_the_seed():
    first, again = (pairs_of(X, Y, selection.KFold(shuffle=True)) for _ in range(2))
    assert list(first[0][1]) == list(again[0][1])


@pytest.mark.parametrize(
    ("method", "cause"),
    [
        ([([0, 1, 2], [2, 3])], "trains on rows that it tests"),
        ([([0, 1, 2], [60])], "row positions"),
        ([([0, 1, 2], [])], "both training rows and test rows"),
        (selection.KFold(shuffle=True), "one group"),
    ],
)
def test_splits_that_leak_or_make_no_sense_are_refused(method, cause):
    with pytest.raises(InputError, match=cause):
        evaluate("ridge", X, Y, method=method, groups=GROUPS)


@pytest.mark.parametrize("kind", ["kfold", "subsample", "bootstrap"])
def test_written_splits_replay_to_the_same_figures(tmp_path, kind):
    frame = X.assign(y=np.where(np.arange(60) % 10 == 9, np.nan, Y))
    drawn = plan(tmp_path, {"m": {"kind": kind, "repeats": 3}}, frame)
    drawn.methods["m"].splits.to_frame(drawn.dataset.rows).to_csv(tmp_path / "s.csv", index=False)
    replay = {"kind": "bootstrap" if kind == "bootstrap" else "predefined", "splits": "s.csv"}
    replayed = plan(tmp_path, {"m": replay}, frame)
    assert listed(replayed) == listed(drawn)
    assert list(run_plan(replayed).estimates["value"]) == list(run_plan(drawn).estimates["value"])


def test_rows_of_a_splits_file_count_the_tables_rows_even_those_without_a_target(tmp_path):
    (tmp_path / "s.csv").write_text("split,row,role\n0,0,test\n0,1,test\n0,2,test\n0,59,test\n")
    frame = X.assign(y=np.where(np.isin(np.arange(60), [1, 59]), np.nan, Y))
    result = run_plan(plan(tmp_path, {"kind": "predefined", "splits": "s.csv"}, frame))
    assert list(result.predictions["row"]) == [0, 2]
    assert list(result.predictions["actual"]) == [Y[0], Y[2]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b\n1,2\n", "split,row,role"),
        ("split,row,role\n0,60,test\n", "Rows count from 0 to 59"),
        ("split,row,role\n0,1,valid\n", '"valid". Use train or test'),
        ("", "s.csv"),
    ],
)
def test_a_bad_splits_file_is_named(tmp_path, text, cause):
    (tmp_path / "s.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        plan(tmp_path, {"kind": "predefined", "splits": "s.csv"})


def test_a_column_of_folds_splits_as_in_scikit_learn_and_is_no_feature(tmp_path):
    fold = np.arange(60) % 4 - 1
    planned = plan(tmp_path, {"kind": "predefined", "column": "fold"}, X.assign(y=Y, fold=fold))
    assert listed(planned) == [
        (list(a), list(b)) for a, b in selection.PredefinedSplit(fold).split()
    ]
    assert "fold" not in planned.dataset.features


@pytest.mark.parametrize("role", ["group", "time", None])
def test_the_test_set_is_set_aside_first_and_scores_every_model(tmp_path, role):
    frame = X.assign(y=Y, key=np.random.default_rng(0).permutation(GROUPS))
    data = {role: "key"} if role else {}
    result = run_plan(plan(tmp_path, None, frame, ["baseline", "ridge"], test=0.25, **data))
    final = result.predictions[result.predictions["method"] == "test"]
    assert list(final["model"]) == ["baseline"] * 15 + ["ridge"] * 15
    used = result.rows.loc[result.rows["method"] != "test", "row"]
    assert sorted({*used, *final["row"]}) == list(range(60))
    assert not set(used) & set(final["row"])
    if role:
        assert not set(frame["key"][used]) & set(frame["key"][final["row"]])
    if role == "time":
        assert frame["key"][used].max() < frame["key"][final["row"]].min()


def test_a_second_file_is_the_test_set_and_gets_an_interval(tmp_path):
    frame = X.assign(y=Y)
    frame[40:].to_csv(tmp_path / "new.csv", index=False)
    result = run_plan(plan(tmp_path, "kfold", frame[:40], test="new.csv"))
    direct = evaluate("ridge", X, Y, method=[(range(40), range(40, 60))]).estimates
    final = result.estimates[result.estimates["method"] == "test"].reset_index()
    pd.testing.assert_series_equal(final["value"], direct["value"])
    headline = final[final["headline"]]
    assert ((headline["low"] < headline["value"]) & (headline["value"] < headline["high"])).all()
