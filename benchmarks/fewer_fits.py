"""Fewer or cheaper fits: the answers differ, so each row also shows what the saving costs.

    python -m benchmarks.fewer_fits [boosting] [races] [command=PATH]

Both sides use all cores, and each is timed once after a warm-up. `command` sets the default run
against another installation's `outsample`, such as the last release's.
"""

import json
import subprocess
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
from scipy.stats import gmean
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
)
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.metrics import get_scorer
from sklearn.model_selection import (
    GridSearchCV,
    HalvingGridSearchCV,
    ParameterGrid,
    check_cv,
    cross_validate,
)
from sklearn.utils import get_tags

from benchmarks.cases import DATA, ONCE, SCORERS
from outsample import evaluate
from tests.evaluations import pairs_of, per_split

# None of these was used to choose the settings of `boosting` or of the race.
TABLES = {
    "penguins": ("species",),
    "Auto": ("mpg", "name"),
    "soybean": ("class",),
    "breast-cancer": ("Class",),
    "bike-day": ("cnt", "instant", "dteday", "casual", "registered"),
    "vehicle": ("Class",),
    "titanic": ("Survived", "PassengerId", "Name", "Ticket", "Cabin"),
    "house-prices-train": ("SalePrice", "Id"),
    "winequality-red": ("quality",),
    "hypothyroid": ("status",),
    "chess": ("class",),
    "telco-churn": ("Churn", "customerID"),
}
COMMAND_TABLES = ["titanic", "telco-churn", "house-prices-train", "vehicle", "soybean"]
BOOSTING_18 = {
    "max_leaf_nodes": [4, 8, 31],
    "learning_rate": [0.03, 0.1],
    "max_iter": [20, 50, 100],
}
FOREST_24 = {"max_features": [0.2, 0.8], "min_samples_leaf": [1, 3, 10, 30]}
RACES = [
    ("Boosting", "titanic", HistGradientBoostingClassifier, BOOSTING_18),
    (
        "Boosting",
        "bike-day",
        HistGradientBoostingRegressor,
        BOOSTING_18 | {"min_samples_leaf": [3, 10, 40]},
    ),
    ("Forest", "vehicle", RandomForestClassifier, FOREST_24 | {"n_estimators": [15, 30, 60]}),
]


def table(name):
    """With text as categories, which is how scikit-learn's boosting takes it."""
    target, *dropped = TABLES[name]
    frame = pd.read_csv(DATA / f"{name}.csv", sep=None, engine="python", na_values=["?", " "])
    y, X = frame[target], frame.drop(columns=[target, *dropped])
    X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
    if y.dtype.kind in "if" and y.nunique() > 2:
        return X, y.to_numpy(float), "regression"
    return X, pd.factorize(y, sort=True)[0], "classification"


def timed(work, *args, **options):
    began = time.perf_counter()
    return work(*args, **options), time.perf_counter() - began


def _theirs(estimator, X, y, pairs, metric):
    """The loss on each split, and the seconds."""
    found, seconds = timed(
        cross_validate, estimator, X, y, cv=pairs, scoring=_scorer(metric, y), n_jobs=-1
    )
    return -found["test_score"], seconds


def _scorer(metric, y):
    scorer = get_scorer(SCORERS[metric])
    if metric == "log_loss":  # a test set may lack a class
        scorer._kwargs = {"labels": np.unique(y)}
    return scorer


def _loss(task):
    return "rmse" if task == "regression" else "log_loss"


def _warm_up():
    X, y, _ = table("titanic")
    evaluate("boosting", X, y, method={"kind": "kfold", "repeats": 20})
    cross_validate(HistGradientBoostingClassifier(), X, y, n_jobs=-1)


