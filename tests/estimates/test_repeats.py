import pandas as pd
import pytest

from outsample import InputError, evaluate
from tests.evaluations import estimate, mixed_table

X, Y = mixed_table(0, 200)


def repeats(result):
    return (result.splits.groupby("model", observed=True)["repeat"].max() + 1).to_dict()


def test_a_model_that_moves_with_its_training_rows_gets_more_repeats():
    result = evaluate(["baseline", "logistic", "tree"], X, Y, n_jobs=1)
    ran = repeats(result)
    assert ran["baseline"] == ran["logistic"] == 2 < ran["tree"] <= 5
    assert result.fits.made == 10 * sum(ran.values())
    method = result.about.methods["kfold"]
    assert (method.params["repeats"], method.repeats) == ("auto", ran["tree"])
    fixed = evaluate("tree", X, Y, method={"kind": "kfold", "repeats": ran["tree"]}, n_jobs=1)
    own = result.estimates.query("model == 'tree'").reset_index(drop=True)
    pd.testing.assert_frame_equal(own.drop(columns="note"), fixed.estimates.drop(columns="note"))


def test_the_difference_that_is_tested_is_that_of_the_figures_shown():
    result = evaluate(["logistic", "tree"], X, Y, metrics="roc_auc", n_jobs=1)
    (pair,) = result.comparisons.itertuples()
    first, second = (estimate(result, "roc_auc", model=each)["value"] for each in result.ranking)
    assert pair.difference == pytest.approx(first - second) and pair.verdict == "better"


def test_the_metrics_and_the_threshold_change_no_fit():
    runs = [
        evaluate({"knn": model}, X, Y, metrics=metric, n_jobs=1)
        for model, metric in [("knn", "roc_auc"), ({"kind": "knn", "threshold": 0.1}, "f1")]
    ]
    assert repeats(runs[0]) == repeats(runs[1])


@pytest.mark.parametrize("given", [{"repeats": 5}, {"interval": "corrected_t"}])
def test_a_number_and_intervals_by_split_run_in_full(given):
    assert repeats(evaluate("logistic", X, Y, method={"kind": "kfold"} | given)) == {"logistic": 5}


def test_auto_can_be_named_and_other_words_are_refused():
    named = evaluate("logistic", X, Y, method={"kind": "kfold", "repeats": "auto"})
    assert repeats(named) == {"logistic": 2}
    with pytest.raises(InputError, match="a number of repeats, or auto"):
        evaluate("logistic", X, Y, method={"kind": "kfold", "repeats": "many"})
