"""Findings about splits and fits: raised where they apply, and not on a sound run."""

import numpy as np
import pytest
from sklearn.datasets import load_iris

from outsample import evaluate
from tests.evaluations import messages, mixed_table

X, Y = mixed_table(0, 200)


def test_a_sound_run_has_no_findings():
    assert evaluate(["baseline", "logistic"], X, Y).findings.empty
    assert evaluate(["baseline", "ridge"], *mixed_table(0, 200, 0)).findings.empty


def test_a_class_with_fewer_rows_than_folds_is_a_finding_not_a_failure():
    result = evaluate("logistic", X, np.where(np.arange(200) < 3, "rare", np.where(Y, "a", "b")))
    assert '"rare" (3)' in messages(result, "rare_class")[0]
    assert not result.failed


def test_an_unstratified_split_starves_a_rare_class_and_a_stratified_one_does_not():
    y = np.arange(200) < 12
    loose, strict = (
        evaluate("lda", X, y, method={"kind": "kfold", "stratify": each}) for each in (False, True)
    )
    assert "Set stratify: true" in messages(loose, "starved_class")[0]
    assert not messages(strict, "starved_class")


def test_probabilities_stay_aligned_when_a_training_set_lacks_a_class():
    X, y = load_iris(return_X_y=True)
    result = evaluate("logistic", X, y, method=[(range(50, 140), [0, 140])], metrics="accuracy")
    assert list(result.predictions["proba_0"]) == [0, 0]
    assert list(result.predictions["predicted"]) == [1, 2]
    assert "no training rows" in messages(result, "starved_class")[0]


def test_separable_classes_are_named():
    X, y = load_iris(return_X_y=True)
    assert "20 of 20" in messages(evaluate("logistic", X, y == 0), "separable")[0]


def test_constant_predictions_are_named():
    timid = {"kind": "logistic", "threshold": 0.999999}
    assert "for every row" in messages(evaluate(timid, X, Y), "constant_predictions")[0]
    flat = {"kind": "sklearn.linear_model.Lasso", "params": {"alpha": 99}}
    assert messages(evaluate(flat, *mixed_table(0, 60, 0)), "constant_predictions")


def test_a_model_of_noise_does_not_beat_the_baseline():
    result = evaluate(["baseline", "logistic"], X, np.random.default_rng(1).permutation(Y))
    assert "logistic" in messages(result, "no_better_than_baseline")[0]


def test_heavy_tails_are_named():
    X, y = mixed_table(0, 200, 0)
    y[:2] += 30
    assert "worst 2 of 200 rows" in messages(evaluate("ridge", X, y), "heavy_tails")[0]


@pytest.mark.parametrize("models", [[], ["baseline"]], ids=["alone", "beside the baseline"])
def test_probabilities_that_are_worse_than_the_baselines_are_named_even_for_the_winner(models):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(600, 1))
    y = x[:, 0] + rng.logistic(size=600) > 3
    weighted = {"kind": "logistic", "params": {"class_weight": "balanced"}}
    result = evaluate(
        {"weighted": weighted, "plain": "lda"} | {m: m for m in models}, x, y, metrics="roc_auc"
    )
    (message,) = messages(result, "poor_probabilities")
    assert result.best == "weighted"
    assert "of weighted are worse than the baseline's" in message
