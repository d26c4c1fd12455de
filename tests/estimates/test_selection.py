from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from outsample import evaluate
from outsample.config.schema import GateConfig
from outsample.estimates.joint import draw_errors, independent_tests
from outsample.results.gate import make_gate
from outsample.results.merging import Side, merged
from tests.evaluations import estimate, mixed_table


def contest_on_noise(seed, models=10):
    rng = np.random.default_rng(seed)
    y, metrics = rng.integers(2, size=100), ["roc_auc", "accuracy"]
    runs = [evaluate("lda", rng.normal(size=(100, 4)), y, metrics=metrics) for _ in range(models)]
    return merged([Side(run, "kfold", {"lda": f"m{i}"}) for i, run in enumerate(runs)])


@pytest.fixture(scope="module")
def contests():
    return [contest_on_noise(seed) for seed in range(12)]


@pytest.mark.parametrize("metric", ["roc_auc", "accuracy"])
def test_on_noise_the_corrected_winner_is_at_chance_on_every_metric(contests, metric):
    ranked = [estimate(each, metric, model=each.best).value for each in contests]
    corrected = [estimate(each, metric, "selected") for each in contests]
    assert np.mean(ranked) > 0.56
    assert np.mean([row.value for row in corrected]) == pytest.approx(0.5, abs=0.03)
    assert all(row.low < 0.5 < row.high for row in corrected)


def test_the_words_give_the_corrected_figure(contests):
    value = estimate(contests[0], "roc_auc", "selected").value
    text = " ".join(repr(contests[0]).split())
    assert f"picked from 10 models, expect roc_auc {value:.3f}" in text


def test_a_gate_goes_by_the_corrected_figure_unless_it_names_the_model(contests):
    result = contests[0]
    floor = estimate(result, "roc_auc", model=result.best).value - 0.01
    outcomes = [
        make_gate(GateConfig(at_least=floor, model=model), result.about).judge(result, None).outcome
        for model in (None, result.best)
    ]
    assert outcomes == ["failed", "passed"]


@pytest.mark.parametrize("models", [["baseline", "ridge"], ["ridge", "ridge"]])
def test_a_clear_winner_or_one_of_equal_copies_keeps_its_figure(models):
    result = evaluate(models, *mixed_table(0, 300, 0), metrics="rmse")
    assert (
        estimate(result, "rmse", "selected").value
        == estimate(result, "rmse", model=result.best).value
    )


def test_a_wild_rival_is_not_charged_to_the_winner():
    X, y = mixed_table(0, 200, 0, missing=False)
    X.loc[0, "a"] = 1e7
    result = evaluate(["linear", "knn"], X, y, metrics="rmse")
    own = estimate(result, "rmse", model="knn")
    assert estimate(result, "rmse", model="linear").value > 1e4
    assert own.value <= estimate(result, "rmse", "selected").value < own.high


def test_a_close_rivals_better_figure_on_another_metric_is_not_lent_to_the_winner():
    models = {"eager": {"kind": "logistic", "threshold": 0.05}, "plain": "lda"}
    result = evaluate(models, *mixed_table(1, 200), metrics=["log_loss", "accuracy"])
    assert result.best == "eager"
    assert (
        estimate(result, "log_loss", "selected").value
        > estimate(result, "log_loss", model="eager").value
    )
    assert estimate(result, "accuracy", "selected").value == pytest.approx(
        estimate(result, "accuracy", model="eager").value, abs=0.01
    )


def test_a_single_model_was_not_selected():
    assert "selected" not in set(evaluate("ridge", *mixed_table(0, 60, 0)).estimates["rule"])


def test_families_are_worth_what_dunnetts_and_tukeys_tables_say():
    """For six means, the 95% points are 2.51 against a control and 4.03 / sqrt(2) for all."""
    errors = draw_errors(np.eye(6))
    for pairs, point in (
        ([(0, i) for i in range(1, 6)], 2.51),
        (list(combinations(range(6), 2)), 4.03 / np.sqrt(2)),
    ):
        (worth,) = set(independent_tests(errors, np.array(pairs)))
        assert stats.norm.ppf((1 + 0.95 ** (1 / worth)) / 2) == pytest.approx(point, abs=0.06)
