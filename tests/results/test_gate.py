import re

import numpy as np
import pytest

import outsample
from outsample.config.schema import GateConfig
from outsample.core.errors import InputError
from outsample.results.gate import Reference, Verdict, make_gate
from tests.tripwire import Broken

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
    assert gate.judge(result, None) == Verdict(False, "b has no estimate of roc_auc.")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"metric": "rmse", "at_most": 1}, "Add it to `metrics`"),
        ({"model": "lime", "at_most": 1}, 'Did you mean "line"?'),
        ({"metric": "mae"}, "needs at_least, at_most or max_drop"),
        ({"at_least": 2, "at_most": 1}, "nothing could pass"),
        ({"at_least": float("nan")}, "finite"),
        ({"at_least": 1, "reference": "abc"}, "Add max_drop"),
    ],
)
def test_a_gate_that_cannot_be_judged_is_refused(result, keys, message):
    with pytest.raises(InputError, match=re.escape(message)):
        make_gate(GateConfig.parse(keys), result.about)
