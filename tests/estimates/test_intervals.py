"""The forms of the intervals. benchmarks/coverage.py measures how often they cover."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.model_selection import LeaveOneGroupOut

from outsample import InputError, evaluate
from outsample.estimates.repeats import fit_methods
from outsample.fitting.driver import Driver
from outsample.metrics.catalog import METRICS
from outsample.system.compute import Compute
from tests.evaluations import estimate, mixed_table, per_split, plan_of

X, Y = mixed_table(0, 150)
METHODS = ["kfold", "subsample", "holdout", "loo", {"kind": "kfold", "interval": "conservative_z"}]


def assert_wilson(found, se, quantile):
    """Wilson's bounds are the two shares that lie `quantile` of their own errors away."""
    trials = found.value * (1 - found.value) / se**2
    for bound in (found.low, found.high):
        assert abs(bound - found.value) == pytest.approx(
            quantile * np.sqrt(bound * (1 - bound) / trials)
        )


@pytest.mark.parametrize(("method", "ratio"), [("kfold", 1 / 9), ("subsample", 1 / 2)])
@pytest.mark.parametrize("model", ["lda", "tree"])
def test_corrected_t_has_nadeau_and_bengios_variance(model, method, ratio):
    method = {"kind": method, "interval": "corrected_t"}
    result = evaluate(model, X, Y, method=method, metrics="accuracy", seed=1)
    values, found = per_split(result, "accuracy"), estimate(result, "accuracy")
    se = max(
        values.std(ddof=1) * np.sqrt(1 / len(values) + ratio),
        np.sqrt(found.value * (1 - found.value) / 150),
    )
    assert found.interval == "corrected_t"
    assert_wilson(found, se, stats.t.ppf(0.975, len(values) - 1 if model == "lda" else 9))


def test_accuracy_on_test_rows_gets_wilsons_interval():
    found = estimate(evaluate("logistic", X, Y, method="holdout"), "accuracy")
    expected = stats.binomtest(round(found.value * 50), 50).proportion_ci(method="wilson")
    assert (found.low, found.high) == pytest.approx(expected)


def test_conservative_z_takes_its_variance_from_disjoint_halves():
    method, (X, y) = METHODS[-1], mixed_table(2, 60)
    with Driver(plan_of(X, y, models="tree", methods=method), Compute(jobs=1)) as driver:
        halves = fit_methods(driver)[0].extra
    a, b = halves.values["test"]["accuracy"].reshape(10, 2, 15).mean(axis=2).T
    found = estimate(evaluate("tree", X, y, method=method), "accuracy")
    se = max(np.sqrt(np.sum((a - b) ** 2) / 20), np.sqrt(found.value * (1 - found.value) / 60))
    assert found.interval == "conservative_z"
    assert_wilson(found, se, stats.norm.ppf(0.975))


