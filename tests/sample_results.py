"""Small evaluations for the tests of their views. Each is run once."""

from functools import cache

import numpy as np
import pandas as pd
from sklearn.datasets import load_diabetes, make_classification

import outsample
from tests.projects import table

HOSTILE = ["<script>alert(1)</script>", "$x$", "[red]", "a|b", "=1+1"]
FOLDS = {"kind": "kfold", "folds": 5, "repeats": 3}


def evaluate(models, signal=1.5, rows=150, **options):
    frame = table(signal, rows)
    options = {"method": FOLDS, "metrics": ["accuracy", "roc_auc"], "n_jobs": 1} | options
    return outsample.evaluate(models, frame[["a", "b"]], frame["y"], **options)


@cache
def two_classes():
    methods = {"train": "apparent", "cv": FOLDS, "boot": {"kind": "bootstrap", "repeats": 20}}
    return evaluate(["baseline", "tree", "logistic"], method=methods, metrics=None)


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
def hostile():
    """Every name that a user chooses is markup in some language."""
    random = np.random.default_rng(0)
    y = pd.Series(HOSTILE * 20, name="*y* $\\oops$ \x1b[2J")
    X = pd.DataFrame(random.normal(size=(100, 5)) + np.eye(5)[np.arange(100) % 5], columns=HOSTILE)
    models = dict(zip(HOSTILE, ["lda", "logistic", "naive_bayes", "tree", "knn"], strict=True))
    method = {"<b>$\\oops$</b>": FOLDS}
    return outsample.evaluate(models, X, y, method=method, metrics=["accuracy"], n_jobs=1)
