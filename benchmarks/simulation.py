"""Evaluating simulated data sets as a user would, beside the truth that only a simulation knows."""

import pickle
import zlib
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
from lightgbm import Dataset, train
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from benchmarks.worlds import WORLDS
from outsample import evaluate
from outsample.metrics.catalog import METRICS, metric_named
from outsample.metrics.segments import Predictions, Truth
from outsample.results.result import measurements_of

METHODS = {
    "kfold": "kfold",
    "one repeat": {"kind": "kfold", "repeats": 1},
    "subsample": "subsample",
    "holdout": "holdout",
    "loo": "loo",
    "bootstrap": {"kind": "bootstrap", "repeats": 50},
    "optimism": {"kind": "bootstrap", "repeats": 50, "headline": "optimism"},
    "corrected_t": {"kind": "kfold", "interval": "corrected_t"},
    "conservative_z": {"kind": "kfold", "interval": "conservative_z"},
}
TESTED = ["roc_auc", "accuracy", "balanced_accuracy", "f1", "log_loss", "rmse", "mae", "r2"]

# These have settings of their own.
FOR_DECISIONS = (
    "cost_fn5_fp1",
    "precision_at_0.2",
    "lift_at_0.2",
    "net_benefit_0.2",
    "observed_over_expected",
)
FOR_AMOUNTS = ("rmsle", "poisson_deviance", "pinball_0.8", "observed_over_expected")

_remembered: dict[tuple, np.ndarray] = {}


@contextmanager
def remembering(file):
    """Keep truths and the ensembles' predictions in a file, so that a second run fits little."""
    _remembered.clear()
    _remembered.update(pickle.loads(file.read_bytes()) if file.exists() else {})
    known = len(_remembered)
    yield
    if len(_remembered) > known:
        file.write_bytes(pickle.dumps(_remembered))


def _once(key, compute):
    if key not in _remembered:
        _remembered[key] = compute()
    return _remembered[key]


class _Ensemble(BaseEstimator):
    """A small forest or boosted model. It is fitted only when a prediction is not remembered."""

    def __init__(self, kind="forest"):
        self.kind = kind

    def fit(self, X, y):
        self.X_, self.y_, self.classes_ = np.ascontiguousarray(X), np.asarray(y), np.unique(y)
        return self

    def _output(self, X):
        X = np.ascontiguousarray(X)
        if len(X) > 5_000:  # the truth, which is remembered as figures
            return self._fitted_output(X)
        return _once((zlib.crc32(self.X_), zlib.crc32(X)), lambda: self._fitted_output(X))

    def _fitted_output(self, X):
        classify = isinstance(self, ClassifierMixin)
        if self.kind == "boosting":
            params = {"objective": "binary" if classify else "l2", "num_leaves": 6, "max_bin": 31}
            params |= {"learning_rate": 0.2, "min_data_in_leaf": 8, "num_threads": 1, "verbose": -1}
            return train(params, Dataset(self.X_, self.y_), 25).predict(X, num_threads=1)
        forest = RandomForestClassifier if classify else RandomForestRegressor
        fitted = forest(10, min_samples_leaf=3, random_state=0).fit(self.X_, self.y_)
        return fitted.predict_proba(X)[:, 1] if classify else fitted.predict(X)


class EnsembleClassifier(ClassifierMixin, _Ensemble):
    def predict_proba(self, X):
        positive = self._output(X)
        return np.column_stack([1 - positive, positive])

    def predict(self, X):
        return (self._output(X) > 0.5).astype(int)


class EnsembleRegressor(RegressorMixin, _Ensemble):
    def predict(self, X):
        return self._output(X)


