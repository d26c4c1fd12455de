"""The target that a user's estimator is given, against `cross_validate` on the same splits."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from imblearn.ensemble import BalancedBaggingClassifier
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import RandomUnderSampler
from lightgbm import LGBMClassifier
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import BaggingClassifier, VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, make_scorer, recall_score
from sklearn.model_selection import GridSearchCV, TunedThresholdClassifierCV
from sklearn.svm import LinearSVC
from xgboost import XGBClassifier

from outsample import InputError, evaluate
from tests.evaluations import fit_all, messages, plan_of
from tests.peers import assert_as_cross_validate

rng = np.random.default_rng(0)
X = rng.normal(size=(150, 3))
EVENT = (X[:, 0] + rng.normal(size=150) > 0.8).astype(int)
WORDS = np.where(EVENT, "ill", "well")  # the positive class sorts first
XGBoost = partial(XGBClassifier, n_estimators=6, max_depth=2, n_jobs=1, random_state=0)
WEIGHTS = {"logisticregression__class_weight": [None, "balanced"]}


def logistic(**params):
    return make_pipeline(LogisticRegression(**params))


def sampling(strategy):
    sampler = RandomUnderSampler(sampling_strategy=strategy, random_state=0)
    return make_pipeline(sampler, LogisticRegression())


def vote(model):
    return VotingClassifier([("only", model)], voting="soft")


def missed_illness(y, predicted):
    return -np.mean(4 * (y == "ill") * (predicted == "well") + (y == "well") * (predicted == "ill"))


def missed_ones(y, predicted):
    return -np.mean(4 * (y == 1) * (predicted == 0) + (y == 0) * (predicted == 1))


def f1_of(model, X, y):
    return f1_score(y[X[:, 2] < 9], model.predict(X))


def search(scoring, grid=WEIGHTS):
    return GridSearchCV(logistic(), grid, scoring=scoring, cv=2)


ON_LABELS = {
    "weights": (logistic(class_weight={"ill": 5, "well": 1, "absent": 2}), WORDS),
    "weights of 1 and 2": (logistic(class_weight={1: 1, 2: 5}), EVENT + 1),
    "weights of booleans": (logistic(class_weight={True: 5, False: 1}), EVENT == 1),
    "constant": (DummyClassifier(strategy="constant", constant="ill"), WORDS),
    "sampler": (sampling({"well": 20}), WORDS),
    "balanced bagging": (BalancedBaggingClassifier(n_estimators=3, random_state=0), WORDS),
    "frozen": (FrozenEstimator(LogisticRegression().fit(X * 3, WORDS)), WORDS),
    "swapped model": (search(None, {"logisticregression": [LinearSVC()]}), WORDS),
    "vote of xgboost": (vote(XGBoost(scale_pos_weight=4)), WORDS),
    "codes in a vote": (vote(logistic(class_weight={0: 1, 1: 5})), EVENT + 1),
    "codes in a bag": (BaggingClassifier(logistic(class_weight={0: 5}), 2, random_state=0), WORDS),
    "codes in a grid of votes": (
        GridSearchCV(vote(logistic()), {"only__logisticregression__class_weight": [{0: 5}]}, cv=2),
        WORDS,
    ),
    "own cost": (search(make_scorer(missed_illness)), WORDS),
    "pos_label": (search(make_scorer(recall_score, pos_label="ill")), WORDS),
    "recall of 1 and 2": (search("recall"), EVENT + 1),
    "threshold": (
        TunedThresholdClassifierCV(
            logistic(), scoring=make_scorer(missed_illness), cv=2, thresholds=9
        ),
        WORDS,
    ),
    "lightgbm": (
        LGBMClassifier(n_estimators=6, class_weight={"ill": 5}, n_jobs=1, verbose=-1),
        WORDS,
    ),
    "xgboost on booleans": (XGBoost(scale_pos_weight=4), EVENT == 1),
}


@pytest.mark.parametrize(("model", "y"), ON_LABELS.values(), ids=ON_LABELS)
def test_an_estimator_sees_the_tables_labels(model, y):
    assert not messages(assert_as_cross_validate(model, X, y, "balanced_accuracy"), "fit_warning")


class Counting(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_ = np.arange(len(np.bincount(y)))
        self.cut_ = np.quantile(X[:, 0], 1 - y.mean())
        return self

    def predict(self, X):
        return (X[:, 0] > self.cut_).astype(int)


class Backwards(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.model_ = LogisticRegression().fit(X, y)
        self.classes_ = self.model_.classes_[::-1]
        return self

    def predict(self, X):
        return self.model_.predict(X)

    def predict_proba(self, X):
        return self.model_.predict_proba(X)[:, ::-1]


def test_probabilities_are_read_in_the_order_of_the_estimators_classes():
    assert_as_cross_validate(Backwards(), X, WORDS, "log_loss", peer=LogisticRegression())


def test_a_code_is_not_mistaken_for_the_label_one():
    rows = np.arange(150)
    method = [(rows[rows != i], [i]) for i in np.argsort(X[:, 0])[[0, -1]]]
    result = evaluate(Counting(), X, EVENT + 1, method=method, metrics="accuracy", n_jobs=1)
    assert list(result.predictions["predicted"]) == [1, 2]


ON_CODES = {
    "xgboost": XGBoost(scale_pos_weight=4),
    "xgboost in a grid": search("recall", {"logisticregression": [XGBoost(scale_pos_weight=4)]}),
    "f1": search("f1"),
    "cost of ones": search(make_scorer(missed_ones)),
    "scorer that needs X": search(f1_of),
    "threshold": TunedThresholdClassifierCV(logistic(), scoring="f1", cv=2, thresholds=9),
    "sampler": sampling({0: 20}),
    "weights": logistic(class_weight={0: 1, 1: 5}),
    "own class": Counting(),
}


@pytest.mark.parametrize("model", ON_CODES.values(), ids=ON_CODES)
def test_what_works_only_on_codes_gets_the_positive_class_as_one(model):
    assert_as_cross_validate(model, X, WORDS, "balanced_accuracy", peer_y=EVENT)


@pytest.mark.parametrize("model", [XGBoost(), LinearSVC()], ids=["probability", "score"])
def test_rankings_point_to_the_right_class_after_the_swap(model):
    model = GridSearchCV(make_pipeline(model), {}, scoring="f1", cv=2)
    assert_as_cross_validate(model, X, WORDS, "roc_auc", peer_y=EVENT)


def test_labels_that_are_codes_already_stay_whichever_is_positive():
    assert_as_cross_validate(XGBoost(scale_pos_weight=4), X, EVENT, "log_loss", positive=0)


def test_a_label_named_beside_xgboost_follows_its_class():
    def model(name):
        sampler = RandomUnderSampler(sampling_strategy={name: 20}, random_state=0)
        return make_pipeline(sampler, XGBoost())

    assert_as_cross_validate(model("well"), X, WORDS, "log_loss", peer=model(0), peer_y=EVENT)


def test_a_label_named_inside_a_vote_follows_its_class():
    model, peer = (vote(logistic(class_weight={name: 5})) for name in ("ill", 1))
    assert_as_cross_validate(model, X, WORDS, "log_loss", peer=peer, peer_y=EVENT)


def test_a_scorer_of_labels_around_xgboost_is_refused():
    with pytest.raises(InputError, match='"ill" is 1'):
        evaluate(GridSearchCV(XGBoost(), {}, scoring=make_scorer(missed_illness)), X, WORDS)


@pytest.mark.parametrize("others", [2, 3])
@pytest.mark.parametrize("params", [{}, {"objective": "multi:softprob"}], ids=["auto", "softprob"])
def test_xgboost_fits_a_training_set_that_lacks_a_class(others, params):
    codes = np.arange(150) % others
    y = np.array(["a", "c", "d"])[codes]
    y[-1] = "b"
    train, test = np.arange(100), np.arange(100, 150)
    found = evaluate(XGBoost(**params), X, y, method=[(train, test)], n_jobs=1).predictions
    peer = XGBoost().fit(X[train], codes[train])
    assert (found["proba_b"] == 0).all()
    assert found["proba_c"].to_numpy() == pytest.approx(peer.predict_proba(X[test])[:, 1])
    assert list(found["predicted"]) == list(np.array(["a", "c", "d"])[peer.predict(X[test])])


def test_the_final_model_gives_labels_and_probabilities_in_their_order():
    fitted = fit_all(plan_of(X, WORDS, models={"m": XGBoost(scale_pos_weight=4)}), "m")
    peer = XGBoost(scale_pos_weight=4).fit(X, EVENT)
    assert list(fitted.predict(X)) == list(np.where(peer.predict(X), "ill", "well"))
    assert fitted.predict_proba(X) == pytest.approx(peer.predict_proba(X)[:, ::-1])


def test_intervals_as_labels_keep_their_probabilities():
    y = pd.cut(X[:, 0] * 10, [-99, -5, 2, 10, 99])  # as text, these sort in another order
    labelled, coded = (
        evaluate(logistic(), X, each, method="holdout", metrics="log_loss") for each in (y, y.codes)
    )
    assert labelled.splits["value"][0] == pytest.approx(coded.splits["value"][0])
