"""The plan: every fit to be done. Making it raises all remaining input errors and fits nothing."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import get_config

from outsample.config.schema import Config, ModelConfig, Settings
from outsample.core.errors import InputError, errors_about
from outsample.core.finding import Finding
from outsample.core.limits import MAX_CELLS, MAX_FITS
from outsample.data.dataset import Dataset
from outsample.data.digest import digest
from outsample.fitting.batches import MethodPlan, plan_method
from outsample.fitting.findings import planned_findings
from outsample.fitting.metric_choice import choose_metrics
from outsample.fitting.workspace import Workspace
from outsample.metrics.catalog import Metric
from outsample.models.encoding import FeatureTable
from outsample.models.model import Model, build_model
from outsample.results.metadata import RunMetadata, describe_plan
from outsample.splits.block import SplitBlock
from outsample.splits.methods import KFold, Method, Rolling
from outsample.splits.source import Source
from outsample.splits.splits import Splits
from outsample.splits.test_set import TestSet, set_aside


@dataclass(frozen=True, eq=False)
class Plan:
    settings: Settings
    whole: Dataset  # every row
    dataset: Dataset  # the rows that the methods split: all but the test set
    test: SplitBlock | None  # of `whole`
    table: FeatureTable  # of `dataset`
    models: Mapping[str, Model]
    metrics: tuple[Metric, ...]
    methods: Mapping[str, MethodPlan]
    sklearn_config: Mapping[str, Any] = field(default_factory=get_config)  # it is per thread

    @property
    def fits(self) -> int:
        """Fits of all kinds, those that a shortcut stands in for included."""
        return sum(method.fits for method in self.methods.values()) + (self.test is not None)

    @cached_property
    def about(self) -> RunMetadata:
        return describe_plan(self)

    @cached_property
    def digest(self) -> str:
        return digest(self.whole)

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        return (*self.whole.findings, *planned_findings(self))

    @property
    def test_label(self) -> str:
        label = "test"
        while label in self.methods:
            label += "_set"
        return label

    def for_test_set(self, whole: Dataset, test: SplitBlock, models: Iterable[str]) -> "Plan":
        """The plan that scores some of these models on one split of a larger table."""
        chosen = {label: self.models[label] for label in models}
        plan = replace(self, dataset=whole, table=FeatureTable(whole.X), test=None, models=chosen)
        splits = Splits.fixed("single", [test])
        config = TestSet.beside(self.settings.methods.values())
        method = plan_method(self.test_label, config, splits, Workspace(plan))
        return replace(plan, methods={method.name: method})


def make_plan(whole: Dataset, settings: Settings) -> Plan:
    folder = settings.folder if isinstance(settings, Config) else Path.cwd()
    share = settings.data.test if isinstance(settings, Config) else None
    with errors_about("data.test"):
        gap = TestSet.beside(settings.methods.values()).gap
        test = set_aside(
            whole.as_source(folder),
            whole.test_rows,
            share if isinstance(share, float) else None,
            gap,
            settings.seed,
        )
    dataset = whole if test is None else whole.take(np.sort(test.train(0)))

    definitions = settings.models or _default_models(dataset)
    table = FeatureTable(dataset.X)
    models = {}
    for label, definition in definitions.items():
        with errors_about(f"models.{label}"):
            models[label] = build_model(label, definition, dataset, table, settings.seed, folder)
            _check_dense_size(models[label], dataset)

    methods = settings.methods or _default_methods(dataset)
    splits = {}
    for label, method in methods.items():
        with errors_about(f"methods.{label}"):
            splits[label] = _split(method, dataset.as_source(folder), settings.seed)
    check_fits(sum(map(len, splits.values())) * sum(model.fits for model in models.values()))
    with errors_about("metrics"):
        metrics = choose_metrics(settings.metrics, dataset, models.values(), splits.values())

    resolved = {"models": definitions, "methods": methods}
    plan = Plan(
        settings.model_copy(update=resolved), whole, dataset, test, table, models, metrics, {}
    )
    space, planned = Workspace(plan), {}
    for label, method in methods.items():
        with errors_about(f"methods.{label}"):
            planned[label] = plan_method(label, method, splits[label], space)
    plan = replace(plan, methods=planned)
    check_fits(plan.fits)
    return plan


def _default_models(dataset: Dataset) -> dict[str, ModelConfig]:
    kinds = ("baseline", "logistic" if dataset.classes else "ridge", "boosting")
    return {kind: ModelConfig(kind=kind) for kind in kinds}


def _default_methods(dataset: Dataset) -> dict[str, Method]:
    method = KFold() if dataset.time is None else Rolling()
    return {method.kind: method}


def _check_dense_size(model: Model, dataset: Dataset) -> None:
    dense = sparse.issparse(dataset.X) and model.preprocess and not model.takes_sparse
    if dense and len(dataset) * dataset.X.shape[1] > MAX_CELLS:
        raise InputError(
            f"this model needs X as a dense matrix, which is past the limit of {MAX_CELLS:,} "
            "cells. Choose a model that takes sparse input, such as logistic, ridge or forest."
        )


def _split(method: Method, source: Source, seed: int) -> Splits:
    layout = source.layout
    if layout.time is not None and not method.keeps_time_order:
        raise InputError(
            f"{method.kind} would train on rows that are later than its test rows. "
            "With a time column, use rolling."
        )
    if layout.time is None and layout.units < 2:
        raise InputError(f"there is nothing to split: it takes at least two {layout.noun}.")
    return method.split(layout, seed, source)


def check_fits(fits: int) -> None:
    if fits > MAX_FITS:
        raise InputError(
            f"this takes {fits:,} fits, past the limit of {MAX_FITS:,}. "
            "Use fewer repeats, models or tuning candidates."
        )
