"""What was run, as plain values that can be stored beside the results."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from outsample.config.describing import describe, describe_config, plain
from outsample.fitting.plan import MethodPlan, Plan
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


@dataclass(frozen=True)
class ModelSummary:
    kind: str  # a built-in kind, an import path, or the class of an object given from Python
    estimator: str  # the estimator's repr
    params: dict[str, Any]
    tune: dict[str, list[Any]]
    threshold: float | None
    preprocess: bool
    stable: bool = False  # whether it is known to move little with its training rows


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
        )
        for name, model in plan.models.items()
    }
    methods = {name: _method(each) for name, each in plan.methods.items()}
    metrics = {metric.name: metric.higher for metric in plan.metrics}
    config = describe_config(plan.settings.model_dump()) | {
        "methods": {name: {"kind": each.kind, **each.params} for name, each in methods.items()},
        "metrics": list(metrics),
    }
    if plan.test:
        methods[plan.test.name] = _method(plan.test)
    name = str(config.get("name", "outsample"))
    return RunMetadata(name, data, models, methods, metrics, plan.settings.seed, config)


def _method(method: MethodPlan) -> MethodSummary:
    config, splits = method.config, method.splits
    params = describe(config.model_dump(exclude={"kind"})) | splits.resolved
    return MethodSummary(
        config.kind, splits.design, params, len(splits), splits.repeats, splits.fingerprint
    )
