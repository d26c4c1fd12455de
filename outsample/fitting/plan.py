"""The plan: every fit that may be made. Making it raises all remaining input errors."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import get_config

from outsample.config.schema import Config, ModelConfig, Settings
from outsample.core.errors import InputError, errors_about, suggest
from outsample.core.limits import MAX_CELLS, MAX_FITS
from outsample.core.secrets import errors_masked
from outsample.data.dataset import Dataset
from outsample.data.digest import digest
from outsample.fitting.metric_choice import choose_metrics
from outsample.metrics.catalog import Metric
from outsample.models.encoding import FeatureTable
from outsample.models.model import Model, build_model
from outsample.splits.block import SplitBlock
from outsample.splits.derived import halves, inner_folds
from outsample.splits.heats import most_heats
from outsample.splits.methods import Apparent, KFold, Method, Rolling
from outsample.splits.rolling import Extent
from outsample.splits.source import Source
from outsample.splits.splits import Splits
from outsample.splits.test_set import TestSet, set_aside


@dataclass(frozen=True, eq=False)
class MethodPlan:
    """Some splits, and the rows that they split."""

    name: str
    config: Method
    dataset: Dataset
    table: FeatureTable
    splits: Splits
    extra: Splits | None = None  # the bootstrap's fit on all rows, or conservative_z's halves
    every_row: bool = False  # whether training rows are predicted too
    keeps_model: bool = False  # whether the fitted model itself is wanted

    @property
    def gap(self) -> Extent:
        """In time, what lies between training and test rows. Inner folds keep it too."""
        return getattr(self.config, "gap", 0)

    @property
    def alone(self) -> bool:
        """Whether it takes one fit for each model, which may then use every core."""
        return len(self.splits) == 1 and self.extra is None

    def splits_of(self, extra: bool) -> Splits:
        return self.extra if extra and self.extra else self.splits

    def fits(self, model: Model, ran: Splits | None = None) -> int:
        """At most. Fits of all kinds, those that a shortcut or a path stands in for included."""
        splits = ran or self.splits
        fits = (len(splits) + len(self.extra or ())) * model.fits
        if model.races:
            for each in filter(None, (splits, self.extra)):
                fits += most_heats(each, self.dataset.layout) * len(model.candidates)
        return fits


@dataclass(frozen=True, eq=False)
class Plan:
    settings: Settings
    whole: Dataset  # every row
    dataset: Dataset  # the rows that the methods split: all but the test set
    table: FeatureTable  # of `dataset`
    models: Mapping[str, Model]
    metrics: tuple[Metric, ...]
    methods: Mapping[str, MethodPlan]
    test: MethodPlan | None
    sklearn_config: Mapping[str, Any] = field(default_factory=get_config)  # it is per thread

    def fits_under(self, method: MethodPlan) -> int:
        """At most. Only one model is fitted for the test set."""
        each = [method.fits(model) for model in self.models.values()]
        return max(each) if method is self.test else sum(each)

    @property
    def fits(self) -> int:
        return sum(map(self.fits_under, self.with_test.values()))

    @property
    def with_test(self) -> dict[str, MethodPlan]:
        """The methods, and then the test set if there is one."""
        return {**self.methods, **({self.test.name: self.test} if self.test else {})}

    @cached_property
    def final(self) -> MethodPlan:
        """The fit on every row, those of the test set included, whose model is put to use."""
        rows = self.whole.layout.in_time_order(np.arange(len(self.whole)))
        return MethodPlan(
            _unused_name("final", self.with_test),
            TestSet.beside(self.settings.methods.values()),
            self.whole,
            self.test.table if self.test else self.table,
            Splits.fixed("apparent", [SplitBlock.of(len(rows), [rows[:1]], [rows])]),
            keeps_model=True,
        )

    def method(self, name: str) -> MethodPlan:
        return self.with_test.get(name) or self.final

    @cached_property
    def digest(self) -> str:
        return digest(self.whole)


def make_plan(whole: Dataset, settings: Settings) -> Plan:
    """It fits nothing."""
    folder = settings.folder if isinstance(settings, Config) else Path.cwd()
    with errors_about("data.test"):
        test_split = _test_split(whole, settings, folder)
    dataset = whole if test_split is None else whole.take(np.sort(test_split.train(0)))

    definitions = settings.models or _default_models(dataset)
    if settings.reference is not None and settings.reference not in definitions:
        hint = suggest(settings.reference, definitions)
        raise InputError(f'reference: no model "{settings.reference}". {hint}')
    table = FeatureTable(dataset.X)
    models = {}
    for name, definition in definitions.items():
        with errors_about(f"models.{name}"), errors_masked(definition):
            models[name] = build_model(name, definition, dataset, table, settings.seed, folder)
            _check_dense_size(models[name], dataset)

    configs = settings.methods or _default_methods(dataset)
    settings = settings.model_copy(update={"models": definitions, "methods": configs})
    methods = {}
    for name, config in configs.items():
        with errors_about(f"methods.{name}"):
            splits = _split(config, dataset.as_source(folder), settings.seed)
            methods[name] = _plan_method(name, config, dataset, table, splits, settings)
            if any(model.candidates for model in models.values()):
                # Too few rows to tune on is an input error, not a failure of every fit.
                training = dataset.layout.take(splits.first.train(0))
                inner_folds(training, settings.seed, methods[name].gap)
    check_fits(sum(method.fits(model) for method in methods.values() for model in models.values()))
    with errors_about("metrics"):
        all_splits = [method.splits for method in methods.values()]
        metrics = choose_metrics(settings.metrics, dataset, models.values(), all_splits)
        if metrics[0].needs == "estimator" and any(model.races for model in models.values()):
            raise InputError(
                f"search: race needs to know how each row moves the first metric, which the "
                f"scorer {metrics[0].name} does not say. Put a built-in metric first."
            )
    if any(model.is_encoded for model in models.values()):
        _ = table.encoded  # it refuses columns that no model can be given
    test = None if test_split is None else plan_test(whole, test_split, settings)
    return Plan(settings, whole, dataset, table, models, metrics, methods, test)


def plan_test(whole: Dataset, split: SplitBlock, settings: Settings) -> MethodPlan:
    """One split of a table that holds more rows than the methods see."""
    name, config = _unused_name("test", settings.methods), TestSet.beside(settings.methods.values())
    splits = Splits.fixed("single", [split])
    return _plan_method(name, config, whole, FeatureTable(whole.X), splits, settings)


def check_fits(fits: int) -> None:
    if fits > MAX_FITS:
        raise InputError(
            f"this takes {fits:,} fits, past the limit of {MAX_FITS:,}. "
            "Use fewer repeats, models or tuning candidates."
        )


def _plan_method(
    name: str,
    config: Method,
    dataset: Dataset,
    table: FeatureTable,
    splits: Splits,
    settings: Settings,
) -> MethodPlan:
    extra = None
    if splits.traits.with_replacement:
        extra = Apparent().split(dataset.layout, settings.seed)
    elif getattr(config, "interval", None) == "conservative_z":
        extra = halves(dataset.layout, splits, splits.resolved["stratify"], settings.seed)
    every_row = splits.traits.with_replacement or settings.train_scores
    return MethodPlan(name, config, dataset, table, splits, extra, every_row)


def _test_split(whole: Dataset, settings: Settings, folder: Path) -> SplitBlock | None:
    given = settings.data.test if isinstance(settings, Config) else None
    share = given if isinstance(given, float) else None
    gap = TestSet.beside(settings.methods.values()).gap
    return set_aside(whole.as_source(folder), whole.test_rows, share, gap, settings.seed)


def _unused_name(name: str, taken: Mapping[str, object]) -> str:
    while name in taken:
        name += "_set"
    return name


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
