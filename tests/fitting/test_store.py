"""No fit is made twice, and none is reused for other work."""

from uuid import uuid4

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from outsample.config.schema import Config
from outsample.data.loading import load
from outsample.estimates.repeats import fit_methods
from outsample.fitting import store as store_module
from outsample.fitting.driver import Driver
from outsample.fitting.keys import Keys
from outsample.fitting.planning import make_plan
from outsample.fitting.store import FitStore
from outsample.results.summary import summarise
from outsample.system.compute import Compute
from tests.projects import table
from tests.tripwire import Noisy

TABLES = ("estimates", "splits", "predictions", "rows", "comparisons", "findings")
FOLDS = {"kind": "kfold", "folds": 4, "repeats": 2}
FRAME = table().assign(shop=np.arange(60) // 3 * 7 % 20, day=np.arange(60))
DATA = {"target": "y", "features": ["a", "b"], "group": False}


@pytest.fixture
def run(tmp_path):
    """Evaluates with the store. Without a token, the run is a new one, and finishes."""

    def run(frame=FRAME, data=None, token=None, reuse=True, **keys):
        defaults = {"data": DATA | (data or {}), "models": ["logistic", "tree"], "methods": FOLDS}
        config = Config.parse(defaults | keys)
        plan = make_plan(load(config, frame), config)
        store = FitStore(tmp_path, plan, Keys(plan), token or uuid4().hex, reuse)
        with Driver(plan, Compute(jobs=1), store) as driver:
            held_out = fit_methods(driver)
        if not token:
            store.finish()
        return summarise(plan, held_out, driver.counts)

    return run


def assert_identical(first, second):
    for name in TABLES:
        pd.testing.assert_frame_equal(getattr(first, name), getattr(second, name), check_exact=True)


def with_threshold(threshold):
    return {kind: {"kind": kind, "threshold": threshold} for kind in ("logistic", "tree")}


@pytest.mark.parametrize(
    "keys",
    [
        {"methods": [FOLDS, "loo", "holdout", {"kind": "bootstrap", "repeats": 9}, "apparent"]},
        {"models": [{"kind": "svm", "tune": {"C": [0.1, 1]}}, "baseline"], "train_scores": True},
        {"data": {"test": 0.2, "group": "shop"}, "metrics": ["f1", get_scorer("accuracy")]},
        {
            "data": {"target": "day", "time": "shop"},
            "models": ["baseline", "ridge"],
            "methods": "rolling",
        },
        {
            "models": LogisticRegression(max_iter=1),
            "methods": FOLDS | {"interval": "conservative_z"},
        },
    ],
    ids=["methods", "tuned", "test set and scorer", "in time", "warnings and halves"],
)
def test_reused_and_refitted_runs_give_identical_tables(run, keys):
    made, reused = run(**keys), run(**keys)
    assert (made.fits.reused, reused.fits.made, reused.fits.reused) == (0, 0, made.fits.made)
    assert_identical(made, reused)


@pytest.mark.parametrize(
    ("keys", "made"),
    [
        ({"models": ["tree", "lda", "logistic"]}, 8),
        ({"models": {"renamed": "tree"}, "methods": {"cv": FOLDS}, "name": "other"}, 0),
        ({"metrics": ["brier", "mcc"]}, 0),
        ({"models": with_threshold(0.3)}, 0),
        ({"gate": {"at_least": 0.5}}, 0),
        ({"methods": FOLDS | {"repeats": 3}}, 8),
        ({"methods": FOLDS | {"repeats": 1}}, 0),
        ({"methods": [FOLDS, "holdout"]}, 2),
    ],
    ids=str,
)
def test_a_later_run_fits_only_what_changed(run, keys, made):
    run()
    later = run(**keys)
    assert later.fits.made == made
    refitted = run(**keys, reuse=False)
    assert refitted.fits.reused == 0
    assert_identical(later, refitted)


def changed(column, value):
    frame = FRAME.copy()
    frame.loc[59, column] = value
    return {"frame": frame}


def tuned(**keys):
    return {"models": {"m": {"kind": "logistic", "tune": {"C": [0.1, 1]}} | keys}}


def piped(*steps):
    return {"models": {"m": make_pipeline(*steps, LogisticRegression())}}


def cut_at(row):
    return {"methods": [(range(row), range(50, 55)), (range(row, 50), range(55, 60))]}


def rolling(**options):
    return {"data": {"time": "day"}, "methods": {"kind": "rolling", "folds": 2} | options}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({}, changed("b", FRAME.loc[59, "b"] + 1e-9)),
        ({}, changed("y", "yes" if FRAME.loc[59, "y"] == "no" else "no")),
        ({}, {"frame": FRAME[::-1]}),
        ({}, {"data": {"features": ["a"]}}),
        ({}, {"data": {"group": "shop"}}),
        ({}, {"data": {"test": 0.2}}),
        ({"data": {"positive": "yes"}}, {"data": {"positive": "no"}}),
        ({}, {"seed": 1}),
        ({}, {"train_scores": True}),
        ({}, {"methods": FOLDS | {"folds": 5}}),
        ({}, {"methods": FOLDS | {"stratify": False}}),
        ({"methods": "holdout"}, {"methods": {"kind": "holdout", "test_size": 0.3}}),
        (cut_at(30), cut_at(10)),
        (rolling(), rolling(gap=1)),
        (rolling(), rolling(window=15)),
        ({}, {"models": {"kind": "logistic", "params": {"C": 1 + 1e-12}}}),
        ({}, {"models": {"kind": "logistic", "preprocess": False}}),
        ({}, {"metrics": ["accuracy", get_scorer("f1_macro")]}),
        (tuned(), tuned(tune={"C": [0.1, 2]})),
        (tuned(), tuned() | {"metrics": "accuracy"}),
        (tuned() | {"metrics": "f1"}, tuned(threshold=0.3) | {"metrics": "f1"}),
        (piped(StandardScaler()), piped(StandardScaler(with_mean=False))),
        (piped(StandardScaler()), piped(StandardScaler().set_output(transform="pandas"))),
        (piped(FunctionTransformer(np.sin)), piped(FunctionTransformer(np.cos))),
    ],
)
def test_a_change_to_any_input_of_a_fit_misses_the_store(run, before, after):
    run(**before)
    assert run(**before).fits.made == 0
    assert run(**after).fits.reused == 0