@dataclass(frozen=True)
class Setting:
    world: str
    n: int
    model: str  # linear, knn, tree, forest or boosting
    data_sets: int
    methods: tuple[str, ...] = ("kfold",)
    compared: bool = False  # whether to fit the other views too, for level and power
    # A recheck asks for only some of the metrics and kinds of figure.
    metrics: tuple[str, ...] = ()
    kinds: tuple[str, ...] = ("interval", "level", "power")

    def __str__(self):
        return f"{self.world}, n = {self.n}, {self.model}"

    def draw(self, number, more=0):
        key = [zlib.crc32(self.world.encode()), self.n, number]
        return WORLDS[self.world](np.random.default_rng(key), self.n + more)

    def views(self, rows):
        """The first view, and those that it is compared with."""
        found = {"first": rows.views[0]}
        if self.compared and "level" in self.kinds:
            found["second"] = rows.views[1]
        if self.compared and "power" in self.kinds:
            found["both"] = np.hstack(rows.views)
        return found

    def definition(self, classify):
        """The model as outsample is given it."""
        if self.model in ("forest", "boosting"):
            return {"kind": self.estimator(classify, 0), "preprocess": True}
        if self.model == "linear":
            return "logistic" if classify else "ridge"
        return self.model

    def estimator(self, classify, seed):
        """The same model, for scikit-learn to fit."""
        if self.model in ("forest", "boosting"):
            return (EnsembleClassifier if classify else EnsembleRegressor)(self.model)
        regressor, classifier = {
            "linear": (Ridge(), LogisticRegression(solver="newton-cholesky", tol=1e-8)),
            "knn": (KNeighborsRegressor(), KNeighborsClassifier()),
            "tree": (
                DecisionTreeRegressor(random_state=seed),
                DecisionTreeClassifier(random_state=seed),
            ),
        }[self.model]
        return make_pipeline(StandardScaler(), clone(classifier if classify else regressor))


def classifies(rows):
    return rows.y.dtype.kind == "i"


def metrics_for(rows):
    classes = 3 if classifies(rows) else 0
    return [name for name in METRICS if METRICS[name].fits(classes) and name not in FOR_AMOUNTS]


def run(models, X, rows, methods, metrics, seed):
    task = "classification" if classifies(rows) else "regression"
    options = {"groups": rows.groups, "time": rows.time, "task": task, "seed": seed, "n_jobs": 1}
    return evaluate(models, X, rows.y, method=methods, metrics=metrics, **options)


def views(setting, number):
    """The result for each of the setting's views."""
    rows = setting.draw(number)
    model, methods = setting.definition(classifies(rows)), {m: METHODS[m] for m in setting.methods}
    metrics = list(setting.metrics) or metrics_for(rows)
    tested = [name for name in metrics if name in TESTED or setting.metrics]
    return {
        name: run({name: model}, X, rows, methods, metrics if name == "first" else tested, number)
        for name, X in setting.views(rows).items()
    }


def side_by_side(results):
    """The tables of results that each hold one model, as those of one run."""
    models = {name: result.about.models[name] for name, result in results.items()}
    about = replace([*results.values()][-1].about, models=models)
    tables = (
        pd.concat([getattr(result, name) for result in results.values()], ignore_index=True)
        for name in ("estimates", "splits", "predictions", "rows")
    )
    return measurements_of(about, *tables)


@cache
def new_rows(world, n):
    return WORLDS[world](np.random.default_rng(zlib.crc32(world.encode())), max(10_000, 30 * n))


def truth(setting, number, metrics=None, seen=None):
    """By metric: the model fitted on all rows of the first view, scored on new ones.

    `seen` changes the view first. It is told whether the rows are the new ones.
    """

    def compute():
        rows, new = setting.draw(number), new_rows(setting.world, setting.n)
        fitted_on, X, position = rows.views[0], new.views[0], np.arange(len(new.y))
        if seen:
            fitted_on, X = seen(fitted_on, False), seen(X, True)
        model = setting.estimator(classifies(rows), number).fit(fitted_on, rows.y)
        if classifies(rows):
            proba = model.predict_proba(X)
            predictions = Predictions(position, 0 * position, proba.argmax(axis=1), proba)
            judge = Truth(new.y, proba.shape[1], 1 if proba.shape[1] == 2 else None)
        else:
            baseline = np.full(len(X), rows.y.mean())
            predictions = Predictions(position, 0 * position, model.predict(X), reference=baseline)
            judge = Truth(new.y)
        segments = judge.segments(predictions)
        names = metrics or metrics_for(rows)
        found = {name: float(metric_named(name).compute(segments)[0]) for name in names}
        if "site" in setting.world and classifies(rows):
            # Folds of one or two sites rank rows within a site, so that is what they estimate.
            by_site = judge.segments(predictions, new.groups, new.groups.max() + 1)
            pairs = by_site.sum(new.y) * by_site.sum(1 - new.y)
            for name in ("roc_auc", "average_precision"):
                found[name] = float(np.nansum(METRICS[name].compute(by_site) * pairs) / pairs.sum())
        return found

    return compute() if seen or metrics else _once(("truth", number), compute)
