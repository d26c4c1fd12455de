"""From a table and settings to the plan. This raises all remaining input errors."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from scipy import sparse

from outsample.config.model import ModelConfig
from outsample.config.schema import IN_TIME, Config, Settings
from outsample.core.errors import InputError, errors_about, suggest
from outsample.core.limits import MAX_CELLS, MAX_FITS, MAX_PERMUTED_COLUMNS
from outsample.core.secrets import errors_masked
from outsample.data.dataset import Dataset
from outsample.fitting.method_plan import MethodPlan
from outsample.fitting.metric_choice import choose_metrics
from outsample.fitting.plan import Plan
from outsample.models.building import build_model, frozen_model
from outsample.models.encoding import FeatureTable
from outsample.models.frozen import Loader, from_frozen
from outsample.models.given import from_column
from outsample.models.model import Model
from outsample.splits.block import SplitBlock
from outsample.splits.derived import halves, inner_folds
from outsample.splits.methods import Apparent, KFold, Method, Rolling
from outsample.splits.source import Source
from outsample.splits.splits import Splits
from outsample.splits.test_set import TestSet, set_aside


def make_plan(whole: Dataset, settings: Settings, load: Loader | None = None) -> Plan:
    """It fits nothing. `load` fetches the frozen models that MLflow keeps."""
    folder = settings.folder if isinstance(settings, Config) else Path.cwd()
    with errors_about("data.test"):
        test_split = _test_split(whole, settings, folder)
    dataset = whole if test_split is None else whole.take(np.sort(test_split.train(0)))

    definitions = settings.models or default_models(dataset)
    if settings.reference is not None and settings.reference not in definitions:
        hint = suggest(settings.reference, definitions)
        raise InputError(f'reference: no model "{settings.reference}". {hint}')
    table = FeatureTable(dataset.X)
    models = {}
    for name, definition in definitions.items():
        with errors_about(f"models.{name}"), errors_masked(definition):
            if definition.is_refitted:
                models[name] = build_model(name, definition, dataset, table, settings.seed, folder)
                _check_dense_size(models[name], dataset)
                continue
            if definition.column is not None:
                given = from_column(definition.column, whole)
            else:
                given = from_frozen(definition.frozen, whole, folder, load)
            models[name] = frozen_model(name, definition, given, whole)

    configs = settings.methods or _default_methods(dataset)
    rival = settings.gate.beats if isinstance(settings, Config) and settings.gate else None
    reference = settings.reference or (rival if rival in models else None)
    resolved = {"models": definitions, "methods": configs, "reference": reference}
    settings = settings.model_copy(update=resolved)
    methods = {}
    for name, config in configs.items():
        with errors_about(f"methods.{name}"):
            splits = _split(config, dataset.as_source(folder), settings.seed)
            methods[name] = _plan_method(name, config, dataset, table, splits, settings)
            if any(model.fits > 1 or model.races for model in models.values()):
                # Too few rows to tune on is an input error, not a failure of every fit.
                training = dataset.layout.take(splits.first.train(0))
                inner_folds(training, settings.seed, methods[name].gap)
    check_fits(sum(method.fits(model) for method in methods.values() for model in models.values()))
    with errors_about("metrics"):
        all_splits = [method.splits for method in methods.values()]
        metrics = choose_metrics(
            settings.metrics, dataset, models.values(), all_splits, folder, bool(settings.by)
        )
        if metrics[0].needs == "estimator" and any(model.races for model in models.values()):
            raise InputError(
                f"search: race needs to know how each row moves the first metric, which the "
                f"scorer {metrics[0].name} does not say. Put a built-in metric first."
            )
    if any(model.is_encoded for model in models.values()):
        _ = table.encoded  # it refuses columns that no model can be given
    test = None if test_split is None else plan_test(whole, test_split, settings)
    plan = Plan(settings, whole, dataset, table, models, metrics, methods, test)
    _check_analyses(plan)
    return plan


def _check_analyses(plan: Plan) -> None:
    dataset, wanted = plan.dataset, plan.settings.inspect
    for name in plan.settings.by:
        if name not in IN_TIME or dataset.time is None:
            dataset.column(name, "by")
    if (wanted or plan.settings.by) and plan.ranking is None:
        raise InputError("by and inspect need held-out rows. Add a method such as kfold.")
    if wanted and not plan.inspected_models:
        raise InputError("inspect needs a model that is fitted here and is no baseline. Add one.")
    if "chance" in wanted and dataset.time is not None:
        raise InputError(
            "inspect: chance shuffles the targets, which is no fair test for rows in time. "
            "Remove it, and compare with a baseline."
        )
    linear = [model for model in plan.models.values() if model.is_linear]
    if "coefficients" in wanted and (not linear or sparse.issparse(dataset.X)):
        kinds = "logistic" if dataset.classes else "linear, ridge"
        raise InputError(
            f"inspect: coefficients needs a dense table and a linear model. Add {kinds} or lasso."
        )
    if "importance" in wanted:
        by_columns = not sparse.issparse(dataset.X) and dataset.X.ndim == 2
        if not by_columns or any(model.pairwise for model in plan.models.values()):
            raise InputError("inspect: importance needs X as a dense table of feature columns.")
        if dataset.X.shape[1] > MAX_PERMUTED_COLUMNS:
            raise InputError(
                f"inspect: importance takes up to {MAX_PERMUTED_COLUMNS:,} columns, and there are "
                f"{dataset.X.shape[1]:,}. Name fewer in data.features."
            )
    check_fits(plan.fits)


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


def default_models(dataset: Dataset) -> dict[str, ModelConfig]:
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
