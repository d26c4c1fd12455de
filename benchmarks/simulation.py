"""Evaluating many simulated data sets. The fits are kept on disk, and do not depend on the form of
any interval or test, so a new form can be judged without fitting again."""

import zlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cloudpickle
import numpy as np

from benchmarks.worlds import WORLDS
from outsample.config.schema import Settings
from outsample.data.from_arrays import dataset_from_arrays
from outsample.estimates.tables import Entry, entries_of
from outsample.fitting import accumulator as reducer
from outsample.fitting.accumulator import fit_plan
from outsample.fitting.final import fit_all
from outsample.fitting.plan import make_plan
from outsample.metrics.catalog import METRICS
from outsample.metrics.segments import Predictions, Truth
from outsample.models.outputs import read

SIZES = (32, 100, 500)
NEW_ROWS = 10_000
COMPARED = {"kfold": "kfold", "subsample": "subsample", "holdout": "holdout"}


@dataclass(frozen=True)
class Setting:
    world: str
    n: int
    model: str  # linear, tree or knn

    def __str__(self):
        return f"{self.world}, n = {self.n}, {self.model}"

    @property
    def methods(self):
        """The costliest methods run in fewer settings, above all for trees, with no shortcut."""
        methods = dict(COMPARED)
        main = self.world in ("accuracy near 0.7", "regression")
        if self.model != "tree" or self.n == 32 or (main and self.n == 100):
            methods["loo"] = "loo"
        if (
            self.model != "tree"
            and self.n == 100
            and self.world not in ("heavy tails", "three classes")
        ):
            methods["conservative_z"] = {"kind": "kfold", "interval": "conservative_z"}
        return methods


@dataclass(frozen=True)
class Trial:
    entries: dict[str, Entry]  # by method
    truth: dict[str, float]  # by metric: the model fitted on all rows, scored on new ones


def settings(worlds=WORLDS, sizes=SIZES):
    """Three classes and heavy tails are side cases, which take one size."""
    return [
        Setting(world, n, model)
        for n in sizes
        for world in worlds
        for model in ("linear", "tree", "knn")
        if n == 100 or world not in ("three classes", "heavy tails")
    ]


def trials(setting, view, count, folder: Path):
    """`view` is "first", "second" or "both". Only the first gets every method, and the truth."""
    file = folder / f"{setting} {view} {count}"
    if not file.exists():
        folder.mkdir(parents=True, exist_ok=True)
        file.write_bytes(cloudpickle.dumps([_trial(setting, view, i) for i in range(count)]))
    return cloudpickle.loads(file.read_bytes())


def _trial(setting, view, number):
    reducer.MAX_KEPT_PREDICTIONS = 0  # the first repeat's are enough, and all would fill the disk
    key = [zlib.crc32(setting.world.encode()), setting.n, number]
    rows = WORLDS[setting.world](np.random.default_rng(key), setting.n)
    X = {"first": rows.views[0], "second": rows.views[1], "both": np.hstack(rows.views)}[view]
    classify = rows.y.dtype.kind == "i"
    kind = ("logistic" if classify else "ridge") if setting.model == "linear" else setting.model
    metrics = [n for n, m in METRICS.items() if m.scale and (m.needs == "values") != classify]
    methods = setting.methods if view == "first" else COMPARED
    task = "classification" if classify else "regression"
    plan = make_plan(
        dataset_from_arrays(X, rows.y, rows.groups, None, task, None),
        Settings.parse({"models": kind, "methods": methods, "metrics": metrics, "seed": number}),
    )
    entries = {entry.method.name: entry for entry in entries_of(plan, fit_plan(plan, jobs=1))}
    return Trial(entries, _truth(plan, kind, setting.world) if view == "first" else {})


@cache
def _new_rows(world):
    return WORLDS[world](np.random.default_rng(zlib.crc32(world.encode())), NEW_ROWS)


def _truth(plan, kind, world):
    new, model, dataset = _new_rows(world), fit_all(plan, kind), plan.dataset
    classes, X = len(dataset.classes), model.preprocessor.transform(new.views[0])
    output = read(model.estimator, X, model.seen, classes, bool(classes), False)
    rows, baseline = np.arange(NEW_ROWS), np.full(NEW_ROWS, dataset.y.mean())
    predictions = Predictions(rows, 0 * rows, *output, baseline)
    sample = Truth(new.y, classes, dataset.positive).segments(predictions)
    return {metric.name: float(metric.compute(sample)[0]) for metric in plan.metrics}
