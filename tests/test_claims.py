"""What the README tells a reader to expect, on mtcars and the tables that scikit-learn ships.

The match with R is in test_reference.py, and the README's examples run in test_docs.py.
"""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_diabetes, load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics import accuracy_score, root_mean_squared_error
from sklearn.model_selection import KFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from outsample import evaluate
from outsample.core.finding import LEAKS
from tests.data.tables import found, loaded
from tests.evaluations import estimate, per_split
from tests.mtcars import CARS, MTCARS
from tests.peers import behind_preprocessing, preprocessing

CANCER = load_breast_cancer(return_X_y=True, as_frame=True)
DIABETES = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
WINE = load_wine(return_X_y=True, as_frame=True)
FOLDS = KFold(5, shuffle=True, random_state=0)


@pytest.mark.parametrize(
    ("table", "kind", "estimator", "metric"),
    [
        (CANCER, "lda", LinearDiscriminantAnalysis(), "roc_auc"),
        (CANCER, "tree", DecisionTreeClassifier(random_state=0), "balanced_accuracy"),
        (WINE, "knn", KNeighborsClassifier(), "accuracy"),
        (DIABETES, "ridge", Ridge(), "r2"),
    ],
    ids=["lda", "tree", "knn", "ridge"],
)
def test_per_split_values_equal_scikit_learns(table, kind, estimator, metric):
    X, y = table
    result = evaluate(kind, X, y, method=FOLDS, metrics=metric, n_jobs=1)
    expected = cross_val_score(behind_preprocessing(estimator, X), X, y, cv=FOLDS, scoring=metric)
    assert per_split(result, metric) == pytest.approx(expected)


def test_preprocessing_is_learned_inside_each_split():
    X, y = CARS[["wt", "hp", "qsec"]].copy(), CARS["mpg"]
    X.loc[::4, "wt"] = np.nan
    inside = cross_val_score(behind_preprocessing(Ridge(), X), X, y, cv=FOLDS)
    beforehand = cross_val_score(Ridge(), preprocessing(X).fit_transform(X), y, cv=FOLDS)
    assert inside != pytest.approx(beforehand, abs=0.01)
    result = evaluate("ridge", X, y, method=FOLDS, metrics="r2", n_jobs=1)
    assert per_split(result, "r2") == pytest.approx(inside)


def test_tuning_never_sees_a_splits_test_rows():
    X, y = DIABETES
    train, test = np.arange(100), np.arange(100, len(y))
    model = {"kind": "ridge", "tune": {"alpha": [0.1, 10, 1e6]}}

    def tuned(y):
        result = evaluate(model, X, y, method=[(train, test)], metrics="rmse", n_jobs=1)
        (split,) = result.splits.itertuples()
        return json.loads(split.params)["alpha"], split.inner_value

    def shuffled(rows):
        changed = y.to_numpy().copy()
        changed[rows] = np.random.default_rng(0).permutation(changed[rows])
        return changed

    # Where the target is noise the heaviest penalty wins, so the choice shows which rows were seen.
    assert tuned(shuffled(train))[0] == 1e6
    assert tuned(y)[0] < 1e6
    assert tuned(shuffled(test)) == tuned(y)


@pytest.mark.parametrize(
    ("source", "target"),
    [
        (MTCARS, "am"),
        (MTCARS, "mpg"),
        *((f"sklearn:{name}", "target") for name in ("breast_cancer", "diabetes", "iris", "wine")),
    ],
    ids=["am", "mpg", "breast_cancer", "diabetes", "iris", "wine"],
)
def test_a_sound_table_raises_no_false_alarm(source, target):
    dataset = loaded(source, target)
    assert [each.code for each in dataset.findings if each.code in (*LEAKS, "missing_code")] == []


@pytest.mark.parametrize(
    ("code", "column", "values"),
    [
        ("target_leak", "log_progression", np.log(DIABETES[1])),
        ("repeated_id", "patient_id", [f"P{row // 2:04}" for row in range(442)]),
        ("dates_without_time", "visit", pd.date_range("2020-01-01", periods=442)),
    ],
    ids=["target_leak", "repeated_id", "dates_without_time"],
)
def test_a_leaking_column_is_named(code, column, values):
    X, y = DIABETES
    dataset = loaded(
        X.assign(y=y, **{column: values}), group=False
    )  # or the id would group the rows
    assert [each.column for each in found(dataset, code)] == [column]


def test_copied_rows_are_named():
    table = DIABETES[0].assign(y=DIABETES[1])
    copied = pd.concat([table, table.head(40)], ignore_index=True)
    (finding,) = found(loaded(copied, duplicates="apart"), "duplicate_rows")
    assert "40" in finding.message


@pytest.mark.parametrize(
    ("table", "kind", "estimator", "metric", "score"),
    [
        (CANCER, "lda", LinearDiscriminantAnalysis(), "accuracy", accuracy_score),
        (DIABETES, "linear", LinearRegression(), "rmse", root_mean_squared_error),
    ],
    ids=["accuracy", "rmse"],
)
def test_the_default_interval_covers_on_small_samples(table, kind, estimator, metric, score):
    """The truth for a sample is the score, on all other rows, of a model fitted on that sample."""
    X, y = table[0].to_numpy()[:, :10], table[1].to_numpy()
    covered = []
    for seed in range(100):
        sample, rest = np.split(np.random.default_rng(seed).permutation(len(y)), [80])
        truth = score(y[rest], estimator.fit(X[sample], y[sample]).predict(X[rest]))
        result = evaluate(kind, X[sample], y[sample], metrics=metric, seed=seed, n_jobs=1)
        interval = estimate(result, metric)
        covered.append(interval.low <= truth <= interval.high)
    assert np.mean(covered) >= 0.91


def test_the_bootstrap_of_a_tree_gets_no_interval_and_says_why():
    result = evaluate("tree", CARS[["wt", "hp"]], CARS["mpg"], method="bootstrap", n_jobs=1)
    assert result.estimates[["low", "high"]].isna().all(axis=None)
    assert estimate(result, "rmse").note


def test_evaluate_writes_no_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    assert evaluate(["baseline", "ridge"], *DIABETES, n_jobs=1).best == "ridge"
    assert list(tmp_path.iterdir()) == []
