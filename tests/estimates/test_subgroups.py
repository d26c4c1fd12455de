import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mean_absolute_error, recall_score, roc_auc_score

from outsample import InputError, evaluate
from tests.evaluations import messages, mixed_table

ONCE = {"kind": "kfold", "repeats": 1}
X, Y = mixed_table(0, 600)


def test_each_level_has_scikit_learns_figures_on_its_own_rows():
    result = evaluate("logistic", X, Y, method=ONCE, metrics=["roc_auc", "recall"], by="colour")
    made = result.predictions.assign(
        level=X["colour"].fillna("(missing)")[result.predictions["row"]].to_numpy()
    )
    table = result.subgroups.set_index(["level", "metric"])
    assert list(table.index.unique("level")) == ["blue", "green", "red", "(missing)"]
    for level, own in made.groupby("level"):
        area, recall = table.loc[level, "roc_auc"], table.loc[level, "recall"]
        assert area["value"] == pytest.approx(roc_auc_score(own["actual"], own["proba_1"]))
        assert recall["value"] == pytest.approx(recall_score(own["actual"], own["predicted"]))
        assert (area["rows"], area["events"]) == (len(own), own["actual"].sum())
        assert area["low"] < area["value"] < area["high"]


def test_numbers_fall_into_bins_and_thousands_of_levels_into_a_short_table():
    X, y = np.random.default_rng(0).normal(size=(5000, 1)), np.arange(5000) % 2
    by = {"age": np.arange(5000), "code": (np.arange(5000) % 3000).astype(str)}
    table = evaluate("baseline", X, y, metrics="accuracy", by=by).subgroups
    ages, codes = (table[table["column"] == name] for name in by)
    assert list(ages["level"])[:2] == ["0 to 999", "1000 to 1999"] and set(ages["rows"]) == {1000}
    assert len(codes) == 20 and codes["level"].iloc[-1] == "(2,981 others)"
    assert codes["rows"].sum() == 5000


def test_in_time_by_period_horizon_and_group():
    rng, days = np.random.default_rng(0), pd.date_range("2024-01-01", periods=100).repeat(3)
    shop = pd.Series(["a", "b", "c"] * 100, name="shop")
    y = rng.normal(size=(100, 3)).cumsum(axis=0).ravel()
    method, by = {"kind": "rolling", "folds": 8, "test_size": "7d"}, ["period", "horizon", "shop"]
    result = evaluate(
        "baseline",
        np.zeros((300, 1)),
        y,
        time=days,
        groups=shop,
        method=method,
        metrics="mae",
        by=by,
    )
    table = dict(list(result.subgroups.groupby("column")))
    assert list(table["period"]["value"]) == pytest.approx(list(result.splits["value"]))
    assert table["period"]["level"].iloc[-1] == "2024-04-03 to 2024-04-09"
    assert list(table["horizon"]["level"]) == list("1234567")
    first = result.predictions[(result.predictions["row"] // 3 - 44) % 7 == 0]
    expected = mean_absolute_error(first["actual"], first["predicted"])
    assert table["horizon"]["value"].iloc[0] == pytest.approx(expected)
    assert list(table["shop"]["rows"]) == [56] * 3 and result.subgroups["low"].notna().all()


def test_a_subgroup_that_the_model_fails_is_named():
    site = np.where(np.arange(600) < 150, "north", "south")
    y = np.where(site == "north", np.random.default_rng(0).permutation(Y), Y)
    result = evaluate(["baseline", "logistic"], X, y, by={"site": site, "size": X["size"]})
    (message,) = messages(result, "weak_subgroup")
    assert message.startswith('logistic does worse where "site" is north (150 rows)')


@pytest.mark.parametrize("signal", [0, 1])
def test_on_noise_hardly_any_subgroup_is_named(signal):
    rng, named = np.random.default_rng(signal), 0
    for _ in range(30):
        X = pd.DataFrame({"x": rng.normal(size=400), "site": rng.choice(list("abcd"), 400)})
        y = signal * X["x"] + rng.logistic(size=400) > 0
        result = evaluate("logistic", X, y, method=ONCE, metrics=["auc", "recall"], by="site")
        named += bool(messages(result, "weak_subgroup"))
    assert named <= 2


def test_an_unknown_column_is_named_before_any_fit():
    with pytest.raises(InputError, match=r'by: no column "color".*colour'):
        evaluate("logistic", X, Y, by="color")
    with pytest.raises(InputError, match='no column "horizon"'):
        evaluate("logistic", X, Y, by="horizon")
