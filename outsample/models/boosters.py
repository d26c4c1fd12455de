"""Giving LightGBM, XGBoost and CatBoost a seed, threads, categories and a validation set."""

from collections.abc import Collection, Iterator
from copy import deepcopy
from typing import Any

import pandas as pd

from outsample.core.arrays import Array, Features, Floats
from outsample.core.errors import InputError
from outsample.models.libraries import Library, is_set, set_unless_given
from outsample.models.parts import Part, last_step
from outsample.models.traits import KNOWN_PACKAGES, package_of, traits


def _boosters_in(estimator: Any) -> Iterator[tuple[Any, Library]]:
    """Those that will be fitted, at any depth."""
    for part in Part.of(estimator).refitted():
        if library := traits(part.estimator).inputs.library:
            yield part.estimator, library


def holds_boosters(estimator: Any) -> bool:
    return any(traits(part.estimator).inputs.library for part in Part.of(estimator).walk())


def copy_keeping_frozen(estimator: Any) -> Any:
    """`deepcopy` would thaw a frozen CatBoost model, whose wrapper borrows its `__deepcopy__`."""
    kept = {
        id(part.estimator): part.estimator
        for part in Part.of(estimator).walk()
        if traits(part.estimator).inputs.frozen and hasattr(part.estimator, "__deepcopy__")
    }
    return deepcopy(estimator, kept)


def set_defaults(estimator: Any, seed: int) -> None:
    for booster, library in _boosters_in(estimator):
        for names, value in {library.seed: seed, **library.defaults}.items():
            set_unless_given(booster, names, value)


def allow_categories(estimator: Any, params: Collection[str]) -> None:
    """Unless the config's `params` say otherwise. An object's False may be just the default."""
    named = {name.rpartition("__")[2] for name in params}
    for booster, library in _boosters_in(estimator):
        if library.category_switch and library.category_switch not in named:
            ruled_out = any(
                isinstance(value, str) and (name, value) in library.no_categories_with
                for name, value in Part.of(estimator).all_params()
            )
            booster.set_params(**{library.category_switch: not ruled_out})


def prepare(estimator: Any, X: Features | None, alone: bool) -> None:
    """Before one fit. X is given if its categories reach the boosters as they are."""
    for booster, library in _boosters_in(estimator):
        if not alone:  # they choose their own number of threads, whatever the process's limit
            set_unless_given(booster, library.threads, 1)
        if library.categories and isinstance(X, pd.DataFrame):
            given = booster.get_params().get(library.categories)
            columns = {i for i, dtype in enumerate(X.dtypes) if dtype == "category"}
            if given is not None:
                columns |= {X.columns.get_loc(c) if isinstance(c, str) else int(c) for c in given}
            # A tuple, so that a search or an ensemble around it can still clone it.
            booster.set_params(**{library.categories: tuple(sorted(columns))})


def needs_validation_set(estimator: Any) -> bool:
    """Whether it stops early. A subclass with a `fit` of its own is left to arrange that."""
    booster = last_step(estimator)
    library = traits(booster).inputs.library
    return (
        library is not None
        and package_of(type(booster).fit) in KNOWN_PACKAGES
        and is_set(booster, library.patience)
    )


def check_early_stopping(estimator: Any) -> None:
    """Only the model or a Pipeline's last step gets a validation set, unless own code makes one."""
    if Part.of(estimator).holds_unknown_code:
        return
    for booster, library in _boosters_in(estimator):
        stops = library.insists_on_validation and is_set(booster, library.patience)
        if stops and booster is not last_step(estimator):
            raise InputError(
                f"{type(booster).__name__} stops early, but {type(estimator).__name__} cannot pass "
                "it a validation set. Remove early_stopping_rounds, or give it alone or as the "
                "last step of scikit-learn's Pipeline, with tune for a search."
            )


def fit_with_validation(
    estimator: Any,
    X: Features,
    y: Array,
    valid: tuple[Features, Array, Floats | None],
    **options: Any,
) -> None:
    """`valid` holds the validation set's X, y and weights."""
    booster, (X_valid, y_valid, weights) = last_step(estimator), valid
    if booster is not estimator:
        own = f"{estimator.steps[-1][0]}__"
        earlier = {name: each for name, each in options.items() if not name.startswith(own)}
        options = {name.removeprefix(own): options[name] for name in options.keys() - earlier}
        if len(estimator) > 1:
            before = estimator[:-1]
            X, X_valid = before.fit_transform(X, y, **earlier), before.transform(X_valid)
            estimator.steps[:-1] = before.steps
    if library := traits(booster).inputs.library:
        booster.fit(X, y, **options, **library.validation(X_valid, y_valid, weights))
    else:
        booster.fit(X, y, **options, X_val=X_valid, y_val=y_valid, sample_weight_val=weights)
