import re

import numpy as np
import pytest

import outsample
from outsample.config.schema import Config, GateConfig
from outsample.core.errors import InputError
from outsample.flows.options import Options
from outsample.flows.untracked import run_untracked
from outsample.results.failures import GateError
from outsample.results.gate import Reference, make_gate
from tests.projects import table
from tests.tripwire import Broken, Shy

# `line` is exact. `baseline` predicts 0 from any training set, so each of its errors is 2.
X = np.tile([[-2.0], [2.0]], (10, 1))
PAIRS = [(np.arange(10), np.arange(10, 20)), (np.arange(10, 20), np.arange(10))]


@pytest.fixture(scope="module")
def result():
    return outsample.evaluate(
        {"baseline": "baseline", "line": "linear"},
        X,
        X[:, 0],
        method={"train": "apparent", "halves": PAIRS},
        metrics=["mae", "r2"],
    )


@pytest.mark.parametrize(
    ("keys", "reference", "passes"),
    [
        ({"at_most": 1}, None, True),
        ({"at_most": 1, "model": "baseline"}, None, False),
        ({"at_most": 2, "model": "baseline"}, None, True),
        ({"at_least": 1, "metric": "r2"}, None, True),
        ({"at_least": 0.1, "metric": "r2", "model": "baseline"}, None, False),
        ({"max_drop": 0.5, "model": "baseline"}, 1.5, True),
        ({"max_drop": 0.5, "model": "baseline"}, 1.4, False),
        ({"max_drop": 0.5, "model": "baseline"}, 9.0, True),
        ({"max_drop": 0.5, "model": "baseline", "metric": "r2"}, 0.6, False),
        ({"max_drop": 0.5, "model": "baseline", "metric": "r2"}, -9.0, True),
    ],
)
def test_bounds_are_inclusive_and_a_drop_follows_the_metrics_direction(
    result, keys, reference, passes
):
    gate = make_gate(GateConfig.parse(keys), result.about)
    verdict = gate.judge(result, reference and Reference("earlier", reference))
    assert verdict.passed is passes
    assert "under halves" in verdict.reason


def test_a_model_without_an_estimate_fails():
    result = outsample.evaluate({"a": "logistic", "b": Broken()}, X, X[:, 0] > 0, n_jobs=1)
    gate = make_gate(GateConfig.parse({"model": "b", "at_least": 0}), result.about)
    verdict = gate.judge(result, None)
    assert (verdict.passed, verdict.reason) == (False, "b has no estimate of roc_auc under kfold.")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"metric": "rmse", "at_most": 1}, "Add it to `metrics`"),
        ({"model": "lime", "at_most": 1}, 'Did you mean "line"?'),
        ({"method": "train", "at_most": 1}, "Choose from: halves."),
        ({"metric": "mae"}, "needs at_least, at_most, max_drop or beats"),
        ({"at_least": 2, "at_most": 1}, "nothing could pass"),
        ({"at_least": float("nan")}, "finite"),
        ({"at_least": 1, "reference": "abc"}, "Add max_drop"),
    ],
)
def test_a_gate_that_cannot_be_judged_is_refused(result, keys, message):
    with pytest.raises(InputError, match=re.escape(message)):
        make_gate(GateConfig.parse(keys), result.about)


@pytest.mark.parametrize("bounds", [{}, {"at_most": 1}])
def test_a_drop_with_no_reference_is_not_checked(result, bounds):
    gate = make_gate(GateConfig.parse({"max_drop": 0.1} | bounds), result.about)
    verdict = gate.judge(result, None)
    assert (verdict.outcome, verdict.passed) == ("not checked", None)
    assert "passed" not in verdict.reason


def test_a_model_that_failed_on_one_split_of_ten_passes_no_gate():
    frame = table()
    frame.loc[0, "b"] = 1000
    result = outsample.evaluate(Shy(), frame[["a", "b"]], frame["y"], n_jobs=1)
    assert result.estimates["value"].min() > 0
    verdict = make_gate(GateConfig(at_least=0), result.about).judge(result, None)
    assert (verdict.passed, verdict.reason) == (
        False,
        "Shy failed on 2 splits, so its figure is partial.",
    )


@pytest.fixture
def with_a_reversed_test_file(tmp_path):
    """Runs a gate where `logistic` ranks first, and is wrong on most of the test file."""
    table(5, 200).to_csv(tmp_path / "table.csv", index=False)
    table(-5, 90).to_csv(tmp_path / "new.csv", index=False)
    data = {"path": "table.csv", "target": "y", "test": "new.csv"}
    keys = {"data": data, "models": ["baseline", "logistic"], "folder": tmp_path}
    return lambda **gate: run_untracked(Config.parse(keys | {"gate": gate}), Options(jobs=1))


def test_the_gate_judges_the_test_figure_unless_it_names_a_method(with_a_reversed_test_file):
    with pytest.raises(GateError, match=r"roc_auc of logistic under test is 0\.0"):
        with_a_reversed_test_file(at_least=0.8)
    assert with_a_reversed_test_file(at_least=0.8, method="kfold").gate.passed


def test_the_gated_model_is_the_one_whose_test_figure_is_told(with_a_reversed_test_file):
    result = with_a_reversed_test_file(at_least=0.5, model="baseline")
    assert (result.best, result.chosen, result.gate.model) == ("logistic", "baseline", "baseline")
    assert set(result.estimates.query("method == 'test'")["model"]) == {"baseline", "logistic"}
    assert "set aside, baseline, the gated model, has roc_auc 0.500" in repr(result)
    assert "the gated model" in result.to_html()


def test_a_scorer_that_raises_on_a_split_passes_no_gate():
    def fussy(model, X, y):
        assert X[0, 0] != 0
        return 1

    rows = np.arange(20.0)[:, None]
    result = outsample.evaluate("ridge", rows, rows[:, 0] + 0.5, method=PAIRS, metrics=fussy)
    verdict = make_gate(GateConfig(at_least=0), result.about).judge(result, None)
    assert verdict.reason == "the scorer fussy has no value for ridge on 1 split."
    assert verdict.passed is False
