"""A small, seeded part of benchmarks/coverage.py, with bounds that allow for its few data sets."""

import pandas as pd
import pytest

from benchmarks.coverage import COLUMNS, coverage, recheck, told_apart
from benchmarks.simulation import remembering
from benchmarks.trials import Independent, InTime


def trials(setting, folder):
    with remembering(folder / "truths"):
        rows = [row for number in range(setting.data_sets) for row in setting.trial(number)]
    table = pd.DataFrame(rows, columns=COLUMNS).assign(name="now", setting=str(setting))
    return dict(list(table.groupby("kind")))


@pytest.mark.parametrize("world", ["accuracy near 0.7", "sums"])
def test_kfold_covers_without_being_wide_and_tells_only_unequal_models_apart(world, tmp_path):
    found = trials(Independent(world, 200, "linear", 100, compared=True), tmp_path)
    cells = coverage(found["interval"])
    assert cells["coverage"].min() >= 88
    assert cells["coverage"].mean() >= 93
    assert cells["width"].mean() <= 1.25
    assert told_apart(found["level"])["told"].mean() <= 7
    assert told_apart(found["power"])["told"].mean() >= 30


def test_equal_models_seldom_differ_in_recall_or_f1_where_one_class_is_rarer(tmp_path):
    only = {"metrics": ("recall", "f1"), "kinds": ("level",)}
    found = trials(
        Independent("flipped labels", 90, "linear", 150, compared=True, **only), tmp_path
    )
    assert told_apart(found["level"])["told"].max() <= 7


def test_the_next_periods_range_covers(tmp_path):
    found = trials(InTime("series with memory", 300, "linear", 100), tmp_path)
    assert coverage(found["interval"])["coverage"].mean() >= 88
    assert told_apart(found["level"])["told"].mean() <= 8


def test_only_a_cell_that_misses_its_limit_is_measured_again(tmp_path):
    setting = Independent("sums", 100, "linear", 100, ("holdout",))
    highs = {"mae": 0.5, "rmse": 2}  # the truth is 1
    rows = [("interval", "holdout", metric, 0.2, 0, high, 1) for metric, high in highs.items()]
    first = pd.DataFrame(100 * rows, columns=COLUMNS).assign(name="now", setting=str(setting))
    cells = recheck(first, tmp_path, [setting], range(1000, 1100)).reset_index()
    assert cells[["metric", "figure", "data_sets_fresh"]].values.tolist() == [["mae", 0, 100]]
    assert not cells["misses_fresh"].item()


def test_the_calibration_slope_covers_where_the_signal_is_weak(tmp_path):
    setting = Independent(
        "defects in uneven groups", 250, "linear", 200, metrics=("calibration_slope",)
    )
    assert coverage(trials(setting, tmp_path)["interval"])["coverage"].item() >= 91
