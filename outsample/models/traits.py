"""What is known of each estimator class: what it takes, what it gives, and how it splits rows.

A declaration serves a built-in kind and the same class given by a user. Classes are named as
"package.Class", so that declaring one does not import it.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Literal

from sklearn.base import BaseEstimator

from outsample.models import libraries

# one_hot: scaled numbers and one-hot categories. numbers: unscaled numbers. native: unscaled
# numbers and pandas categories. raw: the table untouched. group: each row's group. nothing: it
# reads no column. unknown: only a fit can tell.
Takes = Literal["one_hot", "numbers", "native", "raw", "group", "nothing", "unknown"]
ShortcutName = Literal[
    "baseline",
    "least_squares",
    "logistic",
    "naive_bayes",
    "lda",
    "neighbours",
    "mean_imputer",
    "standard_scaler",
]

# The packages whose estimators are declared below, or behave as the defaults say.
KNOWN_PACKAGES = ("sklearn", "imblearn", "lightgbm", "xgboost", "catboost", "outsample")


@dataclass(frozen=True)
class Inputs:
    """What a class takes. Its subclasses take the same."""

    table: Takes = "one_hot"
    # For `native`: how many levels a category may have, given the estimator's parameters.
    max_levels: Callable[[Any], float] | None = None
    bad_in_names: str = ""  # characters that it refuses in a column's name
    by_column: tuple[str, ...] = ()  # parameters that name columns, by position or name
    codes: bool = False  # whether its classes must be 0 to K - 1, all present
    recodes: bool = False  # whether it gives the models inside it codes of its own
    # The parameters that it needs when a training set has only two of more classes.
    on_two_classes: Callable[[Any], dict[str, Any]] | None = None
    forwards_options: bool = False  # whether it hands the options of `fit` to the models inside it
    frozen: bool = False  # whether it wraps a model that is never refitted
    library: libraries.Library | None = None  # if it is a booster from outside scikit-learn


@dataclass(frozen=True)
class Path:
    """A parameter along which one fit serves many candidates. paths.py follows it."""

    parameter: str
    along: Literal["stages", "neighbours", "penalty"]
    holds: Callable[[Any], bool] = lambda estimator: True  # with the estimator's other parameters
    # For `stages`: leaves a shallow copy of a fitted estimator only its first rounds or trees.
    shorten: Callable[[Any, int], None] | None = None


@dataclass(frozen=True)
class Traits:
    """All but `inputs` holds for the class itself only, since a subclass may behave in any way."""

    inputs: Inputs = Inputs()
    sigmoid: bool = False  # with two classes, its probability is the sigmoid of its score
    score_adds_nothing: bool = False  # its probabilities rank alike, and asking twice takes time
    most_probable: bool = False  # it predicts its most probable class
    linear: bool = False  # it is read from coef_ and intercept_, as log odds for classes
    stable: bool = False  # it hardly changes when a few training rows do
    skips_checks: bool = False  # fit and predict take check_input=False
    passes_rows: bool = False  # it hands every training row to its parts, in order
    needs_partition: bool = False  # its cv must hold out every row once
    in_time_order: bool = False  # a splitter that tests on later rows than it trains on
    stops_early: str = "early_stopping"  # the parameter that sets training rows aside
    shortcut: ShortcutName | None = None
    free: tuple[str, ...] = ()  # the parameters that the shortcut allows off their defaults
    path: Path | None = None


def _histogram_levels(estimator: Any) -> float:
    return 0 if estimator.categorical_features is None else int(estimator.max_bins)


def _xgboost_levels(estimator: Any) -> float:
    return float("inf") if estimator.enable_categorical else 0


def _xgboost_on_two_classes(estimator: Any) -> dict[str, Any]:
    if not str(estimator.objective).startswith("multi:"):
        return {}
    return {"objective": "binary:logistic", "num_class": None}


def _first_trees(estimator: Any, count: int) -> None:
    estimator.estimators_ = estimator.estimators_[:count]


def _first_histogram_rounds(estimator: Any, count: int) -> None:
    estimator._predictors = estimator._predictors[:count]


def _searches_plainly(estimator: Any) -> bool:
    """With other metrics, scikit-learn may count votes without asking for the neighbours."""
    euclidean = estimator.metric == "euclidean" or (
        estimator.metric == "minkowski" and estimator.p == 2
    )
    return euclidean and not estimator.metric_params and estimator.weights in _PLAIN_WEIGHTS


def _descends_in_order(estimator: Any) -> bool:
    return estimator.selection == "cyclic" and estimator.precompute is False


_PLAIN_WEIGHTS = ("uniform", "distance")
# scikit-learn's early stopping keeps the rounds up to its stop, so a shorter fit is still a prefix.
_ROUNDS = Path("n_estimators", "stages", shorten=_first_trees)
_HISTOGRAM_ROUNDS = Path("max_iter", "stages", shorten=_first_histogram_rounds)
_XGBOOST_ROUNDS = Path(
    "n_estimators", "stages", libraries.xgboost_only_adds_trees, libraries.first_xgboost_rounds
)
_LIGHTGBM_ROUNDS = Path(
    "n_estimators", "stages", libraries.lightgbm_only_adds_trees, libraries.first_lightgbm_rounds
)
_MORE_TREES = replace(_ROUNDS, holds=lambda estimator: not estimator.oob_score)
_PENALTY = Path("alpha", "penalty", _descends_in_order)

_NOTHING = Inputs("nothing")
_RAW = Inputs("raw")
_NUMBERS = Inputs("numbers")
_TREES = Inputs("numbers", by_column=("monotonic_cst",))
_HISTOGRAMS = Inputs(
    "native",
    _histogram_levels,
    by_column=("categorical_features", "interaction_cst", "monotonic_cst"),
)
_XGBOOST = Inputs(
    "native",
    _xgboost_levels,
    bad_in_names="[]<",
    by_column=(
        "feature_types",
        "feature_weights",
        "interaction_constraints",
        "monotone_constraints",
    ),
    codes=True,
    on_two_classes=_xgboost_on_two_classes,
    library=libraries.XGBOOST,
)
_LIGHTGBM = Inputs(
    "native",
    bad_in_names='",:[]{}',
    by_column=(
        "cat_feature",
        "categorical_column",
        "categorical_feature",
        "feature_contri",
        "interaction_constraints",
        "max_bin_by_feature",
        "monotone_constraint",
        "monotone_constraints",
        "monotonic_cst",
    ),
    library=libraries.LIGHTGBM,
)
_CATBOOST = Inputs(
    "native",
    by_column=(
        "cat_features",
        "embedding_features",
        "feature_weights",
        "ignored_features",
        "monotone_constraints",
        "text_features",
    ),
    library=libraries.CATBOOST,
)
_RECODES = Inputs(recodes=True)
_FORWARDS = Inputs(forwards_options=True)
_ENSEMBLE = replace(_FORWARDS, recodes=True)
_DISTANCES = Inputs(by_column=("metric_params",))
_VOTING_TREES = Traits(_TREES, most_probable=True)
_LINEAR_CLASSIFIER = Traits(sigmoid=True, most_probable=True, stable=True)
_NEIGHBOURS = Traits(
    _DISTANCES,
    shortcut="neighbours",
    free=("n_neighbors",),
    path=Path("n_neighbors", "neighbours", _searches_plainly),
)
_GRADIENT_BOOSTING = Traits(_NUMBERS, stops_early="n_iter_no_change", path=_ROUNDS)

TRAITS: dict[str, Traits] = {
    "sklearn.DummyClassifier": Traits(
        _NOTHING, stable=True, shortcut="baseline", free=("random_state",)
    ),
    "sklearn.DummyRegressor": Traits(_NOTHING, stable=True, shortcut="baseline"),
    "outsample.LastValueByGroup": Traits(Inputs("group")),
    "sklearn.LinearRegression": Traits(
        linear=True, stable=True, shortcut="least_squares", free=("copy_X", "n_jobs")
    ),
    "sklearn.Ridge": Traits(
        linear=True,
        stable=True,
        shortcut="least_squares",
        free=("alpha", "copy_X", "tol", "random_state"),
    ),
    "sklearn.Lasso": Traits(linear=True, path=_PENALTY),
    "sklearn.LassoCV": Traits(linear=True),
    "sklearn.ElasticNetCV": Traits(linear=True),
    "sklearn.ElasticNet": Traits(linear=True, path=_PENALTY),
    "sklearn.LogisticRegression": replace(
        _LINEAR_CLASSIFIER,
        linear=True,
        shortcut="logistic",
        free=("C", "alpha", "class_weight", "solver", "tol", "random_state"),
    ),
    "sklearn.LinearDiscriminantAnalysis": replace(_LINEAR_CLASSIFIER, shortcut="lda"),
    "sklearn.GaussianNB": Traits(
        most_probable=True, stable=True, shortcut="naive_bayes", free=("var_smoothing",)
    ),
    "sklearn.BernoulliNB": Traits(_NUMBERS),
    "sklearn.IsotonicRegression": Traits(_RAW),
    "sklearn.KNeighborsClassifier": replace(_NEIGHBOURS, most_probable=True),
    "sklearn.KNeighborsRegressor": _NEIGHBOURS,
    "sklearn.NeighborsBase": Traits(_DISTANCES),
    # Trees
    "sklearn.DecisionTreeClassifier": replace(_VOTING_TREES, skips_checks=True),
    "sklearn.DecisionTreeRegressor": Traits(_TREES, skips_checks=True),
    "sklearn.ExtraTreesClassifier": replace(_VOTING_TREES, path=_MORE_TREES),
    "sklearn.ExtraTreesRegressor": Traits(_TREES, path=_MORE_TREES),
    "sklearn.RandomForestClassifier": replace(_VOTING_TREES, path=_MORE_TREES),
    "sklearn.RandomForestRegressor": Traits(_TREES, path=_MORE_TREES),
    "sklearn.BaseEnsemble": Traits(_TREES),
    "sklearn.GradientBoostingClassifier": _GRADIENT_BOOSTING,
    "sklearn.GradientBoostingRegressor": _GRADIENT_BOOSTING,
    "sklearn.HistGradientBoostingClassifier": Traits(
        _HISTOGRAMS, sigmoid=True, most_probable=True, path=_HISTOGRAM_ROUNDS
    ),
    "sklearn.HistGradientBoostingRegressor": Traits(_HISTOGRAMS, path=_HISTOGRAM_ROUNDS),
    "xgboost.XGBModel": Traits(_XGBOOST),
    "xgboost.XGBClassifier": Traits(_XGBOOST, most_probable=True, path=_XGBOOST_ROUNDS),
    "xgboost.XGBRegressor": Traits(_XGBOOST, path=_XGBOOST_ROUNDS),
    "lightgbm.LGBMModel": Traits(_LIGHTGBM),
    "lightgbm.LGBMClassifier": Traits(
        _LIGHTGBM, score_adds_nothing=True, most_probable=True, path=_LIGHTGBM_ROUNDS
    ),
    "lightgbm.LGBMRegressor": Traits(_LIGHTGBM, path=_LIGHTGBM_ROUNDS),
    "catboost.CatBoostClassifier": Traits(_CATBOOST, most_probable=True),
    "catboost.CatBoostRegressor": Traits(_CATBOOST),
    # Estimators around others. Those that take `numbers` turn a table into an array.
    "sklearn.Pipeline": Traits(_RAW, passes_rows=True),
    "sklearn.FrozenEstimator": Traits(Inputs("raw", frozen=True)),
    "sklearn.FixedThresholdClassifier": Traits(passes_rows=True),
    "sklearn.OneVsRestClassifier": Traits(_RECODES, passes_rows=True),
    "sklearn.TransformedTargetRegressor": Traits(_FORWARDS, passes_rows=True),
    "sklearn.VotingClassifier": Traits(_ENSEMBLE, passes_rows=True),
    "sklearn.VotingRegressor": Traits(_FORWARDS, passes_rows=True),
    "sklearn.StackingClassifier": Traits(_ENSEMBLE, needs_partition=True),
    "sklearn.BaseSearchCV": Traits(_FORWARDS),
    "sklearn.StackingRegressor": Traits(_FORWARDS, needs_partition=True),
    "sklearn.BaggingClassifier": Traits(Inputs("numbers", recodes=True)),
    "sklearn.OneVsOneClassifier": Traits(Inputs("numbers", recodes=True)),
    "sklearn.RFE": Traits(_NUMBERS),
    # Transformers and splitters
    "sklearn.ColumnTransformer": Traits(passes_rows=True),
    "sklearn.FeatureUnion": Traits(passes_rows=True),
    "sklearn.TargetEncoder": Traits(needs_partition=True),
    "sklearn.SimpleImputer": Traits(shortcut="mean_imputer"),
    "sklearn.StandardScaler": Traits(shortcut="standard_scaler"),
    "sklearn.TimeSeriesSplit": Traits(in_time_order=True),
}


def traits(estimator: Any) -> Traits:
    kind: type = type(estimator)
    return _of_class(kind)


def has_tags(estimator: Any) -> bool:
    """Whether scikit-learn's `get_tags` can read it."""
    return isinstance(estimator, BaseEstimator) or bool(traits(estimator).inputs.library)


def package_of(code: Any) -> str:
    """The top-level package that defines a class or a function."""
    return str(getattr(code, "__module__", "")).partition(".")[0]


@lru_cache(maxsize=256)
def _of_class(kind: type) -> Traits:
    for base in kind.__mro__:
        if declared := TRAITS.get(f"{package_of(base)}.{base.__name__}"):
            return declared if base is kind else Traits(declared.inputs)
    if any(package_of(base) in KNOWN_PACKAGES and "fit" in vars(base) for base in kind.__mro__):
        return Traits()
    return Traits(Inputs("unknown"))
