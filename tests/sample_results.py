"""Small evaluations for the tests of their views. Each is run once."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
from sklearn.datasets import load_diabetes, make_classification

import outsample
from outsample.api import run_plan
from outsample.config.schema import Config
from outsample.data.loading import load
from outsample.fitting.planning import make_plan
from outsample.system.compute import Compute
from tests.projects import table

HOSTILE = ["<script>alert(1)</script>", "$x$", "[red]", "a|b", "=1+1"]
FOLDS = {"kind": "kfold", "folds": 5, "repeats": 3}


def evaluate(models, signal=1.5, rows=150, **options):
    frame = table(signal, rows)
    options = {"method": FOLDS, "metrics": ["accuracy", "roc_auc"], "n_jobs": 1} | options
    return outsample.evaluate(models, frame[["a", "b"]], frame["y"], **options)


def run_config(folder, **keys):
    config = Config.parse({"methods": [FOLDS], "folder": folder} | keys)
    return run_plan(make_plan(load(config), config), Compute(1))


@cache
def two_classes():
    methods = {"train": "apparent", "cv": FOLDS, "boot": {"kind": "bootstrap", "repeats": 20}}
    return evaluate(["baseline", "tree", "logistic"], method=methods, metrics=None)


@cache
def analysed():
    """With every analysis."""
    return evaluate(
        ["baseline", "logistic"],
        rows=300,
        method=FOLDS | {"folds": 3, "repeats": 1},
        metrics=["roc_auc", {"net_benefit": 0.3}, "observed_over_expected"],
        by="b",
        inspect=["importance", "coefficients", "learning_curve", "chance"],
    )


@cache
def many_classes(classes=19):
    X, y = make_classification(
        20 * classes, 8, n_informative=8, n_redundant=0, n_classes=classes, random_state=0
    )
    labels = np.array([f"a long name for class {k:02}" for k in y])
    return outsample.evaluate(["baseline", "lda"], X, labels, method=FOLDS, n_jobs=1)


@cache
def regression():
    X, y = load_diabetes(return_X_y=True)
    return outsample.evaluate(["baseline", "ridge", "knn"], X, y, method=[FOLDS, "loo"], n_jobs=1)


@cache
def in_time():
    """120 days of sales that grow, so that no period is like the whole."""
    X = np.random.default_rng(0).normal(size=(120, 2))
    y = pd.Series(4000 + 10 * np.arange(120) + 300 * X[:, 0] + 100 * X[:, 1], name="sales")
    return outsample.evaluate(
        ["baseline", "ridge"],
        np.c_[X[:, 0], np.arange(120)],
        y,
        time=pd.date_range("2024-01-01", periods=120),
        method={"kind": "rolling", "folds": 4, "test_size": 20},
        metrics=["mae", "r2"],
        n_jobs=1,
    )


@cache
def unequal_repeats():
    """As under `repeats: auto`: lda stopped after two repeats, and tree after three."""
    long, short = evaluate("tree"), evaluate("lda", method=FOLDS | {"repeats": 2})
    about = evaluate(["tree", "lda"]).about
    method = about.methods["kfold"]
    methods = {"kfold": replace(method, params=method.params | {"repeats": "auto"})}
    tables = {
        name: pd.concat([getattr(each, name) for each in (long, short)], ignore_index=True)
        for name in ("estimates", "splits", "predictions", "rows")
    }
    return replace(long, about=replace(about, methods=methods), **tables)


@cache
def hostile():
    """Every name that a user chooses is markup in some language."""
    random = np.random.default_rng(0)
    y = pd.Series(HOSTILE * 20, name="*y* $\\oops$ \x1b[2J")
    X = pd.DataFrame(random.normal(size=(100, 5)) + np.eye(5)[np.arange(100) % 5], columns=HOSTILE)
    models = dict(zip(HOSTILE, ["lda", "logistic", "naive_bayes", "tree", "knn"], strict=True))
    method = {"<b>$\\oops$</b>": FOLDS}
    return outsample.evaluate(models, X, y, method=method, metrics=["accuracy"], n_jobs=1)
