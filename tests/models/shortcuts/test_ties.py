"""Seeded properties of every shortcut, on tables where predictions tie."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import rankdata
from sklearn.linear_model._base import LinearClassifierMixin

from outsample import evaluate
from outsample.metrics.catalog import METRICS
from outsample.models.shortcuts.solving import Solver
from tests.evaluations import mixed_table, pairs_of
from tests.models.shortcuts.tables import SHAPES, tied_table

pytestmark = pytest.mark.filterwarnings("ignore")

SEEDS = range(1)
KFOLD = {"kind": "kfold", "folds": 4, "repeats": 1}
BOOTSTRAP = {"kind": "bootstrap", "repeats": 3}
MODELS = [
    ("baseline", {}, 0),
    ("baseline", {}, 3),
    ("linear", {}, 0),
    ("ridge", {}, 0),
    ("knn", {"n_neighbors": 3}, 0),
    ("knn", {}, 2),
    ("logistic", {}, 2),
    ("logistic", {"C": 100, "class_weight": "balanced"}, 2),
    ("logistic", {"C": np.inf}, 2),
    ("logistic", {"class_weight": "balanced"}, 3),
    ("lda", {}, 2),
    ("lda", {}, 3),
    ("naive_bayes", {}, 2),
    ("naive_bayes", {}, 3),
]
every_model = pytest.mark.parametrize(("kind", "params", "classes"), MODELS, ids=str)


@pytest.fixture(autouse=True)
def real_fits_give_copies_one_score(monkeypatch):
    """BLAS rounds a row by its position, so scikit-learn is asked about each distinct row once."""
    score = LinearClassifierMixin.decision_function

    def once(self, X):
        distinct, which = np.unique(X, axis=0, return_inverse=True)
        return score(self, distinct)[which]

    monkeypatch.setattr(LinearClassifierMixin, "decision_function", once)


def run(model, X, y, method, classes, metrics=None):
    task = "classification" if classes else "regression"
    return evaluate(model, X, y, method=method, metrics=metrics, task=task, n_jobs=1)


def refitted(*arguments):
    """The same run, with every split left to a real fit."""
    solve = Solver.solve

    def give_up(self, shortcut):
        solved = solve(self, shortcut)
        solved.safe[:] = False
        return solved

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Solver, "solve", give_up)
        result = run(*arguments)
    assert not exact(result).any()
    return result


def exact(result):
    return result.splits.drop_duplicates("split")["path"].to_numpy() == "exact"


def predicted(result, split):
    rows = result.predictions[result.predictions["split"] == split]
    proba = rows.filter(like="proba_")
    return (proba if proba.shape[1] else rows[["predicted"]]).to_numpy()


@every_model
def test_every_figure_is_that_of_real_fits(kind, params, classes):
    model, served = {"kind": kind, "params": params}, []
    metrics = [name for name, each in METRICS.items() if each.fits(classes)]
    for seed in SEEDS:
        for turn, shape in enumerate(SHAPES, seed + len(kind) + classes):
            method = [KFOLD, BOOTSTRAP, KFOLD, "loo"][turn % 4]
            X, y = tied_table(shape, seed, classes, n=36 if method == "loo" else 60)
            ours = run(model, X, y, method, classes, metrics)
            real = refitted(model, X, y, method, classes, metrics)
            for table in ("splits", "estimates"):
                expected = getattr(real, table)["value"].to_numpy()
                found = getattr(ours, table)["value"].to_numpy()
                assert found == pytest.approx(expected, 1e-6, 1e-6, nan_ok=True), (seed, shape)
            served.append(exact(ours).mean())
    assert max(served) >= 0.25


@every_model
def test_held_out_labels_change_no_rank_and_no_digit(kind, params, classes):
    model, served = {"kind": kind, "params": params}, []
    for seed in SEEDS:
        tables = [tied_table(shape, seed, classes) for shape in SHAPES]
        for X, y in [*tables, mixed_table(seed, 120, classes)]:
            pairs = pairs_of(X, y, KFOLD)
            held_out, changed = pairs[0][1], y.copy()
            changed[held_out] = (y[held_out] + 1) % classes if classes else -1e6 * y[held_out]
            before, after = (run(model, X, each, pairs, classes) for each in (y, changed))
            a, b = predicted(before, 0), predicted(after, 0)
            assert (rankdata(a, axis=0) == rankdata(b, axis=0)).all(), (seed, list(X))
            if exact(before)[0] and exact(after)[0]:
                served.append(np.abs(a - b).max())
    # Only logistic starts from something that has seen the labels.
    assert max(served) <= (1e-12 if kind == "logistic" else 0)


@every_model
def test_a_label_that_is_left_out_alone_leaves_only_rounding(kind, params, classes):
    X, y = mixed_table(7, 120, classes)
    changed = y.copy()
    changed[5] = (y[5] + 1) % classes if classes else 2 * y[5]
    model = {"kind": kind, "params": params}
    before, after = (run(model, X, each, "loo", classes) for each in (y, changed))
    assert exact(before)[5] and exact(after)[5]
    assert predicted(before, 5) == pytest.approx(predicted(after, 5), rel=0, abs=1e-12)


@pytest.mark.parametrize(("kind", "classes"), [("ridge", 0), ("logistic", 2), ("logistic", 3)])
@pytest.mark.parametrize("method", [KFOLD, BOOTSTRAP], ids=["kfold", "bootstrap"])
def test_unseen_levels_and_copies_tie_without_a_refit(kind, classes, method):
    X, y = tied_table("unseen", 3, classes, n=83)
    if method is BOOTSTRAP:
        X = X[["colour"]]  # it also predicts training rows, whose lone levels mirror each other
    result = run(kind, X, y, method, classes)
    assert exact(result).any()
    for split in np.flatnonzero(exact(result)):
        assert len(np.unique(predicted(result, split), axis=0)) == X["colour"].nunique()


def test_levels_with_equal_counts_are_left_to_a_real_fit():
    X = pd.DataFrame({"shop": list("aaabbbcccc" + "abc" + "ac")})
    y = np.array([1, 1, 0, 1, 0, 1, 0, 0, 0, 1, 1, 0, 0, 0, 1])
    train = np.arange(10)
    both, one = (train, np.arange(10, 13)), (np.arange(1, 10), np.arange(13, 15))
    assert list(exact(run("logistic", X, y, [both, one], 2))) == [False, True]


@pytest.mark.parametrize("kind", ["logistic", "lda", "naive_bayes"])
def test_leaving_out_either_of_two_copies_is_left_to_real_fits(kind):
    # Long enough for the two to be solved in different blocks.
    X, y = mixed_table(2, 700, 2, missing=False)
    X.iloc[-1], y[-1] = X.iloc[0], y[0]
    X.iloc[-2], y[-2] = X.iloc[1], 1 - y[1]
    assert list(np.flatnonzero(~exact(run(kind, X, y, "loo", 2)))) == [0, 699]


def test_neighbours_are_averaged_to_the_last_bit():
    X, y = mixed_table(1, 100, 0)
    model = {"kind": "knn", "params": {"n_neighbors": 9}}
    ours, real = run(model, X, y, KFOLD, 0), refitted(model, X, y, KFOLD, 0)
    assert exact(ours).all()
    assert ours.predictions["predicted"].equals(real.predictions["predicted"])


@pytest.mark.parametrize("metric", ["roc_auc", "accuracy", "average_precision"])
def test_tuning_chooses_as_real_fits_do_among_candidates_that_tie(metric):
    X, y = tied_table("unseen", 5, 2)
    model = {"kind": "logistic", "tune": {"C": [0.1, 1, 10]}}
    ours, real = run(model, X, y, KFOLD, 2, [metric]), refitted(model, X, y, KFOLD, 2, [metric])
    assert exact(ours).any()
    pd.testing.assert_frame_equal(
        ours.splits.drop(columns="path"), real.splits.drop(columns="path")
    )
