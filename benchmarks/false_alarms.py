"""How often a decision is taken for no reason: a promotion, a weak subgroup, an important column.

python -m benchmarks.false_alarms
"""

import warnings
from contextlib import nullcontext

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from outsample import evaluate
from outsample.api import run_plan
from outsample.config.schema import Config
from outsample.data.loading import load
from outsample.data.seen_rows import SeenRows
from outsample.fitting.planning import make_plan
from outsample.models.loaded import Loaded
from outsample.results.contest import contest
from outsample.system.compute import Compute
from tests.evaluations import fit_all

TRIALS = 300


def _two_views(rng, n, numeric):
    """Columns a and b say equally much of the target."""
    table = pd.DataFrame(rng.normal(size=(n, 4)), columns=["a1", "a2", "b1", "b2"])
    latent = table @ [1, 0.5, 1, 0.5] + rng.logistic(size=n)
    return table.assign(y=latent if numeric else latent > 0, day=np.arange(n))


def promoted(number, kind, old, new, challengers=1, in_time=False):
    """The incumbent and the challengers are one recipe, on columns that are equally informative."""
    table = _two_views(np.random.default_rng([old, new, number]), old + new, kind == "ridge")
    data = {"target": "y"} | ({"time": "day"} if in_time else {"drop": "day"})

    def plan_of(rows, models, loader=None, **keys):
        config = Config.parse({"data": data, "models": models, "seed": number, **keys})
        return make_plan(load(config, rows), config, loader)

    first = plan_of(table[:old], {"m": {"kind": kind, "features": ["a1", "a2"]}})
    columns = dict.fromkeys(["a1", "a2"])
    loaded = Loaded(fit_all(first, "m"), "old", SeenRows.of(first.whole, list(columns)), columns)
    models = {"old": {"frozen": "models:/old/1"}}
    for i in range(challengers):
        params = {"C": 10.0**-i} if kind == "logistic" else {}
        models[f"new{i}"] = {"kind": kind, "features": ["b1", "b2"], "params": params}
    methods = {"kind": "rolling", "test_size": new} if in_time else "kfold"
    keys = {"methods": {"cv": methods}, "gate": {"beats": "old"}}
    result = run_plan(plan_of(table, models, lambda uri: nullcontext(loaded), **keys), Compute(1))
    return contest(result, result.chosen, "old", "cv", next(iter(result.about.metrics))).won


def weak_subgroup(number, kind, signal, levels, metrics=None):
    rng = np.random.default_rng([levels, number])
    X = pd.DataFrame(
        {"x": rng.normal(size=600), "site": rng.integers(levels, size=600).astype(str)}
    )
    y = signal * X["x"] + rng.logistic(size=600)
    result = evaluate(
        kind, X, y if kind == "ridge" else y > 0.5, metrics=metrics, by=["site"], n_jobs=1
    )
    return (result.findings["code"] == "weak_subgroup").any()


def important(number, kind):
    table = _two_views(np.random.default_rng(number), 200, kind == "ridge")
    X, once = (
        table[["a1", "a2"]].assign(noise=np.sin(table["day"] ** 2.0)),
        {"kind": "kfold", "repeats": 1},
    )
    found = evaluate(kind, X, table["y"], method=once, inspect="importance", n_jobs=1).importance
    return found.set_index("feature").loc["noise", "low"] > 0


SETTINGS = [
    (promoted, "logistic", 500, 40),
    (promoted, "logistic", 500, 150),
    (promoted, "logistic", 500, 150, 3),
    (promoted, "ridge", 500, 100),
    (promoted, "ridge", 500, 80, 1, True),
    (promoted, "knn", 500, 100),
    (weak_subgroup, "logistic", 0, 4),
    (weak_subgroup, "logistic", 1, 8),
    (weak_subgroup, "logistic", 1, 4, ["recall", "precision"]),
    (weak_subgroup, "ridge", 1, 6),
    (important, "logistic"),
    (important, "ridge"),
    (important, "knn"),
]


def _share(trial, *options):
    with warnings.catch_warnings(action="ignore"):
        return np.mean([trial(number, *options) for number in range(TRIALS)])


if __name__ == "__main__":
    shares = Parallel(-1, return_as="generator")(delayed(_share)(*each) for each in SETTINGS)
    for (trial, *options), share in zip(SETTINGS, shares, strict=True):
        print(trial.__name__, *options, f"{share:.1%}", flush=True)
