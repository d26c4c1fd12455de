"""Shortcuts against real refits behind scikit-learn's own transformers."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from outsample import evaluate
from tests.evaluations import mixed_table, pairs_of, plan_of
from tests.peers import behind_preprocessing

pytestmark = pytest.mark.filterwarnings("ignore")

METHODS = [
    {"kind": "kfold", "folds": 4, "repeats": 1},
    {"kind": "bootstrap", "repeats": 4},
    {"kind": "rolling", "folds": 2},
    "loo",
]
MODELS = [
    ("linear", {}, 0),
    ("ridge", {}, 0),
    ("ridge", {"alpha": 1e-4}, 0),
    ("baseline", {}, 0),
    ("knn", {"n_neighbors": 3}, 0),
    ("baseline", {}, 3),
    ("logistic", {}, 2),
    ("logistic", {"C": 100, "class_weight": "balanced"}, 2),
    ("logistic", {"C": np.inf}, 2),
    ("logistic", {}, 3),
    ("lda", {}, 2),
    ("lda", {}, 3),
    ("naive_bayes", {}, 3),
    ("knn", {}, 2),
]


# Where every split rightly needs a real fit, because its answer depends on the solver.
UNPENALISED_LOGISTIC = ("logistic", {"C": np.inf})
ALWAYS_REFITTED = {
    "nearly collinear": [("linear", {}), ("lda", {}), UNPENALISED_LOGISTIC],
    "one row varies": [("naive_bayes", {}), UNPENALISED_LOGISTIC],
    "outlier": [("naive_bayes", {}), UNPENALISED_LOGISTIC],
    "rare level": [UNPENALISED_LOGISTIC],
    "few values": [("knn", {}), ("knn", {"n_neighbors": 3})],
}


def awkward(X, trouble, rng):
    n = len(X)
    first = np.arange(n) == rng.integers(n)
    clean = rng.normal(size=n)
    return X.assign(
        **{
            "none": {},
            "collinear": {"u": clean, "v": 2 * clean + 1e4 * X["tiny"]},
            "nearly collinear": {"u": clean, "v": clean + 1e-6 * rng.normal(size=n)},
            "constant": {"u": 0.1, "v": np.nan},
            "one row varies": {"u": first * 1.0},
            "one row is present": {
                "u": np.where(first, 2.0, np.nan),
                "v": np.where(first, 1, clean),
            },
            "outlier": {"u": np.where(first, 1e7, clean)},
            "rare level": {"w": np.where(first, "rare", "usual").astype(object)},
            "few values": {"a": rng.integers(2, size=n), "big": rng.integers(3, size=n), "tiny": 0},
        }[trouble]
    )


def assert_same_as_refits(model, estimator, X, y, method, rows=slice(None)):
    time = np.arange(len(y)) if "rolling" in str(method) else None
    result = evaluate(model, X, y, method=method, time=time, n_jobs=1)
    by_split = dict(list(result.predictions.groupby("split")))
    pairs = list(enumerate(pairs_of(X, y, method, time=time)))
    exact = result.splits.drop_duplicates("split")["path"].to_numpy() == "exact"
    for number, (train, test) in pairs[rows]:
        fitted = clone(estimator).fit(X.iloc[train], y[train])
        ours = by_split[number]
        assert list(ours["row"]) == list(test)
        expected = fitted.predict(X.iloc[test])
        assert ours["predicted"].to_numpy() == pytest.approx(expected, rel=1e-6, abs=1e-6)
        if hasattr(fitted, "predict_proba"):
            proba = ours.filter(like="proba_").to_numpy()[:, fitted.classes_]
            assert proba == pytest.approx(fitted.predict_proba(X.iloc[test]), abs=1e-6)
    return exact


def peer(kind, params, X, y):
    model = {"kind": kind, "params": params}
    return model, behind_preprocessing(plan_of(X, y, models=model).models[kind].estimator, X)


@pytest.mark.parametrize(("kind", "params", "classes"), MODELS, ids=str)
def test_shortcuts_run_and_agree_under_every_method(kind, params, classes):
    X, y = mixed_table(3, 150, classes)
    for method in METHODS:
        if kind == "baseline" and not classes and "rolling" in str(method):
            continue  # the last value is a real fit
        rows = slice(None, None, 30 if method == "loo" else 1)
        assert assert_same_as_refits(*peer(kind, params, X, y), X, y, method, rows).mean() >= 0.5


@pytest.mark.parametrize(
    "trouble",
    [
        "collinear",
        "nearly collinear",
        "constant",
        "one row varies",
        "one row is present",
        "outlier",
        "rare level",
        "few values",
    ],
)
@pytest.mark.parametrize(("kind", "params", "classes"), MODELS, ids=str)
def test_awkward_columns_never_change_an_answer(kind, params, classes, trouble):
    seed = len(trouble) + len(kind) + classes
    X, y = mixed_table(seed, 90, classes)
    X = awkward(X, trouble, np.random.default_rng(seed + 100))
    exact = np.concatenate(
        [assert_same_as_refits(*peer(kind, params, X, y), X, y, method) for method in METHODS[:2]]
    )
    if (kind, params) in ALWAYS_REFITTED.get(trouble, []):
        assert not exact.any()
    else:
        assert exact.mean() >= 0.5


def test_a_row_of_leverage_one_is_refitted_and_the_others_are_not():
    X, y = mixed_table(0, 30, 0, missing=False)
    X["flag"] = np.arange(30) == 7
    X = X.astype({"flag": float})
    exact = assert_same_as_refits(*peer("linear", {}, X, y), X, y, "loo")
    assert list(np.flatnonzero(~exact)) == [7]


def test_separable_training_sets_are_refitted():
    X = pd.DataFrame({"x": np.arange(20.0)})
    y = (np.arange(20) > 9).astype(int)
    y[3] = 1
    result = evaluate({"kind": "logistic", "params": {"C": np.inf}}, X, y, method="loo")
    assert set(result.splits.loc[result.splits["path"] == "refit", "split"]) == {3}


@pytest.mark.parametrize(("rows", "refitted"), [(30, []), (60, [4])])
def test_a_huge_target_does_not_swamp_the_other_rows(rows, refitted):
    """A short table's training sets are summed. A longer one's are found by subtraction."""
    X, y = mixed_table(0, rows, 0)
    y[4] = 1e15
    exact = assert_same_as_refits(*peer("ridge", {}, X, y), X, y, "loo", slice(3, 6))
    assert list(np.flatnonzero(~exact)) == refitted


@pytest.mark.parametrize(
    ("estimator", "missing"),
    [
        (Ridge(30), False),
        (LinearRegression(), False),
        (make_pipeline(StandardScaler(), Ridge(30)), False),
        (make_pipeline(StandardScaler(), LinearRegression()), False),
        (make_pipeline(SimpleImputer(), StandardScaler(), Ridge()), True),
        (make_pipeline(SimpleImputer(), Ridge()), True),
    ],
    ids=str,
)
@pytest.mark.parametrize("well_scaled", [True, False])
def test_a_users_own_least_squares_is_served(estimator, missing, well_scaled):
    X, y = mixed_table(4, 60, 0, missing)
    X = X.select_dtypes("number") * ([1, 1e-2, 1e4] if well_scaled else 1)
    model = {"kind": estimator, "preprocess": False}
    for method in METHODS[:3]:
        exact = assert_same_as_refits(model, estimator, X, y, method)
        # On columns of such different sizes, LinearRegression drops a direction.
        drops = isinstance(estimator, LinearRegression) and not well_scaled
        assert list(exact) == [not drops] * len(exact)


@pytest.mark.parametrize(
    "estimator",
    [
        Ridge(fit_intercept=False),
        Ridge(positive=True),
        LogisticRegression(),
        type("Mine", (Ridge,), {})(),
    ],
    ids=str,
)
def test_anything_else_is_really_refitted(estimator):
    X, y = mixed_table(5, 60, 2 if hasattr(estimator, "C") else 0)
    peer = behind_preprocessing(estimator, X)
    assert not assert_same_as_refits(estimator, peer, X, y, METHODS[0]).any()
