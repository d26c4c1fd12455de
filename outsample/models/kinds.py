"""The built-in model kinds. Each is one estimator, whose class is declared in traits.py."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.preprocessing import StandardScaler

from outsample.core.arrays import Array, Features
from outsample.core.errors import InputError, one_line
from outsample.models import boosting
from outsample.models.feeding import Encoding
from outsample.models.panel import last_values, look_up


@dataclass(frozen=True)
class Shape:
    """What a kind's defaults may depend on."""

    width: int  # columns after preprocessing
    classes: int
    ordered: bool
    panel: bool  # whether each group has its own series in time
    params: Mapping[str, Any]  # the user's


Factory = Callable[[Shape], Any]


@dataclass(frozen=True)
class Kind:
    classifier: Factory | None = None
    regressor: Factory | None = None
    encoding: Encoding = "one_hot"
    quick: bool = True  # whether a fit on a small table takes about a millisecond
    takes_sparse: bool = False  # whether it solves the same problem on a sparse matrix
    sized: bool = False  # whether boosting.py suits its trees to each training set


class LastValue(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """The baseline for a number in time: the last training value."""

    def fit(self, X: Features, y: Array) -> Self:
        self.value_ = float(np.asarray(y)[-1])
        return self

    def predict(self, X: Features) -> Array:
        return np.full(X.shape[0], self.value_)


class LastValueByGroup(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """The baseline in a panel: each group's last training value. X holds the group's code."""

    phases = 1  # how many codes a group has: one for each moment of a season

    def fit(self, X: Features, y: Array) -> Self:
        self.values_ = last_values(X[:, 0], np.asarray(y), self.phases)
        return self

    def predict(self, X: Features) -> Array:
        return look_up(self.values_, X[:, 0])


def _sklearn(path: str, **defaults: Any) -> Factory:
    """Imported when used: each of scikit-learn's modules adds to every run's start."""
    module, name = path.split(".")
    return lambda shape: getattr(import_module(f"sklearn.{module}"), name)(**defaults)


def _extra(path: str, **defaults: Any) -> Factory:
    """An estimator of a library that is installed by the extra of the same name."""
    package, name = path.split(".")

    def make(shape: Shape) -> Any:
        try:
            module = import_module(package)
        except ImportError:
            raise InputError(
                f'{package} is not installed. Run: pip install "outsample[{package}]"'
            ) from None
        except (OSError, ValueError) as error:  # XGBoost's own error is a ValueError
            raise InputError(
                f"{package} is installed but does not load ({one_line(error)}). It may need "
                "OpenMP: brew install libomp, or apt install libgomp1."
            ) from None
        return getattr(module, name)(**defaults)

    return make


def _lightgbm(name: str) -> Factory:
    """Unless told, it times two ways of summing, which may round differently."""
    return lambda shape: _extra(
        f"lightgbm.{name}", force_col_wise="force_row_wise" not in shape.params
    )(shape)


def _numeric_baseline(shape: Shape) -> Any:
    if shape.panel:
        return LastValueByGroup()
    return LastValue() if shape.ordered else _sklearn("dummy.DummyRegressor")(shape)


_SAGA = {"solver": "saga", "tol": 1e-6, "max_iter": 10_000}


def _logistic(shape: Shape) -> Any:
    """Solved to convergence: the default, lbfgs, stops with probabilities off by up to 0.006."""
    if np.any(shape.params.get("l1_ratio", 0)) or shape.params.get("penalty") in (
        "l1",
        "elasticnet",
    ):
        solver: dict[str, Any] = _SAGA
    elif "solver" in shape.params:
        solver = {"tol": 1e-8, "max_iter": 10_000}
    else:
        unknowns = shape.width * (shape.classes if shape.classes > 2 else 1)
        solver = {"solver": "newton-cholesky" if unknowns <= 200 else "newton-cg", "tol": 1e-10}
    return _sklearn("linear_model.LogisticRegression", **solver)(shape)


def _penalised(name: str) -> Factory:
    """alpha is in the target's units, so no one value suits all tables. Unless set, it is tuned."""

    def make(shape: Shape) -> Any:
        if "alpha" in shape.params:
            return _sklearn(f"linear_model.{name}", max_iter=10_000)(shape)
        # The balance of the two penalties depends on the target's units too.
        return _on_standard_target(_sklearn(f"linear_model.{name}CV", max_iter=10_000)(shape))

    return make


def _svr(shape: Shape) -> Any:
    """C and epsilon are in the target's units, so their defaults suit a standardised one."""
    return _on_standard_target(_sklearn("svm.SVR")(shape))


def _on_standard_target(regressor: Any) -> Any:
    wrapper = import_module("sklearn.compose").TransformedTargetRegressor
    return wrapper(regressor, transformer=StandardScaler(), check_inverse=False)


def without_standard_target(estimator: Any) -> Any:
    if not isinstance(getattr(estimator, "transformer", None), StandardScaler):
        return estimator
    return getattr(estimator, "regressor_", estimator.regressor)


def parameter_prefix(estimator: Any) -> str:
    """What leads from a kind's estimator to the one that the user's parameters are for."""
    return "regressor__" if hasattr(estimator, "regressor") else ""


KINDS: dict[str, Kind] = {
    "baseline": Kind(_sklearn("dummy.DummyClassifier"), _numeric_baseline, encoding="raw"),
    "linear": Kind(regressor=_sklearn("linear_model.LinearRegression")),
    # Only the iterative solver that sparse matrices get reads tol.
    "ridge": Kind(regressor=_sklearn("linear_model.Ridge", tol=1e-10), takes_sparse=True),
    "logistic": Kind(_logistic, takes_sparse=True),
    "lasso": Kind(
        _sklearn("linear_model.LogisticRegression", l1_ratio=1.0, **_SAGA),
        _penalised("Lasso"),
        quick=False,
        takes_sparse=True,
    ),
    "elastic_net": Kind(
        _sklearn("linear_model.LogisticRegression", l1_ratio=0.5, **_SAGA),
        _penalised("ElasticNet"),
        quick=False,
        takes_sparse=True,
    ),
    "lda": Kind(_sklearn("discriminant_analysis.LinearDiscriminantAnalysis")),
    "naive_bayes": Kind(_sklearn("naive_bayes.GaussianNB")),
    "knn": Kind(
        _sklearn("neighbors.KNeighborsClassifier"), _sklearn("neighbors.KNeighborsRegressor")
    ),
    "tree": Kind(
        _sklearn("tree.DecisionTreeClassifier"),
        _sklearn("tree.DecisionTreeRegressor"),
        takes_sparse=True,
    ),
    "forest": Kind(
        _sklearn("ensemble.RandomForestClassifier"),
        _sklearn("ensemble.RandomForestRegressor"),
        quick=False,
        takes_sparse=True,
    ),
    "boosting": Kind(
        _sklearn("ensemble.HistGradientBoostingClassifier", **boosting.CLASSIFIER),
        _sklearn("ensemble.HistGradientBoostingRegressor", **boosting.REGRESSOR),
        encoding="ordinal",
        quick=False,
        sized=True,
    ),
    "lightgbm": Kind(
        _lightgbm("LGBMClassifier"), _lightgbm("LGBMRegressor"), encoding="coded", quick=False
    ),
    "xgboost": Kind(
        _extra("xgboost.XGBClassifier"),
        _extra("xgboost.XGBRegressor"),
        encoding="coded",
        quick=False,
    ),
    "catboost": Kind(
        _extra("catboost.CatBoostClassifier"),
        _extra("catboost.CatBoostRegressor"),
        encoding="filled",
        quick=False,
    ),
    "svm": Kind(_sklearn("svm.SVC"), _svr, takes_sparse=True),
}
