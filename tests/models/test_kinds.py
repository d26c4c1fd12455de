"""Every kind and metric, against `cross_validate` on the same splits."""

from functools import partial

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn import ensemble, linear_model, metrics, neighbors, svm, tree
from sklearn.compose import TransformedTargetRegressor
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.metrics import make_scorer
from sklearn.model_selection import cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import StandardScaler

from outsample import evaluate
from outsample.metrics.catalog import METRICS
from outsample.models.kinds import KINDS
from tests.evaluations import estimate, mixed_table, pairs_of, per_split
from tests.peers import assert_as_cross_validate, behind_preprocessing

pytestmark = pytest.mark.filterwarnings("ignore")

CONVERGED = partial(linear_model.LogisticRegression, solver="newton-cholesky", tol=1e-10)
SAGA = partial(linear_model.LogisticRegression, solver="saga", tol=1e-6, max_iter=10_000)
# CHANGELOG.md gives these for scikit-learn's own boosting. test_boosting.py has our defaults.
PLAIN_BOOSTING = {
    "learning_rate": 0.1,
    "max_leaf_nodes": 31,
    "max_bins": 255,
    "l2_regularization": 0,
    "early_stopping": "auto",
    "n_iter_no_change": 10,
    "tol": 1e-7,
}
SMALL = {
    "forest": {"n_estimators": 10},
    "boosting": PLAIN_BOOSTING | {"max_iter": 10, "min_samples_leaf": 15},
}
CLASSIFIERS = {
    "baseline": DummyClassifier(),
    "logistic": CONVERGED(),
    "lasso": SAGA(l1_ratio=1, random_state=0),
    "elastic_net": SAGA(l1_ratio=0.5, random_state=0),
    "lda": LinearDiscriminantAnalysis(),
    "naive_bayes": GaussianNB(),
    "knn": neighbors.KNeighborsClassifier(),
    "tree": tree.DecisionTreeClassifier(random_state=0),
    "forest": ensemble.RandomForestClassifier(10, random_state=0),
    "boosting": ensemble.HistGradientBoostingClassifier(max_iter=10, min_samples_leaf=15),
    "svm": svm.SVC(),
}
REGRESSORS = {
    "baseline": DummyRegressor(),
    "linear": linear_model.LinearRegression(),
    "ridge": linear_model.Ridge(),
    "lasso": linear_model.LassoCV(),
    "elastic_net": TransformedTargetRegressor(
        linear_model.ElasticNetCV(), transformer=StandardScaler()
    ),
    "knn": neighbors.KNeighborsRegressor(),
    "tree": tree.DecisionTreeRegressor(random_state=0),
    "forest": ensemble.RandomForestRegressor(10, random_state=0),
    "boosting": ensemble.HistGradientBoostingRegressor(max_iter=10, min_samples_leaf=15),
    "svm": TransformedTargetRegressor(svm.SVR(), transformer=StandardScaler()),
}
METHOD = {"kind": "kfold", "folds": 3, "repeats": 1}


def against_rest(function, classes, response="predict"):
    """A scorer for the positive class of two, or the mean over more."""

    def score(model, X, y):
        output = getattr(model, response)(X)
        sides = (output == k if output.ndim == 1 else output[:, k] for k in range(classes))
        values = [function(y == k, side) for k, side in enumerate(sides) if classes > 2 or k == 1]
        return np.mean(values)

    return score


def log_odds(proba):
    return logit(np.clip(proba, np.finfo(float).eps, 1 - np.finfo(float).eps))


def slope(event, proba):
    x = log_odds(proba)
    if x[event].min() >= x[~event].max() or x[~event].min() >= x[event].max():
        return np.nan
    return CONVERGED(C=np.inf).fit(x[:, None], event).coef_.item()


def intercept(event, proba):
    return brentq(lambda a: expit(a + log_odds(proba)).sum() - event.sum(), -80, 80)


def label_scorers(classes):
    precision = partial(metrics.precision_score, zero_division=np.nan)
    return {
        "accuracy": "accuracy",
        "balanced_accuracy": "balanced_accuracy",
        "precision": against_rest(precision, classes),
        "recall": "recall" if classes == 2 else "recall_macro",
        "specificity": against_rest(lambda y, p: metrics.recall_score(~y, ~p), classes),
        "npv": against_rest(lambda y, p: precision(~y, ~p), classes),
        "f1": "f1" if classes == 2 else "f1_macro",
        "mcc": make_scorer(lambda y, p: metrics.matthews_corrcoef(y, p) if np.ptp(p) else np.nan),
        "kappa": make_scorer(metrics.cohen_kappa_score),
    }