def test_scikit_learns_own_settings_are_an_input(run):
    run()
    with config_context(working_memory=64):
        assert run().fits.reused == 0


@pytest.mark.parametrize(
    "keys",
    [
        {"models": Noisy()},
        piped(FunctionTransformer(lambda X: X + 1)),
        {"metrics": lambda model, X, y: model.score(X, y)},
        {"models": {"kind": "knn", "params": {"n_neighbors": 50}}},
    ],
    ids=["class", "lambda", "scorer", "failures"],
)
def test_the_users_own_code_and_failed_fits_resume_but_are_otherwise_refitted(run, tmp_path, keys):
    run(**keys)
    assert not list(tmp_path.iterdir())
    first = run(**keys, token="killed")
    assert first.fits.reused == run(**keys).fits.reused == 0
    resumed = run(**keys, token="killed")
    assert resumed.fits.made == 0
    assert_identical(first, resumed)


def test_a_threshold_that_a_shortcut_cannot_settle_is_left_to_real_fits(run):
    on_the_line = run(models="logistic").predictions["proba_yes"][0]
    keys = {"data": {"positive": "yes"}, "models": {"kind": "logistic", "threshold": on_the_line}}
    run(data=keys["data"], models="logistic")
    found = run(**keys)
    assert found.splits["path"][0] == "refit"
    assert_identical(found, run(**keys, reuse=False))
    assert set(run(data=keys["data"], models="logistic").splits["path"]) == {"exact"}


def flip_a_bit(file, other):
    content = bytearray(file.read_bytes())
    content[content.index(b"proba.npy") + 300] ^= 1
    file.write_bytes(content)


@pytest.mark.parametrize(
    "damage",
    [
        lambda file, other: file.write_bytes(file.read_bytes()[:500]),
        lambda file, other: file.write_bytes(b""),
        lambda file, other: file.write_bytes(other.read_bytes()),
        flip_a_bit,
    ],
    ids=["cut", "empty", "another entry", "one bit"],
)
def test_a_damaged_entry_is_refitted_and_mended(run, tmp_path, damage):
    whole = run()
    damage(*sorted(tmp_path.iterdir())[:2])
    later = run()
    assert (later.fits.made, later.fits.reused) == (4, 12)
    assert_identical(whole, later)
    assert run().fits.made == 0


def test_the_entries_used_longest_ago_make_room_within_the_budget(run, tmp_path, monkeypatch):
    monkeypatch.setattr(store_module, "MAX_STORED_BYTES", 4 * 32_768)  # a model takes two entries
    for kind in ("logistic", "tree", "logistic", "lda"):
        run(models=kind)
    assert [run(models=kind).fits.made for kind in ("logistic", "lda", "tree")] == [0, 0, 8]
    assert run(methods=FOLDS | {"repeats": 7}, seed=1).fits.made == 56
    assert len(list(tmp_path.iterdir())) == 4
