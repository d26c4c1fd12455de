import numpy as np
import pandas as pd
import pytest
from scipy import stats

from outsample import evaluate
from tests.evaluations import estimate, mixed_table, per_split

X, Y = mixed_table(0, 260, 0)
DAYS = pd.date_range("2024-01-01", periods=260)


def rolling(models, folds, test_size=20, time=DAYS, **more):
    method = {"kind": "rolling", "folds": folds, "test_size": test_size}
    return evaluate(models, X, Y, time=time, method=method, metrics="mae", **more)


def prediction_interval(scores):
    logs = np.log(scores)
    scale = logs.std(ddof=1) * np.sqrt(1 + 1 / len(logs))
    return np.exp(stats.t.interval(0.95, len(logs) - 1, logs.mean(), scale))


def test_the_range_is_students_prediction_interval_of_the_log_errors():
    result = rolling("ridge", 8)
    found = estimate(result, "mae")
    assert found.interval == "next_period"
    assert [found.low, found.high] == pytest.approx(prediction_interval(per_split(result, "mae")))
    assert "range for the next period" in " ".join(repr(result).split())


@pytest.mark.parametrize("groups", [None, np.arange(260) % 4], ids=["a series", "a panel"])
def test_models_are_compared_by_a_paired_t_test_on_the_periods(groups):
    result = rolling(["knn", "ridge"], 8, time=DAYS[np.arange(260) // 4], groups=groups)
    by_period = result.splits.pivot(index="split", columns="model", values="value")
    (pair,) = result.comparisons.itertuples()
    first, second = by_period[pair.model], by_period[pair.other]
    assert pair.p_value == pytest.approx(stats.ttest_rel(first, second).pvalue)
    assert (pair.won, pair.periods) == ((first < second).sum(), 8)
    assert f"better in {pair.won:.0f} of 8 periods" in " ".join(repr(result).split())


def test_a_single_period_is_cut_into_five_parts():
    result = rolling("ridge", 1, 100)
    errors = (result.predictions["actual"] - result.predictions["predicted"]).abs().to_numpy()
    found = estimate(result, "mae")
    assert [found.low, found.high] == pytest.approx(
        prediction_interval(errors.reshape(5, 20).mean(axis=1))
    )


def test_a_single_moment_cannot_be_cut():
    result = rolling(["knn", "ridge"], 1, time=np.arange(260) // 20)
    assert "test periods" in estimate(result, "mae", model="ridge").note
    assert result.comparisons["p_value"].isna().all()


def test_periods_that_overlap_get_no_range_and_no_test():
    pairs = [(np.arange(start), np.arange(start, start + 60)) for start in range(100, 200, 20)]
    result = evaluate(["knn", "ridge"], X, Y, time=DAYS, method={"given": pairs}, metrics="mae")
    assert "overlap" in estimate(result, "mae", model="ridge").note
    assert result.comparisons["p_value"].isna().all()


def test_splits_carry_their_dates():
    last = rolling("ridge", 2, "1w").splits.iloc[-1]
    dates = last[["train_start", "train_end", "test_start", "test_end"]]
    assert list(dates) == list(DAYS[[0, -8, -7, -1]])


def test_one_period_gives_no_range_for_skill():
    result = evaluate("ridge", X, Y, time=DAYS, method={"kind": "rolling", "folds": 1})
    assert "needs 3 test periods" in estimate(result, "skill").note
