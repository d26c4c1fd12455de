"""Which metrics a run reports."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from inspect import signature, unwrap
from pathlib import Path
from typing import Any

from sklearn.metrics import get_scorer, get_scorer_names

from outsample.core.errors import InputError, suggest
from outsample.data.dataset import Dataset
from outsample.metrics.catalog import (
    ALIASES,
    FAMILIES,
    METRICS,
    declared_metric,
    name_with_options,
    scorer_metric,
)
from outsample.metrics.metric import Metric
from outsample.models.imports import import_named
from outsample.models.model import Model
from outsample.splits.splits import Splits


def choose_metrics(
    given: Sequence[Any],
    dataset: Dataset,
    models: Collection[Model],
    splits: Collection[Splits],
    folder: Path,
    by_subgroup: bool = False,
) -> tuple[Metric, ...]:
    named = [
        pair
        for each in given
        for pair in (each.items() if isinstance(each, Mapping) else [(None, each)])
    ]
    metrics: list[Metric] = [] if given else list(_defaults(dataset, models, splits, by_subgroup))
    for name, each in named:
        if name in FAMILIES and not callable(each):
            each = name_with_options(name, each)
        if isinstance(each, str) and (metric := _declared(each, dataset)):
            if metric.name not in [known.name for known in metrics]:
                metrics.append(metric)
            continue
        source = each if isinstance(each, str) and ":" in each else None
        if isinstance(each, str):
            name, each = name or each.rpartition(":")[2], _named_scorer(each, folder)
        _check_scorer(each, dataset)
        # A scorer never takes a declared metric's name: its sign and rules may differ.
        name = _free_name(str(name or _scorer_name(each)), [metric.name for metric in metrics])
        metrics.append(replace(scorer_metric(name, each), source=source))
    if any(model.tunes_threshold for model in models) and not threshold_metric(metrics):
        raise InputError("threshold: tune needs a metric of labels to go by, such as f1. Add one.")
    if by_subgroup and all(metric.needs == "estimator" for metric in metrics):
        example = "accuracy" if dataset.classes else "mae"
        raise InputError(f"by needs a metric that is no scorer. Add one, such as {example}.")
    for metric in metrics:
        lacking = [model.name for model in models if not model.gives(metric)]
        if lacking and (metric is metrics[0] or len(lacking) == len(models)):
            needs, other = (
                ("labels", "roc_auc") if metric.needs == "labels" else ("probabilities", "accuracy")
            )
            raise InputError(
                f'{metric.name} needs {needs}, which the model "{lacking[0]}" does not give. '
                f"Choose another metric, such as {other}."
            )
    return tuple(metrics)


def threshold_metric(metrics: Sequence[Metric]) -> Metric | None:
    return next((metric for metric in metrics if metric.needs == "labels"), None)


def _declared(name: str, dataset: Dataset) -> Metric | None:
    if name in FAMILIES and name != "pinball":
        raise InputError(f"{name} needs an option. Write {FAMILIES[name]}.")
    metric = declared_metric(ALIASES.get(name, "pinball_0.5" if name == "pinball" else name))
    classes = len(dataset.classes)
    if metric and metric.fits(2) and classes > 2 and not metric.fits(classes):
        raise InputError(f'{name} needs two classes, and "{dataset.target}" has {classes}.')
    if metric and not metric.fits(classes):
        fitting = ", ".join(each for each in METRICS if METRICS[each].fits(classes))
        raise InputError(
            f'{name} does not fit {dataset.task}, which is the task for "{dataset.target}". '
            f"Set data.task, or choose from: {fitting}."
        )
    if metric and metric.no_negative_target and dataset.y.min() < 0:
        raise InputError(
            f'{name} needs a target of 0 or more, and "{dataset.target}" is {dataset.y.min():g} '
            f"in row {dataset.rows[dataset.y.argmin()]}."
        )
    return metric


def _named_scorer(name: str, folder: Path) -> Any:
    if ":" in name:
        fix = "Name a function of (estimator, X, y), or what make_scorer returns."
        return import_named(name, folder, callable, "scorer", fix)
    if name not in get_scorer_names():
        raise InputError(
            f'unknown metric "{name}". {suggest(name, [*METRICS, *FAMILIES, *ALIASES])}'
        )
    return get_scorer(name)


def _check_scorer(scorer: Any, dataset: Dataset) -> None:
    if not callable(scorer):
        raise InputError(f"{scorer!r:.60} is neither a metric's name nor a scorer.")
    if "y_true" in getattr(getattr(unwrap(scorer), "__code__", None), "co_varnames", ())[:1]:
        raise InputError(f"{scorer.__name__} is no scorer. Wrap it in make_scorer.")
    if dataset.weights is not None:
        takes = signature(getattr(scorer, "_score_func", scorer)).parameters
        if "sample_weight" not in takes and all(p.kind != p.VAR_KEYWORD for p in takes.values()):
            raise InputError(
                f"the scorer {_scorer_name(scorer)} takes no sample_weight, and the rows have "
                "weights. Add that parameter, or choose another metric."
            )


def _scorer_name(scorer: Any) -> str:
    name = getattr(getattr(scorer, "_score_func", scorer), "__name__", "scorer").strip("<>")
    return f"neg_{name}" if getattr(scorer, "_sign", 1) < 0 else name


def _free_name(name: str, taken: Sequence[str]) -> str:
    while name in taken or declared_metric(name):
        name += "_scorer"
    return name


def _defaults(
    dataset: Dataset, models: Collection[Model], splits: Collection[Splits], by_subgroup: bool
) -> tuple[Metric, ...]:
    if not dataset.classes:
        names = ["rmse", "mae", "r2"] if dataset.time is None else ["mae", "rmse", "skill"]
        return tuple(METRICS[name] for name in names)
    names = ["accuracy", "balanced_accuracy", "log_loss"]
    if all(share_testing_every_class(each, dataset) > 0.5 for each in splits):
        names.insert(0, "roc_auc")
    if by_subgroup and len(dataset.classes) == 2:
        names.append("recall")  # the others can hide that a subgroup's events are all missed
    shared = [name for name in names if all(model.gives(METRICS[name]) for model in models)]
    return tuple(METRICS[name] for name in shared or ["roc_auc"])


def share_testing_every_class(splits: Splits, dataset: Dataset) -> float:
    """Of the first repeats' splits. Only such splits define a ranking metric."""
    block = splits.block(0, splits.starts[min(splits.repeats, 1 + 20 // len(splits.first))])
    return float(block.test_counts(dataset.y, len(dataset.classes)).all(axis=1).mean())
