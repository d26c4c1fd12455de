"""The columns that a user's estimator is given, against `cross_validate` on the same splits."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from scipy import sparse
from sklearn import ensemble
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, MultinomialNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBRegressor

from outsample import InputError, evaluate
from tests.evaluations import fit_all, messages, plan_of
from tests.peers import assert_as_cross_validate, behind_preprocessing

rng = np.random.default_rng(0)
ZONE = rng.integers(4, size=150)
CODED = pd.DataFrame({"zone": ZONE, "area": rng.uniform(20, 200, 150), "age": rng.gamma(2, 9, 150)})
Y = np.array([30, 0, 50, 10])[ZONE] + CODED["area"] - CODED["age"] + rng.normal(0, 5, 150)
TEXT = CODED.assign(zone=np.array(["east", "north", "south", "west"])[ZONE])
CATEGORIES = TEXT.astype({"zone": "category"})
GAPS = CODED.assign(area=CODED["area"].mask(rng.random(150) < 0.1))
SIGNS = {"area": 1, "age": -1}

Histograms = partial(
    ensemble.HistGradientBoostingRegressor, max_iter=8, min_samples_leaf=5, random_state=0
)
LightGBM = partial(
    LGBMRegressor, n_estimators=8, min_child_samples=5, n_jobs=1, verbose=-1, random_state=0
)
XGBoost = partial(XGBRegressor, n_estimators=8, n_jobs=1, random_state=0)
Tree = partial(DecisionTreeRegressor, max_depth=4, random_state=0)

AS_GIVEN = {
    "codes by position": (Histograms(categorical_features=[0]), CODED),
    "codes in an array": (Histograms(categorical_features=[0]), GAPS.to_numpy()),
    "text by name": (Histograms(categorical_features=["zone"], monotonic_cst=SIGNS), TEXT),
    "interactions": (Histograms(interaction_cst=[[0], [1, 2]]), CATEGORIES),
    "native categories": (Histograms(), CATEGORIES),
    "native gaps": (Histograms(), GAPS),
    "lightgbm": (LightGBM(), CATEGORIES),
    "lightgbm by position": (LightGBM(monotone_constraints=[0, 1, -1]), CATEGORIES),
    "xgboost by name": (XGBoost(monotone_constraints=SIGNS, enable_categorical=True), CATEGORIES),
    "xgboost gaps": (XGBoost(), GAPS),
    "tree": (Tree(monotonic_cst=[0, 1, -1]), CODED.astype({"zone": "category"})),
    "sparse": (Tree(), sparse.csr_matrix(CODED)),
    "forest": (ensemble.RandomForestRegressor(3, random_state=0), GAPS),
    "grid": (GridSearchCV(Histograms(), {"monotonic_cst": [None, SIGNS]}, cv=2), CATEGORIES),
    "vote": (
        ensemble.VotingRegressor([("a", SVR()), ("b", Histograms(categorical_features=[0]))]),
        CODED,
    ),
    "stack": (ensemble.StackingRegressor([("a", LightGBM())], Ridge(), cv=2), CATEGORIES),
    "distance": (KNeighborsRegressor(metric="seuclidean", metric_params={"V": [1, 9, 4]}), CODED),
}


@pytest.mark.parametrize(("model", "X"), AS_GIVEN.values(), ids=AS_GIVEN)
def test_an_estimator_that_takes_the_table_gets_it_as_it_is(model, X):
    assert_as_cross_validate(model, X, Y, "mae")


@pytest.mark.parametrize("model", [CategoricalNB(), MultinomialNB(), BernoulliNB()], ids=repr)
def test_codes_and_counts_are_not_scaled(model):
    X = np.c_[ZONE, CODED["area"] // 50]
    assert_as_cross_validate(model, X, Y.median() < Y, "log_loss")


@pytest.mark.parametrize(
    "model",
    [Histograms(), LightGBM(), XGBoost(enable_categorical=True, monotone_constraints=SIGNS)],
    ids=["histograms", "lightgbm", "xgboost"],
)
def test_text_and_dates_are_converted_in_their_places(model):
    days = CODED["age"].round()
    given = TEXT.assign(age=pd.Timestamp(0) + pd.to_timedelta(days, "D"))
    converted = CATEGORIES.assign(age=days * 86_400)
    assert_as_cross_validate(model, given, Y, "mae", peer_X=converted)


PREPROCESSED = {
    "scale": (SVR(), CODED),
    "search": (GridSearchCV(KNeighborsRegressor(), {"n_neighbors": [3, 9]}, cv=2), GAPS),
    "ensemble": (
        ensemble.VotingRegressor([("a", SVR()), ("b", Tree()), ("c", DummyRegressor())]),
        CODED,
    ),
    "text": (Tree(), TEXT),
    "gaps": (ensemble.AdaBoostRegressor(Tree(), n_estimators=3, random_state=0), GAPS),
    "no categories": (XGBoost(tree_method="exact"), TEXT),
    "too many levels": (Histograms(max_bins=3), TEXT),
    "refused name": (LightGBM(), CODED.rename(columns={"area": "area [m2]"})),
}


@pytest.mark.parametrize(("model", "X"), PREPROCESSED.values(), ids=PREPROCESSED)
def test_an_estimator_that_needs_preprocessing_gets_it(model, X):
    assert_as_cross_validate(model, X, Y, "mae", peer=behind_preprocessing(model, X))


@pytest.mark.parametrize("kind", ["xgboost", "xgboost.XGBRegressor"])
@pytest.mark.parametrize("params", [{"enable_categorical": False}, {"tree_method": "exact"}])
def test_xgboost_is_preprocessed_where_its_params_rule_categories_out(kind, params):
    model = {"kind": kind, "params": {"n_estimators": 8} | params}
    peer = behind_preprocessing(XGBoost(**params), TEXT)
    assert_as_cross_validate(model, TEXT, Y, "mae", peer=peer)


def test_preprocess_overrules_the_rule():
    assert_as_cross_validate({"kind": SVR(), "preprocess": False}, CODED, Y, "mae", peer=SVR())
    peer = behind_preprocessing(Histograms(), TEXT)
    assert_as_cross_validate({"kind": Histograms(), "preprocess": True}, TEXT, Y, "mae", peer=peer)


def test_a_kinds_parameters_stay_on_their_columns_too():
    peer = Histograms(categorical_features=["zone"], monotonic_cst=[0, 1, -1])
    model = {"kind": "boosting", "params": peer.get_params()}
    assert_as_cross_validate(model, TEXT, Y, "mae", peer=peer)


def test_columns_are_never_moved_from_under_a_parameter():
    with pytest.raises(InputError, match=r'monotonic_cst names columns.*"zone"'):
        evaluate(Tree(monotonic_cst=[0, 1, -1, 0, 0, 0]), TEXT, Y)


def test_a_users_linear_model_keeps_its_shortcut():
    assert set(evaluate(Ridge(3), TEXT, Y, method="holdout").splits["path"]) == {"exact"}


def test_the_final_model_reads_new_rows_with_the_tables_levels():
    fitted = fit_all(plan_of(TEXT, Y, models={"m": XGBoost(enable_categorical=True)}), "m")
    peer = XGBoost(enable_categorical=True).fit(CATEGORIES, Y)
    west = TEXT["zone"] == "west"
    assert fitted.predict(TEXT[west]) == pytest.approx(peer.predict(CATEGORIES[west]))
    assert np.isfinite(fitted.predict(TEXT[:1].assign(zone="abroad"))).all()


class PricePerArea(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.rate_ = y.groupby(X["zone"]).sum() / X.groupby("zone")["area"].sum()
        return self

    def predict(self, X):
        return X["zone"].map(self.rate_) * X["area"]


class RidgeOnArea(Ridge):
    def fit(self, X, y):
        return super().fit(X[["area"]], y)

    def predict(self, X):
        return super().predict(X[["area"]])


class Nearest(RegressorMixin, BaseEstimator):
    """It needs a matrix of numbers, but shows that only when it predicts."""

    def fit(self, X, y):
        self.X_, self.y_ = X, y
        return self

    def predict(self, X):
        weights = np.exp(-((X[:, None] - self.X_) ** 2).sum(axis=2))
        return weights @ self.y_ / weights.sum(axis=1)


class FailsOnTheLargest(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        return self

    def predict(self, X):
        if np.asarray(X).max() >= CODED["area"].max():
            raise ValueError("too large")
        return np.zeros(len(X))


@pytest.mark.parametrize("model", [PricePerArea(), RidgeOnArea()], ids=repr)
def test_a_users_class_picks_columns_by_name(model):
    assert not messages(assert_as_cross_validate(model, TEXT, Y, "mae"), "fit_warning")


@pytest.mark.parametrize("X", [TEXT, GAPS.to_numpy()], ids=["text", "gaps"])
def test_a_users_class_that_refuses_the_table_gets_it_preprocessed(X):
    peer, frame = behind_preprocessing(Nearest(), pd.DataFrame(X)), pd.DataFrame(X)
    result = assert_as_cross_validate(Nearest(), X, Y.to_numpy(), "mae", peer=peer, peer_X=frame)
    assert "given preprocessed columns" in messages(result, "fit_warning")[0]


class Doubling(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.factor_ = 2
        return self

    def predict(self, X):
        return self.factor_ * X[:, 1]


def test_one_gap_gives_every_split_the_same_columns_wherever_it_falls():
    X = CODED.assign(area=CODED["area"].mask(CODED.index == 7))
    peer = behind_preprocessing(Doubling(), X)
    assert_as_cross_validate(Doubling(), X.to_numpy(), Y, "mae", peer=peer, peer_X=X)


def test_a_failure_on_some_rows_is_not_hidden_by_preprocessing():
    largest = int(CODED["area"].argmax())
    method = [(np.delete(np.arange(150), largest), [largest])]
    method += [(np.delete(np.arange(150), i), [i]) for i in range(20) if i != largest]
    result = evaluate(FailsOnTheLargest(), CODED, Y, method=method, metrics="mae", n_jobs=1)
    assert result.splits["error"].dropna().str.contains("too large").sum() == 1
