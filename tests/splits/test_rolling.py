import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import TimeSeriesSplit

from outsample import InputError, evaluate
from tests.evaluations import estimate, pairs_of, per_split

N = 120
X, Y = np.arange(N, dtype=float)[:, None], np.sqrt(np.arange(N)) + np.arange(N) % 3 / 7
DAYS = pd.date_range("2024-01-01", periods=N)


def rolling(time=DAYS, **options):
    pairs = pairs_of(X, Y, {"kind": "rolling", **options}, time=time)
    return [(list(train), list(test)) for train, test in pairs]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({}, {}),
        ({"folds": 3, "test_size": 14, "gap": 7}, {"n_splits": 3, "test_size": 14, "gap": 7}),
        ({"folds": 3, "test_size": "2w", "gap": "7d"}, {"n_splits": 3, "test_size": 14, "gap": 7}),
        ({"gap": 2, "window": 30}, {"gap": 2, "max_train_size": 30}),
        ({"gap": "48h", "window": "4w"}, {"gap": 2, "max_train_size": 28}),
    ],
)
def test_daily_rows_split_as_in_scikit_learn(ours, theirs):
    assert rolling(**ours) == [(list(a), list(b)) for a, b in TimeSeriesSplit(**theirs).split(X)]


@pytest.mark.parametrize("options", [{}, {"test_size": 11, "gap": 3, "window": 20}], ids=str)
def test_shuffled_rows_with_equal_times_stay_together_and_in_order(options):
    for seed in range(10):
        time = np.random.default_rng(seed).integers(40, size=N)
        pairs = rolling(time, **options)
        for train, test in pairs:
            assert time[train].max() < time[test].min()
            for side in (train, test):
                assert np.isin(time, time[side]).sum() == len(side)
        assert time[pairs[-1][1]].max() == time.max()


def test_time_makes_rolling_the_default_and_the_last_value_the_baseline():
    result = evaluate(["baseline", "linear"], X, Y, time=DAYS)
    assert list(result.about.metrics) == ["mae", "rmse", "skill"]
    errors = np.concatenate([abs(Y[test] - Y[train[-1]]) for train, test in rolling()])
    assert estimate(result, "mae", model="baseline").value == pytest.approx(errors.mean())
    assert per_split(result, "skill")[:5] == pytest.approx(0)
    skill = 1 - estimate(result, "mae", model="linear").value / errors.mean()
    assert estimate(result, "skill", model="linear").value == pytest.approx(skill)


@pytest.mark.parametrize(
    ("method", "time", "cause"),
    [
        ("kfold", DAYS, "later than its test rows"),
        ("bootstrap", DAYS, "later than its test rows"),
        ([(range(60, N), range(60))], DAYS, "later than its test rows"),
        ("rolling", None, "Set data.time"),
        ({"kind": "rolling", "gap": 100}, DAYS, "no rows to train on"),
        ({"kind": "rolling", "test_size": 24}, DAYS, "no rows to train on"),
        ({"kind": "rolling", "gap": "1w"}, np.arange(N), "needs dates"),
        ({"kind": "rolling", "gap": "soon"}, DAYS, "a span such as 4w"),
        ({"kind": "rolling", "folds": 2}, np.arange(N) % 2, "3 distinct times"),
    ],
)
def test_what_cannot_keep_time_order_is_refused(method, time, cause):
    with pytest.raises(InputError, match=cause):
        evaluate("linear", X, Y, method=method, time=time)
