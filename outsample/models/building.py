"""From a definition in a config to a Model, checked against the dataset."""

import inspect
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.utils import get_tags

from outsample.config.model import ModelConfig
from outsample.core.errors import InputError, one_line, suggest
from outsample.data.dataset import Dataset, Task
from outsample.models.boosters import (
    allow_categories,
    check_early_stopping,
    copy_keeping_frozen,
    holds_boosters,
    needs_validation_set,
    set_defaults,
)
from outsample.models.boosting import left_to_size
from outsample.models.candidates import candidate_params, places
from outsample.models.class_codes import with_labels
from outsample.models.encoding import FeatureTable
from outsample.models.feeding import Feed, built_in_feed, input_tags, own_feeds
from outsample.models.given import Given, is_fitted
from outsample.models.imports import import_estimator, is_estimator
from outsample.models.inner import own_splitting
from outsample.models.kinds import KINDS, Kind, Shape, parameter_prefix
from outsample.models.model import Model
from outsample.models.panel import panel_groups
from outsample.models.parts import Part, copy_built_in, offers
from outsample.models.traits import has_tags, traits
from outsample.models.view import view_of
from outsample.models.weighting import weight_options

ROWS_PER_COLUMN = 10
_ESTIMATOR_TYPES: dict[Task, str] = {"classification": "classifier", "regression": "regressor"}
_NO_THRESHOLD = "threshold needs two classes and a model with probabilities. Remove it."


def build_model(
    name: str, config: ModelConfig, dataset: Dataset, table: FeatureTable, seed: int, folder: Path
) -> Model:
    kind = KINDS.get(config.kind) if isinstance(config.kind, str) else None
    tried = candidate_params(config.tune, config.trials, seed)
    view, came_fitted = view_of(config, dataset), False
    is_fixed = not config.tune and config.threshold != "tune"
    dataset = view.of(dataset)
    if view.columns is not None:
        table = FeatureTable(dataset.X)
    if kind:
        params = config.params | {name: [each[name] for each in tried] for name in config.tune}
        width = table.encoded.width if kind.encoding == "one_hot" else 0
        shape = Shape(
            width,
            len(dataset.classes),
            dataset.time is not None,
            panel_groups(dataset) is not None,
            params,
        )
        estimator = _built_in(config.kind, kind, shape, dataset)
    else:
        estimator, came_fitted = _own(config, folder)
        if _declared_type(estimator) not in (None, _ESTIMATOR_TYPES[dataset.task]):
            raise InputError(f"{type(estimator).__name__} {_wrong_task(dataset)}")
    prefix = parameter_prefix(estimator) if kind else ""
    if config.threshold is not None and (
        dataset.positive is None or not hasattr(estimator, "predict_proba")
    ):
        raise InputError(_NO_THRESHOLD)

    def variant(params: Mapping[str, Any]) -> Model:
        ready, names_classes = _configure(estimator, params, prefix, dataset, seed, bool(kind))
        # Looking inside an estimator takes time, and a kind holds no booster but itself.
        boosted = bool(traits(ready).inputs.library) if kind else holds_boosters(ready)
        if boosted:
            set_defaults(ready, seed)
            allow_categories(ready, params)
            check_early_stopping(ready)
        tags = input_tags(ready)
        # Standardising would spoil a kernel.
        asked = False if tags.pairwise else config.preprocess
        if kind:
            feeds: tuple[Feed, ...] = (built_in_feed(ready, kind.encoding, asked, params, table),)
        else:
            feeds = own_feeds(Part.of(ready), names_classes, asked, dataset, table)
        preprocess = feeds[0].encoding == "one_hot"
        if sparse.issparse(dataset.X):
            takes_sparse = tags.sparse
        else:
            takes_sparse = (
                preprocess and table.encoded.mostly_zeros and bool(kind and kind.takes_sparse)
            )
        splitting = own_splitting(ready, len(dataset), dataset.time is not None)
        validates, by_size = needs_validation_set(ready), tuple[str, ...]()
        if kind and kind.sized:
            by_size = left_to_size(params, feeds[0].encoding not in ("ordinal", "one_hot"))
            if ready.early_stopping is True and ready.validation_fraction is not None:
                validates, splitting = True, []
        return Model(
            name,
            config.kind if isinstance(config.kind, str) else type(estimator).__name__,
            config,
            ready,
            feeds,
            preprocess,
            quick=bool(kind and kind.quick),
            takes_sparse=takes_sparse,
            built_in=bool(kind),
            pairwise=tags.pairwise,
            classifies=bool(dataset.classes),
            has_proba=bool(dataset.classes) and offers(ready, "predict_proba"),
            has_score=len(dataset.classes) == 2
            and not traits(ready).score_adds_nothing
            and offers(ready, "decision_function"),
            own_splitting=tuple(splitting),
            names_classes=names_classes,
            holds_boosters=boosted,
            validates=validates,
            by_size=by_size,
            stable=is_fixed and _is_stable(ready, feeds[0], dataset, table),
            view=view,
            weight_options=() if dataset.weights is None else weight_options(ready),
            came_fitted=came_fitted,
        )

    if not config.tune:
        return variant(config.params)
    candidates = [replace(variant({**config.params, **chosen}), chosen=chosen) for chosen in tried]
    # Splits may choose different candidates, so the model gives only what all of them give.
    gives: dict[str, Any] = {
        output: all(getattr(each, output) for each in candidates)
        for output in ("has_proba", "has_score")
    }
    on_paths = places(tried, [each.estimator for each in candidates])
    candidates = [
        replace(each, place=place, **gives)
        for each, place in zip(candidates, on_paths, strict=True)
    ]
    return replace(variant(config.params), candidates=tuple(candidates), **gives)


