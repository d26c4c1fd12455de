"""Small tables, and short ways to evaluate them and read the result."""

import numpy as np
import pandas as pd

from outsample.config.schema import Settings
from outsample.data.from_arrays import dataset_from_arrays
from outsample.fitting.driver import Driver
from outsample.fitting.planning import make_plan
from outsample.system.compute import Compute


def mixed_table(seed, n=120, classes=2, missing=True):
    """Numbers of very different scales, and categories; `classes=0` for a numeric target."""
    rng = np.random.default_rng(seed)
    z = rng.normal(size=(n, 3))
    colour = rng.choice(["red", "green", "blue"], n).astype(object)
    X = pd.DataFrame(
        {
            "a": z[:, 0],
            "colour": colour,
            "big": 1e6 + 1e3 * z[:, 1],
            "tiny": 1e-4 * z[:, 2],
            "size": rng.choice(["S", "L"], n).astype(object),
        }
    )
    signal = z @ [1, -1, 0.5] + (colour == "red") + rng.normal(size=n)
    if missing:
        for name in ("a", "big", "colour"):
            X.loc[rng.random(n) < 0.1, name] = np.nan
    if not classes:
        return X, 50 + signal
    return X, np.searchsorted(np.quantile(signal, np.arange(1, classes) / classes), signal)


def plan_of(X, y, groups=None, time=None, task=None, **settings):
    settings.setdefault("models", "baseline")
    return make_plan(dataset_from_arrays(X, y, groups, time, task, None), Settings.parse(settings))


def fit_all(plan, model):
    """The model as it would be registered."""
    with Driver(plan, Compute(jobs=1)) as driver:
        return driver.fit_final(model)


def pairs_of(X, y, method, **more):
    """The (train, test) pairs that `evaluate` uses."""
    (planned,) = plan_of(X, y, methods=method, **more).methods.values()
    return list(planned.splits)


def estimate(result, metric, rule=None, model=None, method=None):
    table = result.estimates
    chosen = table["headline"] if rule is None else table["rule"] == rule
    chosen &= (table["metric"] == metric) & ((table["model"] == model) | (model is None))
    chosen &= (table["method"] == method) | (method is None)
    assert chosen.sum() == 1
    return table[chosen].iloc[0]


def per_split(result, metric, column="value"):
    return result.splits.loc[result.splits["metric"] == metric, column].to_numpy()


def messages(result, code):
    return result.findings.loc[result.findings["code"] == code, "message"].tolist()