def probability_scorers(classes):
    on_proba = partial(make_scorer, response_method="predict_proba")
    return {
        "expected_accuracy": lambda m, X, y: m.predict_proba(X)[np.arange(len(y)), y].mean(),
        "roc_auc": "roc_auc_ovr",
        "average_precision": against_rest(
            metrics.average_precision_score, classes, "predict_proba"
        ),
        "log_loss": on_proba(metrics.log_loss),
        "brier": on_proba(metrics.brier_score_loss),
        "calibration_slope": against_rest(slope, classes, "predict_proba"),
        "calibration_intercept": against_rest(intercept, classes, "predict_proba"),
    }


VALUE_SCORERS = {
    "rmse": make_scorer(metrics.root_mean_squared_error),
    "mse": make_scorer(metrics.mean_squared_error),
    "mae": make_scorer(metrics.mean_absolute_error),
    "mape": make_scorer(metrics.mean_absolute_percentage_error),
    "r2": "r2",
}


def check(kind, estimator, X, y, scorers, method=METHOD):
    model = {"kind": kind, "params": SMALL.get(kind, {})}
    if kind == "boosting":
        model["preprocess"] = True
    ours = evaluate(model, X, y, method=method, metrics=list(scorers), train_scores=True, n_jobs=1)
    theirs = cross_validate(
        behind_preprocessing(estimator, X),
        X,
        y,
        cv=pairs_of(X, y, method),
        scoring=scorers,
        return_train_score=True,
        error_score="raise",
    )
    for name in scorers:
        for part, column in (("test", "value"), ("train", "train_value")):
            expected = pytest.approx(theirs[f"{part}_{name}"], rel=1e-6, abs=1e-7, nan_ok=True)
            # Probabilities at the edge of rounding leave the intercept a flat stretch of roots.
            if name != "calibration_intercept" or kind not in ("tree", "knn", "forest"):
                assert per_split(ours, name, column) == expected, (name, part)


def test_this_file_covers_every_kind_and_metric():
    """test_boosters.py has the kinds of other libraries."""
    assert {*CLASSIFIERS, *REGRESSORS} == set(KINDS) - {"lightgbm", "xgboost", "catboost"}
    checked = {*label_scorers(2), *probability_scorers(2), *VALUE_SCORERS}
    checked |= {"rmsle", "poisson_deviance", "observed_over_expected"}  # test_decision_metrics.py
    assert set(METRICS) - checked == {"sampled_accuracy", "skill"}  # scikit-learn has neither


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_classifiers_score_as_in_cross_validate(kind, classes):
    scorers = label_scorers(classes) | ({} if kind == "svm" else probability_scorers(classes))
    if classes == 2:
        scorers |= {"roc_auc": "roc_auc", "average_precision": "average_precision"}
    check(kind, CLASSIFIERS[kind], *mixed_table(1, 150, classes), scorers)


@pytest.mark.parametrize("kind", REGRESSORS)
def test_regressors_score_as_in_cross_validate(kind):
    check(kind, REGRESSORS[kind], *mixed_table(2, 150, 0), VALUE_SCORERS)


@pytest.mark.parametrize(
    ("kind", "peer"), [("lasso", linear_model.Lasso), ("elastic_net", linear_model.ElasticNet)]
)
def test_a_given_alpha_is_scikit_learns(kind, peer):
    X, y = mixed_table(3, 90, 0)
    model = {"kind": kind, "params": {"alpha": 0.2}}
    assert_as_cross_validate(model, X, y, "mae", peer=behind_preprocessing(peer(alpha=0.2), X))


@pytest.mark.parametrize("roles", [{}, {"groups": np.arange(150) // 3}, {"time": np.arange(150)}])
@pytest.mark.parametrize("kind", ["lasso", "elastic_net"])
def test_the_default_penalty_suits_a_target_in_any_units(kind, roles):
    X, y = mixed_table(3, 150, 0)
    method = {"kind": "rolling", "folds": 2} if "time" in roles else METHOD
    small, large = (
        estimate(evaluate(kind, X, y * unit, method=method, metrics="r2", **roles), "r2")["value"]
        for unit in (1e-3, 1e5)
    )
    assert small == pytest.approx(large)
    assert small > 0.4
