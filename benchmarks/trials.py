"""The settings of the coverage benchmark, and what is recorded of each simulated data set."""

from dataclasses import dataclass, replace

import numpy as np

from benchmarks.simulation import (
    FOR_AMOUNTS,
    FOR_DECISIONS,
    Setting,
    classifies,
    run,
    side_by_side,
    truth,
    views,
)
from benchmarks.worlds import Rows
from outsample import evaluate
from outsample.estimates.comparisons import compare_models
from outsample.estimates.ranking import ranked_models
from outsample.estimates.selection import with_selected

PERIOD = 30  # rows in a test period
CANDIDATES = 20


def _intervals(table, true, rule=None):
    table = table[table["headline"] if rule is None else table["rule"] == rule]
    for row in table.itertuples():
        yield "interval", row.method, row.metric, row.value, row.low, row.high, true[row.metric]


def _tests(results):
    """The value is 1 if the pair is told apart, 0 if not, and NaN without a test."""
    run = side_by_side(results)
    for kind, other in (("level", "second"), ("power", "both")):
        if other not in results:
            continue
        for pair in compare_models(replace(run, models=["first", other])).itertuples():
            told = np.nan if np.isnan(pair.p_value) else float(pair.verdict != "undecided")
            yield kind, pair.method, pair.metric, told, pair.low, pair.high, np.nan


@dataclass(frozen=True)
class Independent(Setting):
    def trial(self, number):
        results = views(self, number)
        if "interval" in self.kinds:
            yield from _intervals(results["first"].estimates, truth(self, number, self.metrics))
        if self.compared:
            yield from _tests(results)


class OtherMethods(Independent):
    def __str__(self):
        return f"{super().__str__()}, other methods"


class Decisions(Independent):
    def __str__(self):
        return f"{super().__str__()}, metrics for decisions"


@dataclass(frozen=True)
class InTime(Setting):
    """The truth is the score on one more period, of the model fitted on all before it."""

    compared: bool = True
    periods: int = 5

    def __str__(self):
        return f"{super().__str__()}, {self.periods} periods"

    def trial(self, number):
        size = PERIOD if self.periods > 1 else 3 * PERIOD
        longer = self.draw(number, size)
        rows = Rows(longer.views[:, : self.n], longer.y[: self.n], time=longer.time[: self.n])
        model = self.definition(classifies(rows))
        metrics = list(self.metrics) or (
            ["roc_auc", "accuracy", "log_loss"] if classifies(rows) else ["mae", "rmse", "skill"]
        )

        def rolling(name, X, rows, folds):
            method = {"rolling": {"kind": "rolling", "folds": folds, "test_size": size}}
            return run({name: model}, X, rows, method, metrics, number)

        results = {
            name: rolling(name, X, rows, self.periods) for name, X in self.views(rows).items()
        }
        if "interval" in self.kinds:
            following = rolling("first", longer.views[0], longer, 1).estimates.query("headline")
            true = following.set_index("metric")["value"]
            yield from _intervals(results["first"].estimates, true)
        yield from _tests(results)


@dataclass(frozen=True)
class Contest(Setting):
    """Twenty models, each on its own columns, beside the baseline.

    Each sees the first view through its own noise, `blur`. With little, they are near-copies.
    """

    blur: float = 1.0
    metric: str = "roc_auc"

    def __str__(self):
        return f"{super().__str__()}, blur {self.blur:g}, {self.metric}"

    def _seen(self, X, *key):
        return X + self.blur * np.random.default_rng(key).normal(size=X.shape)

    def trial(self, number):
        rows = self.draw(number)
        models = {f"m{i}": self.definition(True) for i in range(CANDIDATES)}
        results = {
            name: evaluate(
                {name: model},
                self._seen(rows.views[0], number, i),
                rows.y,
                metrics=self.metric,
                seed=number,
                n_jobs=1,
            )
            for i, (name, model) in enumerate({**models, "baseline": "baseline"}.items())
        }
        board = side_by_side(results)
        first, estimates = ranked_models(board)[0], with_selected(board)
        own = estimates[estimates["model"] == first]
        if first != "baseline":
            key = number, int(first[1:])
            true = truth(
                self, number, [self.metric], lambda X, new: self._seen(X, *key, *[1] * new)
            )
            for rule in (None, "selected"):
                for _, _, *figures in _intervals(own, true, rule):
                    yield "winner", rule or "as ranked", *figures
        pairs = compare_models(board).query("model == @first")
        with_baseline = pairs["other"] == "baseline"
        for name, which in (("any rival", ~with_baseline), ("the baseline", with_baseline)):
            beats = (pairs.loc[which, "verdict"] == "better").any()
            yield "beats", name, self.metric, float(beats), np.nan, np.nan, np.nan


