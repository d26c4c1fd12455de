"""`inspect` beside scikit-learn's functions, on all cores, and what `by` adds to a run.

python -m benchmarks.analyses
"""

import warnings
from functools import partial

from joblib import Parallel, delayed
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer
from sklearn.inspection import permutation_importance
from sklearn.model_selection import learning_curve, permutation_test_score

from benchmarks.cases import DATA, ONCE, SCORERS, Case, pipeline, table
from benchmarks.speed import measure
from outsample import evaluate
from tests.evaluations import pairs_of, plan_of


def _importance(peer, X, y, cv, scoring):
    def of_split(train, test):
        fitted = clone(peer).fit(X.iloc[train], y[train])
        permutation_importance(fitted, X.iloc[test], y[test], scoring=scoring)

    Parallel(-1)(delayed(of_split)(*pair) for pair in cv)


def _curve(peer, X, y, cv, scoring):
    learning_curve(peer, X, y, cv=cv, scoring=scoring, shuffle=True, n_jobs=-1)


def _chance(peer, X, y, cv, scoring):
    permutation_test_score(peer, X, y, cv=cv, scoring=scoring, n_permutations=99, n_jobs=-1)


def cases():
    """Our time also covers the evaluation itself."""
    cancer = load_breast_cancer(return_X_y=True, as_frame=True)
    titanic = table("titanic", "Survived", ["PassengerId", "Name", "Ticket", "Cabin"])
    bikes = table("bike-day", "cnt", ["instant", "dteday", "casual", "registered"])
    peers = {"importance": _importance, "learning_curve": _curve, "chance": _chance}
    for kind, name, (X, y), metric in [
        ("logistic", "titanic", titanic, "roc_auc"),
        ("logistic", "569 x 30", (cancer[0], cancer[1].to_numpy()), "roc_auc"),
        ("ridge", "bike-day", bikes, "rmse"),
        ("tree", "bike-day", bikes, "rmse"),
    ]:
        peer = pipeline(plan_of(X, y, models=kind).models[kind], X)
        for analysis, theirs in peers.items():
            ours = partial(evaluate, kind, X, y, method=ONCE, metrics=metric, inspect=analysis)
            theirs = partial(theirs, peer, X, y, pairs_of(X, y, ONCE), SCORERS[metric])
            yield Case(f"{kind}, {name}", analysis, ours, theirs)


def by():
    X, y = table("telco-churn", "Churn", ["customerID"])
    run = partial(evaluate, None, X, y)

    def without():
        run()

    return measure(Case("", "", partial(run, by=["Contract", "tenure"]), without))


if __name__ == "__main__" and DATA.is_dir():
    warnings.simplefilter("ignore")
    print("| Model | Analysis | Ours, s | scikit-learn, s | Times faster |\n|---|---|--:|--:|--:|")
    for case in cases():
        ours, theirs = measure(case)
        print(
            f"| {case.work} | `{case.peer}` | {ours:.3g} | {theirs:.3g} | {theirs / ours:.1f} |",
            flush=True,
        )
    print("\nThe default models on telco-churn, with two columns in `by` and without:", *by())
