"""A model's own columns, a logarithmic target, and the seasonal baseline."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import Lasso, Ridge
from sklearn.metrics import get_scorer

from outsample import InputError, evaluate
from tests.evaluations import estimate, fit_all, mixed_table, per_split, plan_of
from tests.peers import assert_as_cross_validate, behind_preprocessing

X, Y = mixed_table(0, 300)


@pytest.mark.parametrize("kind", ["logistic", "tree", "boosting"])
def test_a_model_with_its_own_columns_scores_as_on_a_table_of_those(kind):
    models = {
        "named": {"kind": kind, "features": ["Colour", "a"]},
        "dropped": {"kind": kind, "drop": ["big", "tiny", "size"]},
    }
    asked = {"method": {"kind": "kfold", "folds": 3, "repeats": 1}, "n_jobs": 1}
    alone = per_split(evaluate(kind, X[["a", "colour"]], Y, **asked), "roc_auc")
    for metrics in ("roc_auc", {"roc_auc_scorer": get_scorer("roc_auc")}):
        values = evaluate(models, X, Y, metrics=metrics, **asked).splits["value"]
        assert list(values) == pytest.approx([*alone, *alone])
    final = fit_all(plan_of(X, Y, models=models), "named")
    assert (final.predict(X) == final.predict(X[["colour", "a"]])).all()


def test_whether_a_column_is_worth_having_is_a_paired_test():
    models = {"all": "logistic"} | {n: {"kind": "logistic", "drop": n} for n in ("a", "size")}
    result = evaluate(models, X, Y, reference="all", metrics="log_loss")
    pairs = result.comparisons.query("'all' in model or 'all' in other")
    verdicts = {({p.model, p.other} - {"all"}).pop(): p.verdict for p in pairs.itertuples()}
    assert verdicts == {"a": "better", "size": "undecided"}


@pytest.mark.parametrize(
    ("model", "peer"),
    [
        ({"kind": "ridge"}, Ridge()),
        ({"kind": "lasso", "tune": {"alpha": [0.01, 50]}}, Lasso(0.01)),
        ({"kind": "lasso", "tune": {"alpha": [0.01, 50]}, "search": "race"}, Lasso(0.01)),
    ],
)
def test_a_log_target_is_fitted_on_log1p_and_scored_in_the_tables_units(model, peer):
    X, y = mixed_table(0, 150, 0)
    y = np.exp(y / 2 - 22)
    peer = TransformedTargetRegressor(
        behind_preprocessing(peer, X), func=np.log1p, inverse_func=np.expm1
    )
    model = model | {"target": "log"}
    assert_as_cross_validate(model, X, y, "mae", peer=peer)
    final = fit_all(plan_of(X, y, models={"own": model}), "own")
    assert final.predict(X) == pytest.approx(peer.fit(X, y).predict(X))


def test_a_seasonal_baseline_is_each_groups_latest_value_whole_periods_back():
    days = pd.date_range("2024-01-01", periods=70).repeat(2)
    table = pd.DataFrame(
        {"day": days, "shop": ["a", "b"] * 70, "y": np.random.default_rng(0).normal(size=140)}
    )
    table = table.drop(index=[110, 111])  # the Sunday before the first test period
    models = {"last": "baseline", "weekly": {"kind": "baseline", "period": "7d"}}
    method = {"kind": "rolling", "folds": 1, "test_size": "14d"}
    roles = {"time": table["day"], "groups": table["shop"], "method": method}
    result = evaluate(models, table[["shop"]], table["y"], **roles)
    past, test = table[table["day"] < "2024-02-26"], table[table["day"] >= "2024-02-26"]
    latest = past.groupby(["shop", past["day"].dt.day_of_week])["y"].last()
    expected = latest[list(zip(test["shop"], test["day"].dt.day_of_week, strict=True))].to_numpy()
    own = result.predictions.query("model == 'weekly'")
    assert own["predicted"].to_numpy() == pytest.approx(expected)
    errors = {name: estimate(result, "mae", model=name)["value"] for name in models}
    assert estimate(result, "skill", model="weekly")["value"] == 0
    skill = estimate(result, "skill", model="last")["value"]
    assert skill == pytest.approx(1 - errors["last"] / errors["weekly"])


@pytest.mark.parametrize(
    ("time", "period"),
    [(pd.date_range("2015-01-31", periods=60, freq="ME"), "1y"), (np.arange(60) * 2, 24)],
)
def test_a_period_may_be_a_year_of_month_ends_or_a_number(time, period):
    y, model = np.tile(np.arange(12) ** 2.5, 5), {"kind": "baseline", "period": period}
    result = evaluate(
        model, np.zeros((60, 1)), y, time=time, method={"kind": "rolling", "folds": 3}
    )
    assert estimate(result, "mae")["value"] == 0


@pytest.mark.parametrize(
    ("model", "roles", "message"),
    [
        ({"kind": "ridge", "drop": "colur"}, {}, 'no column "colur".*colour'),
        ({"kind": "ridge", "drop": list(X)}, {}, "leaves no column"),
        ({"kind": "ridge", "drop": "a", "features": "big"}, {}, "not both"),
        ({"kind": "ridge", "target": "log"}, {}, "0 or more.* row"),
        ({"kind": "ridge", "period": 7}, {}, "kind: baseline"),
        ({"kind": "baseline", "period": 7}, {}, "data.time"),
        ({"kind": "baseline", "period": "7d"}, {"time": np.arange(300)}, "needs dates"),
        ({"kind": "baseline", "period": 900}, {"time": np.arange(300)}, "no other that lies"),
    ],
)
def test_a_wrong_definition_is_named(model, roles, message):
    with pytest.raises(InputError, match=message):
        evaluate(model, X, np.sin(np.arange(300)), **roles)
