import numpy as np
import pandas as pd
import pytest
from scipy import stats

from outsample import InputError, evaluate
from outsample.results.merging import Side, merged
from tests.evaluations import mixed_table

X, Y = mixed_table(0, 200)


def test_corrected_t_pairs_by_split_with_the_variance_of_one_repeat():
    method = {"kind": "kfold", "interval": "corrected_t"}
    result = evaluate(["tree", "logistic"], X, Y, method=method, metrics="roc_auc")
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


@pytest.mark.parametrize("method", ["kfold", "subsample", "holdout", "bootstrap"])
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


def test_without_a_test_that_holds_its_level_the_difference_stands_alone():
    method = {"kind": "bootstrap", "repeats": 20}
    result = evaluate(["tree", "lda"], X, Y, method=method, metrics="brier")
    (pair,) = result.comparisons.itertuples()
    assert pair.difference < 0
    assert (np.isnan(pair.p_value), pair.verdict) == (True, "undecided")


def test_nothing_beats_a_baseline_that_leave_one_out_makes_always_wrong():
    noise = np.random.default_rng(0).normal(size=(60, 2))
    result = evaluate(
        ["baseline", "lda"], noise, np.arange(60) % 2, method="loo", metrics="accuracy"
    )
    (pair,) = result.comparisons.itertuples()
    assert pair.difference > 0.3
    assert np.isnan(pair.p_value)


def test_a_perfect_model_beats_the_baseline():
    y = np.arange(40) % 2
    (pair,) = evaluate(
        ["baseline", "tree"], y[:, None], y, metrics="roc_auc"
    ).comparisons.itertuples()
    assert pair.verdict == "better"


def p_values(models, **more):
    found = evaluate(models, *mixed_table(3, 90, 0), metrics="mae", **more).comparisons
    return {frozenset([pair.model, pair.other]): pair.p_value for pair in found.itertuples()}


@pytest.mark.parametrize("rival", ["baseline", "knn"])
def test_near_copies_do_not_spoil_a_comparison(rival):
    models = {"ridge": "ridge", rival: rival}
    copies = {f"copy{i}": {"kind": "ridge", "params": {"alpha": 1 + i / 50}} for i in range(1, 21)}
    pair = frozenset(models)
    assert p_values(models | copies)[pair] == pytest.approx(p_values(models)[pair], rel=0.1)


def test_distinct_rivals_cost_something_but_less_beside_a_named_reference():
    models, pair = ["ridge", "knn", "tree", "svm"], frozenset(["ridge", "knn"])
    alone, named = p_values(models[:2])[pair], p_values(models, reference="knn")[pair]
    assert alone < named <= 3 * alone
    assert named < p_values(models)[pair] <= 6 * alone


def test_the_reference_meets_the_baseline_unadjusted():
    models, pair = ["baseline", "knn", "tree", "svm"], frozenset(["baseline", "knn"])
    assert p_values(models, reference="knn")[pair] == pytest.approx(p_values(models[:2])[pair])


def test_an_unknown_reference_is_refused_with_a_hint():
    with pytest.raises(InputError, match=r'reference: no model "rigde".*ridge'):
        p_values(["ridge", "knn"], reference="rigde")


def test_a_verdict_and_its_interval_agree():
    found = evaluate(["baseline", "lda", "knn", "tree", "naive_bayes"], X, Y).comparisons
    excludes_zero = (found["low"] > 0) | (found["high"] < 0)
    assert 0 < excludes_zero.sum() < len(found)
    assert list(excludes_zero) == list(found["verdict"] != "undecided")


@pytest.mark.parametrize(
    "more",
    [
        {},
        {"groups": np.arange(200) // 30},
        {"groups": np.arange(200) // 2, "method": "subsample"},
        {"time": np.arange(200), "method": {"kind": "rolling", "folds": 1}},
    ],
    ids=["rows", "sites", "pairs of rows", "one period"],
)
def test_the_tables_alone_give_the_same_comparisons_and_corrected_figures(more):
    result = evaluate(["baseline", "lda", "knn"], X, Y, **more)
    again = merged([Side(result, *result.about.methods, {m: m for m in result.about.models})])
    assert result.comparisons["p_value"].notna().any()
    pd.testing.assert_frame_equal(again.comparisons, result.comparisons)
    assert list(again.estimates["value"]) == pytest.approx(list(result.estimates["value"]))


def test_sub_samples_of_a_handful_of_positives_get_no_test_of_auc():
    result = evaluate(
        ["tree", "lda"], X, np.arange(200) < 4, method="subsample", metrics=["roc_auc", "brier"]
    )
    assert list(result.comparisons["p_value"].isna()) == [True, False]