def frozen_model(name: str, config: ModelConfig, given: Given, dataset: Dataset) -> Model:
    """A model that is never fitted."""
    if config.threshold is not None and (dataset.positive is None or given.output.proba is None):
        raise InputError(_NO_THRESHOLD)
    return Model(
        name,
        "frozen" if config.column is None else "column",
        config,
        BaseEstimator(),
        (Feed("raw", "labels"),),
        preprocess=False,
        quick=True,
        takes_sparse=True,
        built_in=True,
        pairwise=False,
        classifies=bool(dataset.classes),
        has_proba=given.output.proba is not None,
        has_score=given.output.score is not None,
        own_splitting=(),
        names_classes=(),
        holds_boosters=False,
        validates=False,
        by_size=(),
        stable=True,
        given=given,
    )


def only_task(config: ModelConfig, folder: Path) -> Task | None:
    """The model's task, if it can do only one."""
    if isinstance(config.kind, str) and (kind := KINDS.get(config.kind)):
        if kind.classifier and kind.regressor:
            return None
        return "classification" if kind.classifier else "regression"
    declared = None
    with suppress(InputError):  # `build_model` reports it, with the model's name
        declared = _declared_type(_own(config, folder)[0])
    return next((task for task, each in _ESTIMATOR_TYPES.items() if each == declared), None)


def _is_stable(estimator: Any, feed: Feed, dataset: Dataset, table: FeatureTable) -> bool:
    """Even a linear model moves with its training rows where it has few of them for a column."""
    if not traits(estimator).stable:
        return False
    if traits(estimator).shortcut == "baseline":
        return True
    width = table.encoded.width if feed.encoding == "one_hot" else len(dataset.features)
    return len(dataset) >= ROWS_PER_COLUMN * width


def _built_in(name: str, kind: Kind, shape: Shape, dataset: Dataset) -> Any:
    def factory(kind: Kind) -> Any:
        return kind.classifier if dataset.classes else kind.regressor

    if not factory(kind):
        fitting = ", ".join(each for each in KINDS if factory(KINDS[each]))
        raise InputError(f"{name} {_wrong_task(dataset)} Or choose from: {fitting}.")
    return factory(kind)(shape)


def _own(config: ModelConfig, folder: Path) -> tuple[Any, bool]:
    """An unfitted copy, and whether the original has been fitted."""
    found = config.kind
    if isinstance(found, str):
        if "." not in found and ":" not in found:
            raise InputError(f'unknown model "{found}". {suggest(found, KINDS)}')
        found = import_estimator(found, folder)
    elif not is_estimator(found):
        raise InputError(
            f"{found!r:.60} is not an estimator: it needs fit, predict, get_params and set_params."
        )
    try:
        if isinstance(found, type):
            required = [
                name
                for name, parameter in inspect.signature(found).parameters.items()
                if parameter.default is parameter.empty and name in config.params
            ]
            found = found(**{name: config.params[name] for name in required})
        library = traits(found).inputs.library
        estimator = library.clone(found) if library else clone(found)
    except Exception as error:
        raise InputError(f"cannot make the estimator: {one_line(error)}") from None
    return estimator, is_fitted(found)


def _declared_type(estimator: Any) -> str | None:
    try:
        return get_tags(estimator).estimator_type if has_tags(estimator) else None
    except Exception as error:
        raise InputError(f"cannot make the estimator: {one_line(error)}") from None


def _wrong_task(dataset: Dataset) -> str:
    return (
        f'does not do {dataset.task}, which is the task for "{dataset.target}". '
        "If the task is wrong, set it (data.task)."
    )


def _configure(
    prototype: Any,
    params: Mapping[str, Any],
    prefix: str,
    dataset: Dataset,
    seed: int,
    built_in: bool,
) -> tuple[Any, tuple[str, ...]]:
    """A copy with the parameters and the seed, and the names of those that hold labels."""
    estimator = copy_built_in(prototype) if built_in else copy_keeping_frozen(prototype)
    _check_names(estimator, params, prefix)
    try:
        estimator.set_params(
            **{prefix + name: clone(value, safe=False) for name, value in params.items()}
        )
        current = estimator.get_params()
        labelled = with_labels({"": estimator, **current}, dataset, strict=built_in)
        estimator.set_params(**_seeds(current, seed), **labelled)
        for part in (estimator, *current.values()):
            if isinstance(part, BaseEstimator) and hasattr(part, "_parameter_constraints"):
                part._validate_params()
    except (TypeError, ValueError, AttributeError) as error:
        raise InputError(" ".join(str(error).split())) from None
    return estimator, tuple(labelled)


def _check_names(estimator: Any, params: Mapping[str, Any], prefix: str) -> None:
    """`set_params` checks the names of inner parts. A class with **kwargs may take any name."""
    known = [
        name.removeprefix(prefix) for name in estimator.get_params() if name.startswith(prefix)
    ]
    unlisted = [name for name in params if name not in known and "__" not in name]
    if not unlisted:
        return
    if library := traits(estimator).inputs.library:
        known += library.parameters(estimator)
    elif inspect.getfullargspec(type(estimator).__init__).varkw:
        return
    for name in unlisted:
        if name not in known:
            raise InputError(f'unknown parameter "{name}". {suggest(name, known)}')


def _seeds(params: Mapping[str, Any], seed: int) -> dict[str, int]:
    return {
        name: seed
        for name, value in params.items()
        if name.rpartition("__")[2] == "random_state" and value is None
    }
