"""The study's design, after Kohavi (1995): small samples of a large table, whose other rows tell
how good a model fitted on the sample really is."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from outsample.config.schema import Config
from outsample.core.errors import InputError
from outsample.data.dataset import Dataset
from outsample.fitting.plan import Plan
from outsample.fitting.planning import check_fits, make_plan, plan_test
from outsample.results.metadata import RunMetadata, describe_plan
from outsample.splits.block import SplitBlock, others

FEWEST_OTHER_ROWS = 30


@dataclass(frozen=True, eq=False)
class Study:
    config: Config  # with the study's default methods and metric filled in
    table: Dataset

    def sample(self, number: int) -> Plan:
        """The plan for every method on one sample. Its test set is the rest of the table."""
        table, layout = self.table, self.table.layout
        rng = np.random.default_rng([self.config.seed, number])
        place = rng.permutation(layout.units)[layout.unit]
        last = np.sort(place)[self.config.study.sample_size - 1]
        rows = np.flatnonzero(place <= last)  # whole groups, until there are enough rows
        if len(table) - len(rows) < FEWEST_OTHER_ROWS:
            raise InputError("study.sample_size: whole groups leave too few rows. Make it smaller.")
        seeded = self.config.model_copy(update={"seed": int(rng.integers(2**32))})
        plan = make_plan(table.take(rows), seeded)
        rest = SplitBlock.of(len(table), [others(rows, len(table))])
        return replace(plan, test=plan_test(table, rest, plan.settings))

    @cached_property
    def first(self) -> Plan:
        return self.sample(0)

    @property
    def about(self) -> RunMetadata:
        """Of the first sample's evaluation."""
        return describe_plan(replace(self.first, test=None))


def design_study(table: Dataset, config: Config) -> Study:
    size, data = config.study.sample_size, config.data
    if table.time is not None or data.test is not None:
        raise InputError("a study draws its own random samples. Remove data.time and data.test.")
    if len(table) - size < FEWEST_OTHER_ROWS:
        raise InputError(
            f"study.sample_size: {size} of {len(table)} rows leaves under {FEWEST_OTHER_ROWS} to "
            "measure the truth on. Make it smaller, or use a larger table."
        )
    for name, method in config.methods.items():
        if method.kind == "predefined" or getattr(method, "splits", None):
            raise InputError(
                f"methods.{name}: given splits do not fit a study's samples. Remove it."
            )
    for name, model in config.models.items():
        if not model.is_refitted:
            raise InputError(
                f"models.{name}: a study fits each model on its samples, and this one is never "
                "fitted. Remove it."
            )
    units = size * table.layout.units // len(table)
    defaults = {
        "methods": _default_methods(bool(table.classes), units),
        "models": ["logistic" if table.classes else "ridge", "tree"],
        "metrics": ["accuracy" if table.classes else "rmse"],
    }
    given = dict(config)
    study = Study(Config.parse(given | {k: given[k] or v for k, v in defaults.items()}), table)
    check_fits(study.first.fits * config.study.repeats)
    return study


def _default_methods(classify: bool, units: int) -> dict[str, Any]:
    methods: dict[str, Any] = {"holdout": "holdout", "subsample": "subsample"}
    # With groups, the number of units varies from sample to sample.
    for folds in (k for k in (2, 5, 10, 20) if k <= max(2, units // 2)):
        once = {"kind": "kfold", "folds": folds, "repeats": 1}
        methods[f"{folds}-fold"] = once | {"stratify": False}
        if classify:
            methods[f"{folds}-fold stratified"] = once | {"stratify": True}
    return methods | {"kfold": "kfold", "loo": "loo", "bootstrap": "bootstrap"}
