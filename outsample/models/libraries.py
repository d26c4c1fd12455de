"""How LightGBM, XGBoost and CatBoost are driven. Nothing here imports one before it is in use."""

import inspect
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np
from sklearn.base import clone

Names = tuple[str, ...]  # one parameter: the name that we set, then the library's other names


@dataclass(frozen=True)
class Library:
    threads: Names
    patience: Names  # the rounds without gain after which it stops
    # From the validation set's X, y and weights or None, to the options of `fit`.
    validation: Callable[[Any, Any, Any], dict[str, Any]]
    # The names that it takes beyond those of `get_params`. It would pass over a misspelled one.
    parameters: Callable[[Any], Iterable[str]]
    insists_on_validation: bool = True  # whether it fails if given patience and no such set
    seed: Names = ()  # unless `get_params` always lists a random_state
    defaults: Mapping[Names, Any] = field(default_factory=dict)
    categories: str | None = None  # the parameter that has to list the columns of categories
    category_switch: str | None = None  # the parameter without which it refuses categories
    no_categories_with: tuple[tuple[str, str], ...] = ()  # settings that rule that switch out
    # Tells it which columns of a matrix hold codes, and gives any options that `fit` needs for it.
    mark_codes: Callable[[Any, list[bool]], dict[str, Any]] = lambda estimator, codes: {}
    raw_with: Names = ()  # parameters with which it reads columns of other kinds by itself
    clone: Callable[[Any], Any] = clone


def is_set(estimator: Any, names: Names) -> bool:
    """Whether any of these parameters is switched on."""
    params = estimator.get_params(deep=False)
    return any(params.get(name) for name in names)


def set_unless_given(estimator: Any, names: Names, value: Any) -> None:
    params = estimator.get_params(deep=False)
    if names and all(params.get(name) is None for name in names):
        estimator.set_params(**{names[0]: value})


def _lightgbm_parameters(estimator: Any) -> list[str]:
    aliases = import_module("lightgbm.basic")._ConfigAliases._get_all_param_aliases()
    return [name for names in aliases.values() for name in names]


# Between them, these bring in every part of XGBoost that has parameters of its own.
_XGBOOST_PARTS: tuple[dict[str, Any], ...] = (
    {"booster": "dart"},
    {"booster": "gblinear", "updater": "coord_descent"},
    {"tree_method": "exact"},
    {"objective": "count:poisson"},
    {"objective": "rank:ndcg"},
    {"objective": "reg:pseudohubererror"},
    {"objective": "reg:quantileerror", "quantile_alpha": 0.5},
    {"objective": "reg:tweedie"},
    {"objective": "survival:aft"},
)


@cache
def _xgboost_parameters() -> list[str]:
    """It has no list of them, but an unfitted booster writes out those of its parts."""
    xgboost = import_module("xgboost")
    rows, names = xgboost.DMatrix(np.zeros((1, 1)), np.ones(1), nthread=1), [*xgboost.get_config()]
    for part in _XGBOOST_PARTS:
        # Another version may have dropped the part, or may warn that it will.
        with suppress(ValueError), xgboost.config_context(verbosity=0):
            names += _setting_names(json.loads(xgboost.Booster(part, [rows]).save_config()))
    return names


def _setting_names(config: Any) -> Iterator[str]:
    if isinstance(config, list):
        for each in config:
            yield from _setting_names(each)
    elif isinstance(config, dict):
        yield from (name for name, value in config.items() if isinstance(value, str))
        yield from _setting_names(list(config.values()))


def _catboost_parameters(estimator: Any) -> list[str]:
    """Its `get_params` lists only those that were set."""
    classes = [each for each in type(estimator).__mro__ if "__init__" in vars(each)]
    return [name for each in classes[:-1] for name in inspect.signature(each).parameters]


def _listed(weights: Any) -> list[Any] | None:
    return None if weights is None else [weights]


def _catboost_validation(X: Any, y: Any, weights: Any) -> dict[str, Any]:
    if weights is None:
        return {"eval_set": (X, y)}
    categories = [i for i, dtype in enumerate(getattr(X, "dtypes", ())) if dtype == "category"]
    return {"eval_set": import_module("catboost").Pool(X, y, categories, weight=weights)}


def _mark_lightgbm_codes(estimator: Any, codes: list[bool]) -> dict[str, Any]:
    return {"categorical_feature": [i for i, is_code in enumerate(codes) if is_code]}


def _mark_xgboost_codes(estimator: Any, codes: list[bool]) -> dict[str, Any]:
    estimator.feature_types = ["c" if is_code else "q" for is_code in codes]
    return {}


LIGHTGBM = Library(
    mark_codes=_mark_lightgbm_codes,
    threads=("n_jobs", "num_threads", "num_thread", "nthread", "nthreads"),
    patience=(
        "early_stopping_rounds",
        "early_stopping_round",
        "early_stopping",
        "n_iter_no_change",
    ),
    validation=lambda X, y, w: {"eval_X": X, "eval_y": y, "eval_sample_weight": _listed(w)},
    parameters=_lightgbm_parameters,
    defaults={("verbose", "verbosity"): -1},
)
XGBOOST = Library(
    mark_codes=_mark_xgboost_codes,
    threads=("n_jobs", "nthread"),
    patience=("early_stopping_rounds",),
    validation=lambda X, y, w: {
        "eval_set": [(X, y)],
        "sample_weight_eval_set": _listed(w),
        "verbose": False,
    },
    parameters=lambda estimator: _xgboost_parameters(),
    category_switch="enable_categorical",
    no_categories_with=(("booster", "gblinear"), ("tree_method", "exact")),
)
CATBOOST = Library(
    threads=("thread_count",),
    patience=("early_stopping_rounds", "od_wait"),
    validation=_catboost_validation,
    parameters=_catboost_parameters,
    insists_on_validation=False,
    seed=("random_seed", "random_state"),
    defaults={
        ("allow_writing_files",): False,
        ("logging_level", "verbose", "verbose_eval", "silent"): "Silent",
    },
    categories="cat_features",
    raw_with=("text_features", "embedding_features"),
    # scikit-learn's clone refuses it once a parameter is a list, because get_params copies them.
    clone=lambda estimator: type(estimator)(**estimator.get_params()),
)

# LightGBM's other names for n_estimators, each of which overrides it.
_LIGHTGBM_ROUNDS = (
    "max_iter",
    "n_iter",
    "nrounds",
    "num_boost_round",
    "num_iteration",
    "num_iterations",
    "num_round",
    "num_rounds",
    "num_tree",
    "num_trees",
)


def lightgbm_only_adds_trees(estimator: Any) -> bool:
    """Dropout rescales earlier trees, and early stopping goes back to its best round."""
    others = (*LIGHTGBM.patience, *_LIGHTGBM_ROUNDS, "boosting", "boost")
    return estimator.boosting_type == "gbdt" and not is_set(estimator, others)


def xgboost_only_adds_trees(estimator: Any) -> bool:
    others = (*XGBOOST.patience, "callbacks", "rate_drop", "one_drop")
    return estimator.booster in (None, "gbtree") and not is_set(estimator, others)


def first_lightgbm_rounds(estimator: Any, count: int) -> None:
    booster = estimator.booster_
    estimator._Booster = type(booster)(model_str=booster.model_to_string(num_iteration=count))


def first_xgboost_rounds(estimator: Any, count: int) -> None:
    estimator._Booster = estimator.get_booster()[:count]