def boosting():
    print("\n| Table | Rows | Repeats | Ours, s | Peer, s | Times faster | Our loss over theirs |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    ratios = []
    for name in TABLES:
        X, y, task = table(name)
        result, ours = timed(evaluate, "boosting", X, y, task=task)
        pairs = pairs_of(X, y, {"kind": "kfold", "repeats": 5}, task=task)
        peer = (
            HistGradientBoostingRegressor
            if task == "regression"
            else HistGradientBoostingClassifier
        )
        losses, theirs = _theirs(peer(random_state=0), X, y, pairs, _loss(task))
        own = per_split(result, _loss(task))
        ratios.append((theirs / ours, own.mean() / losses[: len(own)].mean()))
        figures = f"{ours:.2f} | {theirs:.1f} | {ratios[-1][0]:.1f} | {ratios[-1][1]:.2f}"
        print(f"| {name} | {len(y):,} | {len(own) // 10} | {figures} |", flush=True)
    print("| Geometric mean | | | | | {:.1f} | {:.2f} |".format(*gmean(ratios)))


class PrunedSearch(BaseEstimator):
    """Optuna over a grid, with its median pruner after each of five folds."""

    def __init__(self, estimator, grid, scoring):
        self.estimator, self.grid, self.scoring = estimator, grid, scoring

    def fit(self, X, y):
        classifies = get_tags(self.estimator).estimator_type == "classifier"
        folds = list(check_cv(5, y, classifier=classifies).split(X, y))

        def objective(trial):
            params = {key: trial.suggest_categorical(key, each) for key, each in self.grid.items()}
            scores = []
            for train, test in folds:
                fitted = clone(self.estimator).set_params(**params).fit(X.iloc[train], y[train])
                scores.append(self.scoring(fitted, X.iloc[test], y[test]))
                trial.report(np.mean(scores), len(scores))
                if trial.should_prune():
                    raise optuna.TrialPruned
            return np.mean(scores)

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        sampler = optuna.samplers.GridSampler(self.grid, seed=0)
        study = optuna.create_study(direction="maximize", sampler=sampler)
        study.optimize(objective)
        self.best_ = clone(self.estimator).set_params(**study.best_params).fit(X, y)
        return self

    def __getattr__(self, name):
        if name in ("predict", "predict_proba", "classes_"):
            return getattr(self.best_, name)
        raise AttributeError(name)

    def __sklearn_tags__(self):
        return get_tags(self.estimator)


def races():
    """The last column is in standard errors of the peer's figure. Below 0, ours is better."""
    print("\n| Work | Peer | Ours, s | Peer, s | Times faster | Our loss less theirs |")
    print("|---|---|--:|--:|--:|--:|")
    for kind, name, estimator, grid in RACES:
        X, y, task = table(name)
        order = np.random.default_rng(0).permutation(len(y))  # the peers' folds do not shuffle
        X, y, metric, estimator = X.iloc[order], y[order], _loss(task), estimator(random_state=0)
        model = {"kind": estimator, "tune": grid, "search": "race"}
        result, ours = timed(evaluate, model, X, y, method=ONCE, metrics=metric)
        scoring = _scorer(metric, y)
        for peer, search in {
            "GridSearchCV": GridSearchCV(estimator, grid, scoring=scoring),
            "HalvingGridSearchCV": HalvingGridSearchCV(
                estimator, grid, scoring=scoring, random_state=0
            ),
            "Optuna with pruning": PrunedSearch(estimator, grid, scoring),
        }.items():
            losses, theirs = _theirs(search, X, y, pairs_of(X, y, ONCE, task=task), metric)
            error = losses.std(ddof=1) / np.sqrt(len(losses))
            gap = (per_split(result, metric).mean() - losses.mean()) / error
            figures = f"{ours:.1f} | {theirs:.1f} | {theirs / ours:.1f} | {gap:+.2f}"
            work = f"{kind}, {len(ParameterGrid(grid))} candidates, {name}"
            print(f"| {work} | {peer} | {figures} |", flush=True)


def command(other):
    print("\n| Table | Ours, s | Theirs, s | Times faster | Boosting's loss over theirs |")
    print("|---|--:|--:|--:|--:|")

    def run(program, name):
        words = [program, "run", DATA / f"{name}.csv", "--target", TABLES[name][0]]
        done, seconds = timed(
            subprocess.run, [*words, "--no-track", "--json"], capture_output=True, check=True
        )
        figures = pd.DataFrame(json.loads(done.stdout)["estimates"])
        own = figures.query("model == 'boosting' and headline and metric in ('log_loss', 'rmse')")
        return seconds, own["value"].item()

    ratios = []
    for name in COMMAND_TABLES:
        ours, theirs = run(Path(sys.executable).with_name("outsample"), name), run(other, name)
        ratios.append((theirs[0] / ours[0], ours[1] / theirs[1]))
        figures = f"{ours[0]:.1f} | {theirs[0]:.1f} | {ratios[-1][0]:.1f} | {ratios[-1][1]:.2f}"
        print(f"| {name} | {figures} |", flush=True)
    print("| Geometric mean | | | {:.1f} | {:.2f} |".format(*gmean(ratios)))


def main(parts):
    if not DATA.is_dir():
        print("Skipped: the shared tables are not beside this checkout.")
        return
    warnings.simplefilter("ignore")
    _warm_up()
    for part in parts:
        name, *given = part.split("=", 1)
        {"boosting": boosting, "races": races, "command": command}[name](*given)


if __name__ == "__main__":
    main(sys.argv[1:] or ["boosting", "races"])
