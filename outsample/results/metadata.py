"""What was run, as plain values that can be stored beside the results."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse

from outsample.config.describing import describe, describe_config, plain
from outsample.data.dataset import Dataset
from outsample.fitting.method_plan import MethodPlan
from outsample.fitting.plan import Plan
from outsample.models.model import Model
from outsample.results.libraries import libraries_of
from outsample.splits.summary import MethodSummary


@dataclass(frozen=True)
class DataSummary:
    source: str
    target: str
    task: Literal["classification", "regression"]
    rows: int  # rows with a target, the test set included
    test_rows: int  # set aside by `data.test`
    features: list[str]
    classes: list[Any]  # empty for regression
    positive: Any  # a label, or None
    groups: int | None  # how many groups (or sets of copies) are kept together
    group: str | None
    ordered: bool  # whether training rows precede test rows in time
    group_inferred: bool = False  # whether `group` is an id that recurs, which nobody named
    missing: dict[str, int] | None = None  # cells, for each feature with any; None if not recorded
    weight: str | None = None  # the column of weights


@dataclass(frozen=True)
class ModelSummary:
    kind: str  # a built-in kind, an import path, or the class of an object given from Python
    estimator: str  # the estimator's repr
    params: dict[str, Any]
    tune: dict[str, list[Any]]
    threshold: float | Literal["tune"] | None
    preprocess: bool
    stable: bool = False  # whether it is known to move little with its training rows
    falls_back: bool = False  # whether it is preprocessed if it refuses the columns as they are
    penalty: dict[str, Any] = field(default_factory=dict)  # a built-in kind's, defaults included
    libraries: dict[str, str] = field(default_factory=dict)  # versions, but not scikit-learn's
    features: list[str] | None = None  # if it is given only some
    log_target: bool = False
    period: int | str | None = None  # of a seasonal baseline
    # These two are for a model that is not refitted.
    remembers: bool = False  # whether it is known which rows it was trained on
    partial: bool = False  # whether it is scored on only some rows

    @property
    def is_refitted(self) -> bool:
        return self.kind not in ("frozen", "column")


@dataclass(frozen=True)
class RunMetadata:
    """What was run. Plain values only, so that it can be stored as JSON."""

    name: str
    data: DataSummary
    models: dict[str, ModelSummary]
    methods: dict[str, MethodSummary]  # the test set is the last, of kind "test"
    metrics: dict[str, bool | None]  # name: whether higher is better. The first ranks the models
    seed: int
    config: dict[str, Any]  # the resolved config; from `outsample.evaluate`, it has no `data`


def describe_plan(plan: Plan) -> RunMetadata:
    whole = plan.whole
    data = DataSummary(
        source=whole.source,
        target=whole.target,
        task=whole.task,
        rows=len(whole),
        test_rows=0 if plan.test is None else len(plan.test.splits.first.tested),
        features=whole.features,
        classes=plain(whole.classes),
        positive=None if whole.positive is None else plain(whole.classes[whole.positive]),
        groups=None if whole.groups is None else len(np.unique(whole.groups)),
        group=whole.group,
        ordered=whole.time is not None,
        group_inferred=whole.group_inferred,
        missing=_missing_cells(whole),
        weight=whole.weight_column,
    )
    models = {
        name: ModelSummary(
            model.kind,
            model.text,
            describe(model.config.params),
            describe(model.config.tune),
            model.config.threshold,
            model.preprocess,
            model.stable,
            any(feed.encoding == "one_hot" for feed in model.feeds[1:]),
            _penalty(model),
            libraries_of(model),
            features=[whole.features[i] for i in model.view.columns or ()] or None,
            log_target=model.view.log_target,
            period=model.view.period,
            remembers=bool(model.given and model.given.remembers),
            partial=bool(model.given and not model.given.scored.all()),
        )
        for name, model in plan.models.items()
    }
    methods = {name: _method(each) for name, each in plan.methods.items()}
    metrics = {metric.name: metric.higher for metric in plan.metrics}
    config = describe_config(plan.settings.model_dump()) | {
        "methods": {name: {"kind": each.kind, **each.params} for name, each in methods.items()},
        "metrics": [metric.source or metric.name for metric in plan.metrics],
    }
    if plan.test:
        methods[plan.test.name] = _method(plan.test)
    name = str(config.get("name", "outsample"))
    return RunMetadata(name, data, models, methods, metrics, plan.settings.seed, config)


def _missing_cells(dataset: Dataset) -> dict[str, int]:
    X = dataset.X
    if isinstance(X, pd.DataFrame):
        cells = len(X) - X.count().to_numpy()
    elif sparse.issparse(X):
        cells = np.bincount(X.indices[pd.isna(X.data)])
    elif (gaps := pd.isna(X)).any():
        cells = gaps.reshape(len(X), len(dataset.features), -1).sum(axis=(0, 2))
    else:
        return {}
    names = dataset.features if np.any(cells) else []
    return {names[column]: int(cells[column]) for column in np.flatnonzero(cells)}


def _penalty(model: Model) -> dict[str, Any]:
    """An estimator's repr leaves out defaults, and a penalty that is one still has to be told."""
    if not model.built_in:
        return {}
    settings = vars(getattr(model.estimator, "regressor", model.estimator))
    names = ["C", "alpha", "l1_ratio", *({"penalty"} & set(model.config.params))]
    found = {name: plain(settings[name]) for name in names if name in settings}
    # scikit-learn 1.10 has both C and alpha, of which one is in force.
    if "C" in found:
        found.pop("C" if found["C"] == "deprecated" else "alpha", None)
    return found


def _method(method: MethodPlan) -> MethodSummary:
    config, splits = method.config, method.splits
    params = describe(config.model_dump(exclude={"kind"})) | splits.resolved
    return MethodSummary(
        config.kind, splits.design, params, len(splits), splits.repeats, splits.fingerprint
    )
