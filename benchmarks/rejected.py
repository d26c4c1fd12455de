"""Coverage of the corrected t for the bootstrap and for rolling splits.

It falls short, which is why those methods show none.
"""

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.stats import t
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.worlds import WORLDS
from outsample import evaluate


def _covers(result, truth, variance_factor):
    values = result.splits["value"].dropna()
    (centre,) = result.estimates.loc[result.estimates["headline"], "value"]
    half = t.ppf(0.975, len(values) - 1) * values.std() * np.sqrt(variance_factor)
    return abs(centre - truth) <= half


def bootstrap(seed):
    """The corrected t on out-of-bag values, for the log loss of 5 nearest neighbours."""
    rows = WORLDS["accuracy near 0.7"](np.random.default_rng(seed), 5_100)
    X, y = rows.views[0], rows.y
    model = make_pipeline(StandardScaler(), KNeighborsClassifier()).fit(X[:100], y[:100])
    new = y[100:]
    truth = -np.log(model.predict_proba(X[100:])[np.arange(len(new)), new].clip(2**-52)).mean()
    method = {"kind": "bootstrap", "repeats": 50}
    result = evaluate("knn", X[:100], y[:100], method=method, metrics="log_loss", n_jobs=1)
    return _covers(result, truth, 1 / 50 + 0.368)


def rolling(seed, memory):
    """The corrected t over 5 test blocks, against the MAE on the 500 rows that follow."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(700, 3))
    y = X.sum(axis=1) + lfilter([1], [1, -memory], rng.normal(size=700))
    truth = np.abs(y[200:] - Ridge().fit(X[:200], y[:200]).predict(X[200:])).mean()
    result = evaluate("ridge", X[:200], y[:200], time=np.arange(200), metrics="mae", n_jobs=1)
    return _covers(result, truth, 1 / 5 + 1 / 3)


def coverage(data_sets):
    cases = {
        "bootstrap, knn's log loss, n = 100": bootstrap,
        "rolling, independent errors": lambda seed: rolling(seed, 0),
        "rolling, errors that drift (a random walk)": lambda seed: rolling(seed, 1),
    }
    return pd.Series({n: np.mean([*map(case, range(data_sets))]) for n, case in cases.items()})
