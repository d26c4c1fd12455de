"""LightGBM, XGBoost and CatBoost, as kinds and as a user's estimators."""

import sys
from functools import partial, wraps

import mlflow.pyfunc
import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier, CatBoostRegressor
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.ensemble import VotingRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier, XGBRegressor

from outsample import evaluate
from outsample.config.schema import Config
from outsample.core.errors import InputError
from outsample.data.loading import load
from outsample.fitting.keys import Keys
from outsample.fitting.planning import make_plan
from outsample.splits.derived import validation_split
from outsample.splits.layout import Layout
from outsample.tracking.packaging import save_model
from tests.evaluations import estimate, fit_all, messages, mixed_table, per_split, plan_of
from tests.peers import assert_as_cross_validate

KINDS = ("lightgbm", "xgboost", "catboost")
CLASSES = {
    "lightgbm": (LGBMClassifier, LGBMRegressor),
    "xgboost": (XGBClassifier, XGBRegressor),
    "catboost": (CatBoostClassifier, CatBoostRegressor),
}
AS_A_KIND = {
    "lightgbm": {"verbose": -1, "n_jobs": 1},
    "xgboost": {"enable_categorical": True, "n_jobs": 1},
    "catboost": {"verbose": 0, "allow_writing_files": False, "thread_count": 1},
}
FEW = {"n_estimators": 8}
STOPPING = {"n_estimators": 200, "learning_rate": 0.5, "early_stopping_rounds": 3}
THREE = {"kind": "kfold", "folds": 3, "repeats": 1}


def peer(kind, classes, **params):
    if kind == "catboost":
        params = {"cat_features": ("colour", "size")} | params
    return CLASSES[kind][not classes](**AS_A_KIND[kind], **params)


def with_categories(kind, X):
    if kind == "catboost":
        X = X.fillna({"colour": "(missing)"})
    return X.astype({"colour": "category", "size": "category"})


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("kind", KINDS)
def test_a_kind_scores_as_its_library_does_on_categories_with_our_seed(kind, classes):
    X, y = mixed_table(0, 150, classes)
    params = FEW | {"colsample_bylevel" if kind == "catboost" else "colsample_bytree": 0.6}
    assert_as_cross_validate(
        {"kind": kind, "params": params},
        X,
        y,
        "log_loss" if classes else "mae",
        peer=peer(kind, classes, random_state=7, **params),
        peer_X=with_categories(kind, X),
        seed=7,
    )


@pytest.mark.parametrize(
    "model",
    [
        CatBoostClassifier(**FEW),
        CatBoostClassifier(**FEW, cat_features=["size"]),
        {"kind": "catboost.CatBoostClassifier", "params": FEW},
    ],
    ids=["object", "own list", "import path"],
)
def test_a_users_catboost_gets_categories_and_neither_writes_nor_prints(
    model, tmp_path, monkeypatch, capfd
):
    monkeypatch.chdir(tmp_path)
    X, y = mixed_table(0, 90, 2)
    more = {"peer": peer("catboost", 2, **FEW), "peer_X": with_categories("catboost", X)}
    result = assert_as_cross_validate(model, X, np.array(["no", "yes"])[y], "log_loss", **more)
    assert not messages(result, "fit_warning")
    assert not list(tmp_path.iterdir())
    assert capfd.readouterr().out == ""


@pytest.mark.parametrize("kind", ["lightgbm", "xgboost"])
def test_a_users_object_gets_categories_of_any_levels_and_prints_nothing(kind, capfd):
    X, y = mixed_table(0, 150, 0)
    X["band"] = pd.cut(X["tiny"], 3)
    plain = with_categories(kind, X).assign(band=X["band"].cat.rename_categories([0, 1, 2]))
    more = {"peer": peer(kind, 0, **FEW), "peer_X": plain}
    assert_as_cross_validate(CLASSES[kind][1](**FEW), X, y, "mae", **more)
    assert capfd.readouterr().out == ""


def test_xgboost_takes_its_own_names_for_parameters():
    params = {"eta": 0.1, "lambda": 2, "rate_drop": 0.1, "huber_slope": 2, "quantile_alpha": 0.9}
    plan = plan_of(*mixed_table(0, 60, 0), models={"kind": "xgboost", "params": params})
    assert params.items() <= plan.models["xgboost"].estimator.get_params().items()