_MAIN = ["even classes", "10% positives", "accuracy near 0.95", "regression"]
_GROUPED = [
    f"{task}{layout}"
    for task in ("classes", "regression")
    for layout in (" in small groups", " at 15 unequal sites", ", one site holds 65%")
]
_TABLES = ["telco-churn", "california"]
_SERIES = [
    "independent series",
    "series with memory",
    "drifting series",
    "growing errors",
    "seasonal series",
    "drifting classes",
]
_CURVED = ["flipped labels", "defects", "votes", "counts"]
_BOTH_TASKS = _MAIN[::3]
_OTHER = ("one repeat", "subsample", "holdout", "loo", "bootstrap", "optimism")

SETTINGS = [
    *(Independent(w, 40, m, 300, compared=True) for w in _MAIN for m in ("linear", "knn")),
    *(Independent(w, 600, "linear", 300, compared=True) for w in _MAIN),
    *(Independent(w, 150, m, 200, compared=True) for w in _MAIN for m in ("linear", "knn")),
    *(
        Independent(w, 150, m, 200, compared=True)
        for w in _BOTH_TASKS
        for m in ("tree", "boosting")
    ),
    *(Independent(w, 150, "forest", 150) for w in _BOTH_TASKS),
    *(Independent(w, 300, "linear", 300, compared=True) for w in _GROUPED),
    *(Independent(w, 300, "boosting", 150) for w in _GROUPED[1::3]),
    *(Independent(w, 300, "linear", 200) for w in _TABLES),
    *(Independent(w, 300, "boosting", 150) for w in _TABLES),
    *(
        Independent(w, 150, m, 300)
        for w in ("three classes", "heavy tails")
        for m in ("linear", "knn")
    ),
    Independent("noise", 150, "linear", 300, compared=True),
    Contest("noise", 200, "linear", 150, blur=10),
    Contest("weak signal", 200, "linear", 100),
    *(InTime(w, 480, "linear", 150, periods=k) for w in _SERIES for k in (1, 5, 12)),
    *(OtherMethods(w, 150, "linear", 150, _OTHER, True) for w in _BOTH_TASKS),
    *(OtherMethods(w, 150, "knn", 150, _OTHER[:4], True) for w in _BOTH_TASKS),
    *(OtherMethods(w, 150, "tree", 150, _OTHER[:3]) for w in _BOTH_TASKS),
    *(OtherMethods(w, 150, "linear", 150, _OTHER) for w in _MAIN[1:3]),
    *(OtherMethods(w, 300, "linear", 150, (*_OTHER[:3], *_OTHER[4:])) for w in _TABLES),
    *(Independent(w, 100, "linear", 150, ("corrected_t", "conservative_z")) for w in _MAIN),
    Contest("noise", 200, "linear", 100, blur=0.1),
    Contest("noise", 200, "linear", 100, blur=10, metric="accuracy"),
    *(
        Independent(w, n, m, 200, compared=True)
        for w in _CURVED
        for n, m in ((90, "linear"), (250, "knn"), (250, "tree"))
    ),
    *(Independent(f"{w} in uneven groups", 250, "linear", 200, compared=True) for w in _CURVED),
    *(Independent(w, 120, "boosting", 150) for w in _CURVED),
    Independent("vehicle", 120, "knn", 200),
    Independent("Auto", 80, "linear", 200),
    InTime("series with jumps", 480, "linear", 200, periods=8),
    *(
        Decisions(w, n, m, 200, compared=True, metrics=metrics)
        for w, metrics in (
            ("flipped labels", FOR_DECISIONS),
            ("10% positives", FOR_DECISIONS),
            ("counts", FOR_AMOUNTS),
        )
        for n, m in ((400, "linear"), (200, "knn"))
    ),
]
