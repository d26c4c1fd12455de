import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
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


def churn(rows=3000):
    """Few leave on a yearly contract, and a calibrated model calls none of them."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=rows), "contract": rng.choice(["month", "year"], rows)})
    return X, 0.7 * X["x"] - 3 * (X["contract"] == "year") + rng.logistic(size=rows) > 0


def test_by_default_a_subgroup_whose_events_are_all_missed_is_named_for_its_recall():
    (message,) = messages(
        evaluate("logistic", *churn(), method=ONCE, by="contract"), "weak_subgroup"
    )
    assert '"contract" is year' in message and "recall 0.000" in message


def test_a_share_of_events_that_the_model_foresees_is_no_weakness():
    metrics = ["log_loss", "accuracy", "auc", {"net_benefit": 0.2}, {"lift_at": 0.1}]
    result = evaluate("logistic", *churn(), method=ONCE, metrics=metrics, by="contract")
    assert not messages(result, "weak_subgroup")


@pytest.mark.parametrize("metric", ["log_loss", "observed_over_expected"])
def test_a_share_of_events_that_the_model_does_not_foresee_is_one(metric):
    X, y = churn()
    result = evaluate("logistic", X[["x"]], y, method=ONCE, metrics=metric, by=X["contract"])
    assert any('"contract" is month' in each for each in messages(result, "weak_subgroup"))


def test_horizons_of_one_row_a_period_have_intervals_that_cover_and_are_of_use():
    y = np.random.default_rng(0).normal(size=2400)
    method = {"kind": "rolling", "folds": 20, "test_size": 20}
    table = evaluate(
        "ridge", np.zeros((2400, 1)), y, time=np.arange(2400), method=method, by="horizon"
    ).subgroups.query("metric == 'mae'")
    expected = np.sqrt(2 / np.pi)  # of a half-normal distribution
    assert ((table["low"] < expected) & (expected < table["high"])).mean() >= 0.85
    assert table["high"].max() < 2


def test_levels_that_are_written_alike_are_told_apart_or_joined():
    by = {"close": 1e6 + np.arange(600) / 600, "mixed": pd.Series([1, "1", "b"] * 200)}
    result = evaluate("logistic", X, Y, method=ONCE, metrics="accuracy", by=by)
    assert list(result.subgroups["rows"]) == [120] * 5 + [400, 200]
    assert "1000000.2 to 1000000.398" in str(result)


def test_a_failed_split_is_left_out_of_every_subgroup():
    class NeedsTheFirstRow(LogisticRegression):
        def fit(self, X, y):
            if X.max() < 10:
                raise ValueError("no outlier")
            return super().fit(X, y)

    x = np.r_[100, np.random.default_rng(0).normal(size=599)][:, None]
    result = evaluate(NeedsTheFirstRow(), x, Y, method=ONCE, by=X["size"], n_jobs=1)
    assert result.subgroups.query("metric == 'accuracy'")["rows"].sum() == 540


def test_scorers_alone_are_refused():
    with pytest.raises(InputError, match="by needs a metric that is no scorer"):
        evaluate("logistic", X, Y, metrics="f1_macro", by="size")


def test_an_unknown_column_is_named_before_any_fit():
    with pytest.raises(InputError, match=r'by: no column "color".*colour'):
        evaluate("logistic", X, Y, by="color")
    with pytest.raises(InputError, match='no column "horizon"'):
        evaluate("logistic", X, Y, by="horizon")
