"""Bad news first, then the answer in everyday words, then the figure."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import accuracy_score, mean_absolute_error, recall_score
from sklearn.naive_bayes import GaussianNB

import outsample
from outsample.report.answer import short_answer
from outsample.report.markdown import leaderboard
from outsample.results.verdict import Verdict
from tests import sample_results as results
from tests.projects import table
from tests.sample_results import FOLDS, evaluate, run_config
from tests.tripwire import Broken


def prose(result):
    return " ".join(repr(result).split())


def test_a_classifier_is_set_against_guessing_even_if_accuracy_was_not_asked_for():
    result = evaluate("logistic", metrics=["log_loss"])
    right = accuracy_score(result.predictions["actual"], result.predictions["predicted"])
    shares = table(1.5, 150)["y"].value_counts(normalize=True)
    everyday, figure = short_answer(result).splitlines()
    assert everyday == (
        f"logistic is right on {right * 100:.0f} of 100 new rows, against "
        f'{shares.max() * 100:.0f} by always saying "{shares.idxmax()}".'
    )
    assert figure.startswith("logistic has log_loss 0.")


def test_a_rare_class_gets_more_digits_and_the_share_of_it_that_is_found():
    x = np.random.default_rng(0).normal(size=3000)
    y = np.where(x > np.sort(x)[-13], "fraud", "fine")
    result = outsample.evaluate("lda", x[:, None], y, method=FOLDS, positive="fraud", n_jobs=1)
    found = recall_score(*(result.predictions[c] == "fraud" for c in ("actual", "predicted")))
    assert 'of 1,000 new rows, against 996 by always saying "fine".' in short_answer(result)
    assert f'Of 100 rows that are "fraud", it finds {found * 100:.0f}.' in short_answer(result)


def test_an_error_is_given_to_two_digits_beside_the_typical_value():
    result = results.in_time()
    own = result.predictions.query("model == 'ridge'")
    error = mean_absolute_error(own["actual"], own["predicted"])
    assert 10 < error < 100
    typical = f"where sales is typically {own['actual'].median():,.0f}. The baseline is off by"
    assert f"ridge is off by about {error:.0f} on new rows, {typical}" in short_answer(result)


def test_a_failed_gate_opens_every_view():
    result = replace(results.two_classes(), gate=Verdict("failed", "too low.", "logistic", "cv"))
    assert repr(result).startswith("!! Gate failed: too low.")
    assert short_answer(result).startswith("Gate failed: too low.\nlogistic is right on")
    assert leaderboard(result).startswith("❌ **Gate failed**: too low.")
    assert '<div class="alert-bad"><strong>Gate failed' in result.to_html().partition('"answer"')[0]
    assert "No bad news" not in repr(result)


def test_a_baseline_in_first_place_is_bad_news_and_never_best():
    text = prose(evaluate(["baseline", "tree"], signal=0, metrics=["log_loss"]))
    assert text.startswith("!! No model beats the baseline: tree, the best of the others")
    assert "tree is right on" in text
    assert "is best" not in text


def test_a_lead_over_the_baseline_that_could_be_chance_is_bad_news():
    result = evaluate(["baseline", "lda"], signal=0.3, rows=60, metrics=["roc_auc"])
    assert (result.best, *result.comparisons["verdict"]) == ("lda", "undecided")
    assert short_answer(result).startswith("No model is shown to beat the baseline")


def test_an_untested_lead_is_not_called_a_win():
    text = prose(evaluate(["baseline", "knn"], method="bootstrap", metrics=["accuracy"]))
    assert "! Not tested against the baseline" in text
    assert "beats the baseline" not in text


def test_a_model_that_failed_is_named_first_with_its_error():
    text = prose(evaluate({"lda": "lda", "mine": Broken()}))
    assert text.startswith("!! mine failed: It failed on 15 of 15 splits under kfold, so it has no")
    assert "cannot fit" in text.partition("lda is right")[0]
    assert short_answer(evaluate(Broken())).startswith("No estimate")


def test_a_failure_of_only_the_extra_fits_is_bad_news_too():
    class NeedsManyRows(GaussianNB):
        def fit(self, X, y):
            if len(y) < 100:
                raise ValueError("too few rows")
            return super().fit(X, y)

    result = evaluate(NeedsManyRows(), method=FOLDS | {"interval": "conservative_z"})
    assert result.failed_splits(result.best) == 0
    assert "too few rows" in short_answer(result).splitlines()[0]


@pytest.mark.parametrize("signal", [3, -3])
def test_a_test_file_is_counted_apart_and_is_bad_news_if_it_scores_far_worse(signal, tmp_path):
    both = table(3, 300)
    both[:200].to_csv(tmp_path / "old.csv", index=False)
    table(signal, 300)[200:].to_csv(tmp_path / "new.csv", index=False)
    data = {"path": "old.csv", "target": "y", "test": "new.csv"}
    text = prose(run_config(tmp_path, data=data, models=["baseline", "lda"]))
    assert "old.csv: 200 rows (and 100 in the test file)" in text
    assert text.startswith("!! lda does worse on the test set") == (signal < 0)
    assert ("No fit failed, no leak was found and lda beats the baseline." in text) == (signal > 0)


def test_good_news_claims_nothing_that_was_not_checked():
    text = prose(evaluate("lda"))
    assert "No bad news: No fit failed. " in text
    assert "is not checked for leaks. There is no baseline to compare with." in text