def test_catboost_gets_categories_inside_a_search_and_an_ensemble(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = mixed_table(0, 90, 0)

    def around(booster):
        return VotingRegressor([("m", GridSearchCV(booster, {"depth": [1, 2]}, cv=2))])

    more = {"peer": around(peer("catboost", 0, **FEW)), "peer_X": with_categories("catboost", X)}
    assert_as_cross_validate(around(CatBoostRegressor(**FEW)), X, y, "mae", **more)
    assert not list(tmp_path.iterdir())


def test_a_frozen_catboost_is_left_as_it_is():
    X, y = mixed_table(0, 60, 0)
    X = with_categories("catboost", X)
    assert_as_cross_validate(FrozenEstimator(peer("catboost", 0, **FEW).fit(X, y)), X, y, "mae")


@pytest.mark.parametrize("kind", KINDS)
def test_a_kind_takes_any_names_and_levels(kind):
    X, y = mixed_table(0, 150, 2)
    X["band"], X["empty"] = pd.cut(X["tiny"], 3), None
    X["day"] = pd.date_range("2020-01-01", periods=150)
    odd = X.set_axis(["a[0]", "c:1", "x y", "x_y", "<", 5, "{}", "{}"], axis=1)
    plain, renamed = (
        evaluate({"kind": kind, "params": FEW}, each, y, method=THREE) for each in (X, odd)
    )
    assert not plain.splits["error"].any()
    assert plain.splits["value"].equals(renamed.splits["value"])


@pytest.mark.parametrize("kind", KINDS)
def test_weights_go_to_the_class_that_they_name(kind):
    X, y = mixed_table(0, 150, 2)
    labels = np.array(["good", "bad"])[y]
    weights = [{"scale_pos_weight": 50}]
    if kind != "xgboost":
        name = "class_weight" if kind == "lightgbm" else "class_weights"
        weights.append({name: {"bad": 50, "good": 1}})
    for params in weights:
        model = {"kind": kind, "params": FEW | params | {"learning_rate": 0.3, "max_depth": 1}}
        result = evaluate(model, X, labels, positive="bad", method=THREE, metrics="recall")
        assert estimate(result, "recall")["value"] > 0.95


@pytest.fixture
def fits_of(monkeypatch):
    """Notes each call of a class's fit, as (estimator, X, the validation set's X)."""

    def watch(kind):
        calls, fit = [], kind.fit

        @wraps(fit)
        def noted(self, X, y, **options):
            valid = options.get("eval_X", options.get("eval_set"))
            while isinstance(valid, list | tuple):
                valid = valid[0]
            calls.append((self, X, valid))
            return fit(self, X, y, **options)

        monkeypatch.setattr(kind, "fit", noted)
        return calls

    return watch


@pytest.mark.parametrize("kind", KINDS)
def test_a_fit_takes_one_thread_unless_it_is_alone_or_told_otherwise(kind, fits_of):
    calls, name = fits_of(CLASSES[kind][1]), "thread_count" if kind == "catboost" else "n_jobs"
    run = partial(evaluate, X=np.eye(30), y=np.arange(30) / 7, n_jobs=1)
    run({"kind": kind, "params": FEW}, method=THREE)
    run({"kind": kind, "params": {"n_estimators": 1}}, method="holdout")
    run({"kind": kind, "params": {"n_estimators": 1, name: 2}}, method=THREE)
    assert [each.get_params().get(name) for each, *_ in calls] == [1, 1, 1, None, 2, 2, 2]


@pytest.mark.parametrize("given", ["kind", "object", "pipeline"])
@pytest.mark.parametrize("kind", KINDS)
def test_early_stopping_is_the_librarys_own_on_a_fifth_of_the_training_rows(kind, given):
    X, y = mixed_table(0, 200, 2)
    X, train, test = X[["a", "big", "tiny"]], np.arange(160), np.arange(160, 200)
    booster = CLASSES[kind][0](**AS_A_KIND[kind], **STOPPING)
    model = {
        "kind": {"kind": kind, "params": STOPPING},
        "object": booster,
        "pipeline": make_pipeline(StandardScaler(), booster),
    }[given]
    result = evaluate(model, X, np.array(["no", "yes"])[y], method=[(train, test)])
    (fitted, valid), X = validation_split(Layout(y[train], True), 0.2, 0), X.to_numpy()
    assert (len(fitted), len(valid)) == (128, 32)
    if given == "pipeline":
        X = StandardScaler().fit(X[fitted]).transform(X)
    options = {"eval_set": [(X[valid], y[valid])]}
    if kind == "lightgbm":
        options = {"eval_X": X[valid], "eval_y": y[valid]}
    booster.fit(X[fitted], y[fitted], **options)
    assert (booster.best_iteration if kind == "xgboost" else booster.best_iteration_) < 50
    expected = booster.predict_proba(X[test])[:, 1]
    assert result.predictions["proba_yes"].to_numpy() == pytest.approx(expected, rel=1e-6)
    assert not messages(result, "fit_warning")


@pytest.mark.parametrize("kind", KINDS)
def test_the_validation_set_keeps_groups_copies_and_time(kind, fits_of):
    calls, rng = fits_of(CLASSES[kind][1]), np.random.default_rng(0)
    key, y = rng.integers(40, size=120), rng.normal(size=120)
    model = {"kind": kind, "params": STOPPING, "tune": {"max_depth": [1, 2]}}

    def keys(X, method, **roles):
        calls.clear()
        result = evaluate(model, X[:, None] * 1.0, y, method=method, n_jobs=1, **roles)
        assert not result.splits["error"].any()
        assert len(calls) >= 11
        return [(set(train[:, 0]), set(valid[:, 0])) for _, train, valid in calls]

    for train, valid in keys(key, THREE | {"folds": 2}, groups=key):
        assert not train & valid
    for train, valid in keys(np.arange(120), {"kind": "bootstrap", "repeats": 2}):
        assert not train & valid
    days = np.arange(120)
    for train, valid in keys(days, {"kind": "rolling", "folds": 2, "gap": 1}, time=days):
        assert min(valid) - max(train) == 2


@pytest.mark.parametrize("kind", KINDS)
def test_early_stopping_on_noise_is_at_chance_and_survives_a_class_of_one_row(kind):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(400, 4)), np.append(rng.choice(["b", "c"], 398), ["a", "d"])
    model = {"kind": kind, "params": STOPPING}
    result = evaluate(model, X, y, method=THREE | {"repeats": 3}, metrics="accuracy", n_jobs=1)
    assert not result.splits["error"].any()
    assert per_split(result, "accuracy").mean() == pytest.approx(0.5, abs=0.06)


