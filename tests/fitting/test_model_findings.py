import numpy as np
import pytest
from imblearn.over_sampling import RandomOverSampler
from imblearn.pipeline import make_pipeline
from lightgbm import LGBMClassifier
from sklearn.feature_selection import SelectFromModel
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, TunedThresholdClassifierCV
from sklearn.preprocessing import StandardScaler

from outsample.fitting.model_findings import model_findings
from tests.evaluations import plan_of

X, Y = np.random.default_rng(0).normal(size=(40, 2)), np.arange(40) % 2


def codes(model, method="kfold"):
    return {
        each.code for each in model_findings(plan_of(X, Y, models={"m": model}, methods=method))
    }


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(FrozenEstimator(StandardScaler().fit(X)), LogisticRegression()),
        make_pipeline(SelectFromModel(LogisticRegression(), prefit=True), LogisticRegression()),
        TunedThresholdClassifierCV(LogisticRegression(), cv="prefit", refit=False),
    ],
    ids=["step", "selector", "threshold"],
)
def test_a_part_that_is_not_refitted_is_pointed_out(model):
    assert "frozen_part" in codes(model)


@pytest.mark.parametrize(
    "model",
    [
        {"kind": "forest", "params": {"class_weight": "balanced_subsample"}},
        {"kind": "logistic", "tune": {"class_weight": [None, "balanced"]}},
        GridSearchCV(LogisticRegression(), {"class_weight": [None, "balanced"]}),
        make_pipeline(RandomOverSampler(), LogisticRegression()),
        LGBMClassifier(is_unbalance=True),
    ],
    ids=["kind", "tuned", "search", "sampler", "lightgbm"],
)
def test_balancing_is_pointed_out_under_leave_one_out_only(model):
    assert "loo_class_counts" in codes(model, "loo")
    assert "loo_class_counts" not in codes(model)


def test_fixed_weights_reveal_nothing_and_are_refitted():
    found = codes(LogisticRegression(class_weight={0: 1, 1: 3}), "loo")
    assert not found & {"loo_class_counts", "frozen_part"}


def test_a_lassos_folds_are_pointed_out_only_if_the_user_set_them():
    for params, expected in (({}, []), ({"cv": 10}, ["inner_splitting"])):
        models = {"kind": "lasso", "params": params}
        plan = plan_of(X, X[:, 0], groups=np.arange(40) // 2, models=models)
        assert [each.code for each in model_findings(plan)] == expected