def test_conservative_z_needs_room_in_each_half():
    with pytest.raises(InputError, match="Use more folds"):
        evaluate("tree", X, Y, method={"kind": "kfold", "folds": 2, "interval": "conservative_z"})


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("groups", [None, np.arange(60) // 3], ids=["rows", "groups"])
@pytest.mark.parametrize("classes", [0, 2, 3])
def test_every_headline_has_an_interval_in_range_or_says_why_not(classes, groups):
    names = [name for name, m in METRICS.items() if m.fits(classes)]
    models = ["baseline", "knn", "logistic" if classes else "ridge"]
    methods = [*METHODS, "apparent", {"kind": "bootstrap", "repeats": 5}]
    result = evaluate(
        models, *mixed_table(1, 60, classes), method=methods, metrics=names, groups=groups
    )
    assert result.estimates.query("not headline and rule != 'selected'")["low"].isna().all()
    for row in result.estimates.query("headline").itertuples():
        low, high = METRICS[row.metric].range
        if np.isnan(row.low):
            assert row.note
            expected = row.method == "kfold" and row.model != "baseline"
            assert not expected or "calibration" in row.metric
        else:
            assert low <= row.low <= row.value <= row.high <= high
            assert row.low < row.high


def test_perfect_splits_still_leave_doubt():
    x = np.r_[np.zeros(20), np.ones(20)][:, None]
    result = evaluate("tree", x, x[:, 0])
    for name in ("accuracy", "roc_auc"):
        assert estimate(result, name).value == estimate(result, name).high == 1
        assert estimate(result, name).low < 0.92
    assert estimate(result, "log_loss").high > 1


def test_a_model_that_calls_few_rows_positive_is_not_sure_of_its_mcc():
    rng = np.random.default_rng(1)
    x, y = rng.normal(size=(600, 1)), np.arange(600) % 10 == 0
    x[y] += 0.5
    x[[1, 2], 0] = 12  # the only rows that it calls positive, both wrongly
    found = estimate(evaluate("lda", x, y, metrics="mcc"), "mcc")
    assert found.value < 0
    assert found.high > 0.09  # what a single hit among the two would give


def test_copies_of_rows_add_no_certainty_when_they_are_groups():
    X, y = mixed_table(0, 40, 0)
    rows = np.arange(40).repeat(10)
    once = estimate(evaluate("linear", X, y, method="loo"), "mae")
    copied = estimate(evaluate("linear", X.iloc[rows], y[rows], groups=rows, method="loo"), "mae")
    assert copied.value == pytest.approx(once.value)
    assert copied.high - copied.low == pytest.approx(once.high - once.low, rel=0.25)


def test_the_baselines_fixed_figures_have_no_interval_and_it_has_no_slope():
    result = evaluate(
        "baseline", X[:143], Y[:143], metrics=["roc_auc", "calibration_slope", "brier"]
    )
    assert "fixed by definition" in estimate(result, "roc_auc").note
    assert np.isnan(estimate(result, "calibration_slope").value)
    assert estimate(result, "brier").low < estimate(result, "brier").high


def test_leaving_out_each_group_gives_one_answer_however_it_is_asked_for():
    groups = np.arange(150) // 19
    first, *others = (
        evaluate(["lda", "knn"], X, Y, groups=groups, method={"each": method})
        for method in ("loo", LeaveOneGroupOut(), "kfold")
    )
    assert first.estimates.query("headline")["low"].notna().all()
    assert first.comparisons["p_value"].notna().all()
    for other in others:
        pd.testing.assert_frame_equal(other.estimates, first.estimates)
        pd.testing.assert_frame_equal(other.comparisons, first.comparisons)


def test_the_optimism_corrected_figure_of_a_linear_model_has_an_interval():
    method = {"kind": "bootstrap", "repeats": 50, "headline": "optimism"}
    found = estimate(evaluate("logistic", X, Y, method=method), "roc_auc")
    by_folds = estimate(evaluate("logistic", X, Y), "roc_auc")
    assert found.rule == "optimism"
    assert (found.low, found.high) == pytest.approx((by_folds.low, by_folds.high), abs=0.04)


def test_the_first_repeat_stands_in_where_all_predictions_are_too_many(monkeypatch):
    def width():
        found = estimate(evaluate("ridge", *mixed_table(0, 900, 0), method="subsample"), "mae")
        return found.high - found.low

    from_all = width()
    monkeypatch.setattr("outsample.fitting.accumulator.MAX_KEPT_PREDICTIONS", 0)
    assert width() == pytest.approx(from_all, rel=0.15)


@pytest.mark.parametrize(("rows", "shown"), [(150, False), (450, True)])
def test_a_hold_outs_calibration_slope_needs_many_rows_for_an_interval(rows, shown):
    result = evaluate("lda", *mixed_table(0, rows), method="holdout", metrics="calibration_slope")
    assert (estimate(result, "calibration_slope").note is None) == shown


_NORMAL = stats.norm.ppf((np.arange(150) + 0.5) / 150)
_HEAVY = stats.t.ppf((np.arange(150) + 0.5) / 150, 3)


@pytest.mark.parametrize(
    ("y", "shown"),
    [
        pytest.param(40 + 1.3 * _NORMAL, True, id="far from zero"),
        pytest.param(-40 + 1.3 * _NORMAL, True, id="far below zero"),
        pytest.param(np.exp(0.7 * _NORMAL), True, id="prices"),
        pytest.param(1000 + _HEAVY, True, id="heavy tails far from zero"),
        pytest.param(14 + _HEAVY, False, id="heavy tails that could reach zero"),
        pytest.param(12 + 1.3 * _NORMAL, False, id="tails that 150 rows could hide"),
        pytest.param(3.5 + _NORMAL, False, id="a spread that could reach zero"),
        pytest.param(np.exp(0.7 * _NORMAL) - 0.14, False, id="a target near zero"),
        pytest.param(1 + _NORMAL, False, id="both signs"),
    ],
)
def test_mape_has_no_interval_where_a_new_target_could_be_near_zero(y, shown):
    columns = np.random.default_rng(0).normal(size=(150, 2))
    result = evaluate("ridge", columns, y, metrics=["mape", "mae"])
    found = estimate(result, "mape")
    assert np.isfinite(found.high) == shown
    assert shown or "near zero" in found.note
    assert np.isfinite(estimate(result, "mae").high)


def test_a_bootstraps_share_reaches_the_end_that_is_within_half_a_row():
    columns, y = np.random.default_rng(0).normal(size=(150, 5)), np.arange(150) % 10 == 0
    method = {"kind": "bootstrap", "repeats": 50}
    result = evaluate("logistic", columns, y, method=method, metrics=["specificity", "accuracy"])
    found = estimate(result, "specificity")
    assert found.value < found.high == 1
    assert estimate(result, "accuracy").high < 1


def test_balanced_accuracy_leaves_room_for_a_recall_that_the_sample_shows_as_0():
    y = np.arange(1700) < 48
    model = {"kind": "logistic", "threshold": 0.9}
    X = np.random.default_rng(0).normal(size=(len(y), 1))
    found = evaluate(model, X, y, metrics=["recall", "balanced_accuracy"]).estimates
    recall, balanced = found.query("headline").itertuples()
    assert (recall.value, balanced.value) == (0, 0.5)
    assert balanced.high == pytest.approx(
        0.5 + stats.binomtest(0, 48).proportion_ci(method="wilson").high / 2
    )
