"""Work that outsample and a peer both do. Each side returns numbers that have to agree."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from mlxtend.evaluate import bootstrap_point632_score
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, LeaveOneOut, cross_val_predict, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from outsample import evaluate
from outsample.splits.derived import inner_folds
from outsample.splits.layout import Layout
from tests.evaluations import plan_of

DATA = Path(__file__).parents[2] / "shared" / "data"
SCORERS = {
    "roc_auc": "roc_auc",
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced_accuracy",
    "log_loss": "neg_log_loss",
    "rmse": "neg_root_mean_squared_error",
    "mae": "neg_mean_absolute_error",
}
FOUR = ["roc_auc", "accuracy", "balanced_accuracy", "log_loss"]
ONCE, FIVE_TIMES = {"kind": "kfold", "repeats": 1}, {"kind": "kfold", "repeats": 5}


@dataclass(frozen=True)
class Case:
    work: str
    peer: str
    ours: Callable[[], np.ndarray]
    theirs: Callable[[], np.ndarray | None]  # None: its answer is not comparable


def pipeline(model, X):
    """The same estimator behind the least preprocessing that gives the same features."""
    if model.holds_boosters:  # cross_validate's workers would each start a thread for every core
        return clone(model.estimator).set_params(n_jobs=1)
    if not model.preprocess:
        return model.estimator
    X = pd.DataFrame(X)
    numbers = list(X.select_dtypes("number"))
    steps = [SimpleImputer()] * bool(X[numbers].isna().any(axis=None)) + [StandardScaler()]
    if categories := [name for name in X if name not in numbers]:
        one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=model.takes_sparse)
        parts = [("numbers", make_pipeline(*steps), numbers), ("categories", one_hot, categories)]
        steps = [ColumnTransformer(parts)]
    return make_pipeline(*steps, model.estimator)


class InnerFolds:
    def split(self, X, y, groups=None):
        folds = inner_folds(Layout(y, y.dtype.kind == "i"), 0)
        return ((folds.train(i), folds.test(i)) for i in range(len(folds)))

    def get_n_splits(self, *data, **more):
        return 5


def per_split(work, models, X, y, method, metrics, groups=None):
    plan = plan_of(X, y, groups, models=models, methods=method, metrics=metrics)
    pairs = list(next(iter(plan.methods.values())).splits)
    scoring = {name: SCORERS[name] for name in metrics}
    peers = []
    for model in plan.models.values():
        peer = pipeline(model, X)
        if model.candidates:
            grid = {f"{peer.steps[-1][0]}__{k}": v for k, v in model.config.tune.items()}
            peer = GridSearchCV(peer, grid, cv=InnerFolds(), scoring=scoring[metrics[0]])
        peers.append(peer)

    def ours():
        result = evaluate(models, X, y, method=method, metrics=metrics, groups=groups)
        return result.splits["value"].to_numpy()

    def theirs():
        scores = [cross_validate(p, X, y, cv=pairs, scoring=scoring, n_jobs=-1) for p in peers]
        return np.abs(np.concatenate([each[f"test_{name}"] for each in scores for name in metrics]))

    name = (
        "GridSearchCV in cross_validate" if isinstance(peers[0], GridSearchCV) else "cross_validate"
    )
    return Case(work, name, ours, theirs)


def leave_one_out(work, kind, X, y):
    model = plan_of(X, y, models=kind).models[kind]
    peer, response = pipeline(model, X), "predict_proba" if model.has_proba else "predict"

    def ours():
        found = evaluate(kind, X, y, method="loo").predictions
        return (found.filter(like="proba_") if model.has_proba else found["predicted"]).to_numpy()

    def theirs():
        return cross_val_predict(peer, X, y, cv=LeaveOneOut(), method=response, n_jobs=-1)

    return Case(work, "cross_val_predict", ours, theirs)


def point632(X, y):
    peer = pipeline(plan_of(X, y, models="logistic").models["logistic"], X)

    def ours():
        return evaluate("logistic", X, y, method="bootstrap", metrics="accuracy").estimates["value"]

    def theirs():
        bootstrap_point632_score(peer, X, y, n_splits=200, method=".632+", random_seed=0)

    return Case("Logistic, .632+, 200 rounds, 569 x 30", "mlxtend (time only)", ours, theirs)


def table(name, target, drop=()):
    frame = pd.read_csv(DATA / f"{name}.csv", na_values=["?", " "])
    y = frame[target]
    y = y.to_numpy() if y.dtype.kind in "if" else pd.factorize(y, sort=True)[0]
    return frame.drop(columns=[target, *drop]), y


def regression(rows, columns, missing=0.0):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns))
    y = X @ rng.normal(size=columns) + 3 * rng.normal(size=rows)
    X[rng.random(X.shape) < missing] = np.nan
    return X, y


def common():
    """Common work."""
    titanic = table("titanic", "Survived", ["PassengerId", "Name", "Ticket", "Cabin"])
    cancer, california = (
        load_breast_cancer(return_X_y=True),
        table("california-housing", "median_house_value"),
    )
    four = ["logistic", "tree", "knn", "naive_bayes"]
    yield per_split("Titanic, 10-fold x 5, 4 models, 4 metrics", four, *titanic, FIVE_TIMES, FOUR)
    gappy = regression(5000, 20, missing=0.02)
    yield leave_one_out("Ridge, loo, 5,000 x 20, missing cells", "ridge", *gappy)
    yield leave_one_out("Logistic, loo, 569 x 30", "logistic", *cancer)
    yield point632(*cancer)
    tuned = {"kind": "ridge", "tune": {"alpha": np.logspace(-1, 3, 10).tolist()}}
    work = "Ridge, 10 candidates, nested in 10-fold, 1,000 x 20"
    yield per_split(work, tuned, *regression(1000, 20), ONCE, ["rmse"])
    tuned = {"kind": "lasso", "tune": {"alpha": np.logspace(-3, 0, 25).tolist()}}
    work = "Lasso, 25 penalties, nested in 10-fold, 1,000 x 20"
    yield per_split(work, tuned, *regression(1000, 20), ONCE, ["rmse"])
    tuned = {"kind": HistGradientBoostingClassifier(), "preprocess": True}
    tuned["tune"] = {"max_iter": [25, 50, 75, 100]}
    work = "Boosting, 4 numbers of rounds, nested in 5-fold, titanic"
    yield per_split(work, tuned, *titanic, ONCE | {"folds": 5}, ["log_loss"])
    own = pipeline(
        plan_of(*titanic, models=LogisticRegression()).models["LogisticRegression"], titanic[0]
    )
    work = "A user's ColumnTransformer pipeline, titanic, 4 metrics"
    yield per_split(work, own, *titanic, FIVE_TIMES, FOUR)
    forest = {"kind": "forest", "params": {"n_estimators": 10}}
    yield per_split("Forest of 10, California, 10-fold", forest, *california, ONCE, ["rmse"])
    plain = {"kind": HistGradientBoostingRegressor(), "preprocess": True}
    yield per_split("Boosting, California, 10-fold", plain, *california, ONCE, ["rmse"])


def others():
    """Other shapes of table."""
    labels = ["accuracy", "log_loss"]
    X, y = regression(100, 5000)
    yield per_split("Wide: logistic, 100 x 5,000", "logistic", X, (y > 0) * 1, ONCE, FOUR)
    X, y = load_digits(return_X_y=True)
    yield per_split("10 classes: logistic, digits", "logistic", X, y, ONCE, labels)
    X, y = table("soybean", "class")
    five = {"kind": "kfold", "folds": 5, "repeats": 2}
    yield per_split("19 classes: logistic, soybean", "logistic", X, y, five, labels)
    yield per_split("19 classes: tree, soybean", "tree", X, y, five, labels)
    X, y = regression(20_000, 5)
    shop = np.random.default_rng(1).integers(500, size=len(y))
    X = pd.DataFrame(X).add_prefix("x").assign(shop=shop.astype(str))
    yield per_split("500 levels: ridge, 20,000 rows", "ridge", X, y + shop % 7, ONCE, ["rmse"])
    X, y = table("sleepstudy", "Reaction")
    work = "Grouped: linear and tree, sleepstudy"
    yield per_split(
        work, ["linear", "tree"], X[["Days"]], y, FIVE_TIMES, ["rmse", "mae"], X["Subject"]
    )
    X, y = table("telco-churn", "Churn", ["customerID"])
    yield per_split("Logistic, telco-churn, 10-fold", "logistic", X, y, ONCE, FOUR)
    X, y = regression(200_000, 20)
    yield per_split("Long: ridge, 200,000 x 20, 10-fold", "ridge", X, y, ONCE, ["rmse"])
    X, y = table("titanic", "Survived", ["PassengerId", "Name", "Ticket", "Cabin"])
    X = X.astype({"Sex": "category", "Embarked": "category"})
    for kind in ("lightgbm", "xgboost"):
        yield per_split(f"{kind}, titanic, 10-fold, 4 metrics", kind, X, y, ONCE, FOUR)
    X, y = table("vehicle", "Class")
    for kind in ("lda", "naive_bayes", "knn"):
        yield leave_one_out(f"{kind}, loo, vehicle", kind, X, y)