class StopsByItself(XGBRegressor):
    def fit(self, X, y):
        return super().fit(X[10:], y[10:], eval_set=[(X[:10], y[:10])], verbose=False)


def test_a_subclass_with_its_own_fit_is_given_no_validation_set():
    X, y = mixed_table(0, 60, 0)
    model = StopsByItself(**STOPPING, n_jobs=1)
    assert_as_cross_validate(model, X[["a", "tiny"]].to_numpy(), y, "mae")


@pytest.mark.parametrize(
    ("kind", "params", "message"),
    [
        ("lightgbm", {"num_leafs": 4}, 'Did you mean "num_lea'),
        ("xgboost", {"max_dept": 4}, 'Did you mean "max_depth"'),
        ("catboost", {"dept": 4}, 'Did you mean "depth"'),
        ("catboost.CatBoostClassifier", {}, "does not do regression"),
        (GridSearchCV(XGBRegressor(**STOPPING), {}), {}, "cannot pass it a validation set"),
    ],
)
def test_a_wrong_definition_is_refused_before_any_fit(kind, params, message):
    with pytest.raises(InputError, match=message):
        plan_of(*mixed_table(0, 60, 0), models={"kind": kind, "params": params})


@pytest.mark.parametrize("kind", KINDS)
def test_a_missing_library_gets_the_line_that_installs_it(kind, monkeypatch):
    monkeypatch.setitem(sys.modules, kind, None)
    with pytest.raises(InputError, match=rf'pip install "outsample\[{kind}\]"'):
        plan_of(*mixed_table(0, 60, 0), models=kind)


@pytest.mark.parametrize("kind", KINDS)
def test_its_fits_can_be_stored_and_its_saved_model_takes_raw_rows(kind, tmp_path):
    X, y = mixed_table(0, 150, 2)
    X = X.rename(columns={"a": "a[0]"})
    model = {"kind": kind, "params": STOPPING, "tune": {"max_depth": [1, 2]}}
    config = Config.parse({"data": {"target": "y"}, "models": {"m": model}})
    plan, again = (
        make_plan(load(config, X.assign(y=np.array(["no", "yes"])[y])), config) for _ in range(2)
    )
    fitted = fit_all(plan, "m")
    assert Keys(plan).models["m"].self_contained
    assert Keys(plan).models == Keys(again).models
    save_model(fitted, plan.dataset, tmp_path / "model")
    loaded = mlflow.pyfunc.load_model(str(tmp_path / "model"))
    expected = fitted.predict(plan.dataset.X)
    assert set(expected) == {"no", "yes"}
    assert loaded.predict(X).tolist() == expected.tolist()
    assert loaded.predict(X[:1]).tolist() == expected[:1].tolist()
    assert loaded.predict(X[:1].assign(colour="violet", size=None))[0] in ("no", "yes")
    assert kind in (tmp_path / "model/requirements.txt").read_text()
