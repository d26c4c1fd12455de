"""Which metrics a run reports."""

from collections.abc import Collection, Mapping, Sequence
from inspect import unwrap
from typing import Any

from outsample.core.errors import InputError, suggest
from outsample.data.dataset import Dataset
from outsample.metrics.catalog import METRICS, Metric, scorer_metric
from outsample.models.model import Model
from outsample.splits.splits import Splits


def choose_metrics(
    given: Sequence[Any], dataset: Dataset, models: Collection[Model], splits: Collection[Splits]
) -> tuple[Metric, ...]:
    if not given:
        return _defaults(dataset, models, splits)
    named = [
        pair
        for each in given
        for pair in (each.items() if isinstance(each, Mapping) else [(None, each)])
    ]
    chosen = {each: _declared(each, dataset) for _, each in named if isinstance(each, str)}
    metrics: list[Metric] = []
    for name, each in named:
        if isinstance(each, str):
            metric = chosen[each]
        elif callable(each):
            if "y_true" in getattr(getattr(unwrap(each), "__code__", None), "co_varnames", ())[:1]:
                raise InputError(f"{each.__name__} is no scorer. Wrap it in make_scorer.")
            # A scorer never takes a declared metric's name: its sign and rules may differ.
            taken = [*METRICS, *(metric.name for metric in metrics)]
            metric = scorer_metric(_free_name(str(name or _scorer_name(each)), taken), each)
        else:
            raise InputError(f"{each!r:.60} is neither a metric's name nor a scorer.")
        if metric not in metrics:
            metrics.append(metric)
    for metric in metrics:
        lacking = [model.name for model in models if not model.gives(metric)]
        if lacking and (metric is metrics[0] or len(lacking) == len(models)):
            raise InputError(
                f'{metric.name} needs probabilities, which the model "{lacking[0]}" does not give. '
                "Choose another metric, such as accuracy."
            )
    return tuple(metrics)


def _declared(name: str, dataset: Dataset) -> Metric:
    if name not in METRICS:
        raise InputError(f'unknown metric "{name}". {suggest(name, METRICS)}')
    fitting = [n for n, m in METRICS.items() if (m.needs == "values") != bool(dataset.classes)]
    if name not in fitting:
        raise InputError(
            f'{name} does not fit {dataset.task}, which is the task for "{dataset.target}". '
            f"Set data.task, or choose from: {', '.join(fitting)}."
        )
    return METRICS[name]


def _scorer_name(scorer: Any) -> str:
    name = getattr(getattr(scorer, "_score_func", scorer), "__name__", "scorer").strip("<>")
    return f"neg_{name}" if getattr(scorer, "_sign", 1) < 0 else name


def _free_name(name: str, taken: Sequence[str]) -> str:
    while name in taken:
        name += "_scorer"
    return name


def _defaults(
    dataset: Dataset, models: Collection[Model], splits: Collection[Splits]
) -> tuple[Metric, ...]:
    if not dataset.classes:
        names = ["rmse", "mae", "r2"] if dataset.time is None else ["mae", "rmse", "skill"]
        return tuple(METRICS[name] for name in names)
    names = ["accuracy", "balanced_accuracy", "log_loss"]
    if all(share_testing_every_class(each, dataset) > 0.5 for each in splits):
        names.insert(0, "roc_auc")
    return tuple(METRICS[n] for n in names if all(model.gives(METRICS[n]) for model in models))


def share_testing_every_class(splits: Splits, dataset: Dataset) -> float:
    """Of the first repeats' splits. Only such splits define a ranking metric."""
    block = splits.block(0, splits.starts[min(splits.repeats, 1 + 20 // len(splits.first))])
    return float(block.test_counts(dataset.y, len(dataset.classes)).all(axis=1).mean())
