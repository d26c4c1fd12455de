import numpy as np
import pytest
from scipy import stats

from outsample import evaluate
from outsample.estimates.comparisons import holm
from tests.evaluations import mixed_table

X, Y = mixed_table(0, 200)


def test_kfold_pairs_by_split_with_the_variance_of_one_repeat():
    result = evaluate(["tree", "logistic"], X, Y, metrics="roc_auc")
    (pair,) = result.comparisons.itertuples()
    values = result.splits.pivot(index="split", columns="model", values="value")
    differences = values["logistic"] - values["tree"]
    se = differences.std() * np.sqrt(1 / 10 + 1 / 9)
    assert (pair.model, pair.other, pair.verdict) == ("logistic", "tree", "better")
    assert pair.difference == pytest.approx(differences.mean())
    assert pair.p_value == pytest.approx(2 * stats.t.sf(differences.mean() / se, 9))
    assert (pair.low, pair.high) == pytest.approx(stats.t.interval(0.95, 9, pair.difference, se))


def test_a_hold_out_pairs_accuracy_by_exact_mcnemar():
    result = evaluate(["tree", "logistic"], X, Y, method="holdout", metrics="accuracy")
    table = result.predictions.assign(right=lambda t: t["actual"] == t["predicted"])
    right = table.pivot(index="row", columns="model", values="right")
    disagree = right[right["tree"] != right["logistic"]]
    (pair,) = result.comparisons.itertuples()
    assert pair.test == "mcnemar"
    assert pair.p_value == pytest.approx(
        stats.binomtest(disagree["tree"].sum(), len(disagree)).pvalue
    )


@pytest.mark.parametrize("method", ["kfold", "subsample", "holdout"])
@pytest.mark.parametrize("classes", [0, 2])
def test_a_real_gain_is_better_on_scores_and_on_errors_alike(method, classes):
    model = "logistic" if classes else "ridge"
    found = evaluate(["baseline", model], *mixed_table(0, 400, classes), method=method).comparisons
    assert set(zip(found["model"], found["verdict"], strict=True)) == {(model, "better")}
    assert ((found["difference"] < 0) == found["metric"].isin(["rmse", "mae", "log_loss"])).all()


def test_the_best_by_the_first_metric_can_be_worse_by_another():
    models = {"plain": "logistic", "eager": {"kind": "logistic", "threshold": 0.02}}
    found = evaluate(models, X, Y, metrics=["recall", "precision"]).comparisons
    assert list(zip(found["model"], found["verdict"], strict=True)) == [
        ("eager", "better"),
        ("eager", "worse"),
    ]


@pytest.mark.parametrize("method", ["kfold", "holdout"])
def test_identical_models_are_undecided(method):
    found = evaluate(["lda", "lda"], X, Y, method=method).comparisons
    assert set(found["verdict"]) == {"undecided"}
    assert set(found["difference"]) == {0}


@pytest.mark.parametrize("method", ["loo", "bootstrap"])
def test_without_a_test_that_holds_its_level_the_difference_stands_alone(method):
    (pair,) = evaluate(
        ["baseline", "lda"], X, Y, method=method, metrics="brier"
    ).comparisons.itertuples()
    assert pair.difference < 0
    assert (np.isnan(pair.p_value), pair.verdict) == (True, "undecided")


def test_holm_steps_down_and_never_reorders():
    # By Holm (1979): the sorted values times 4, 3, 2 and 1, made to never fall.
    expected = [0.03, 0.06, np.nan, 0.06, 0.02]
    assert holm([0.01, 0.04, np.nan, 0.03, 0.005]) == pytest.approx(expected, nan_ok=True)


def test_sub_samples_of_a_handful_of_positives_get_no_test_of_auc():
    result = evaluate(
        ["tree", "lda"], X, np.arange(200) < 4, method="subsample", metrics=["roc_auc", "brier"]
    )
    assert list(result.comparisons["p_value"].isna()) == [True, False]
