import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from outsample import evaluate
from tests.evaluations import estimate, mixed_table

TWO = {"kind": "kfold", "folds": 2, "repeats": 1}


def test_the_decision_curve_passes_through_the_metric():
    result = evaluate(["baseline", "logistic"], *mixed_table(0, 200), metrics={"net_benefit": 0.2})
    (point,) = result.decision_curve.query("probability == 0.2").itertuples()
    row = estimate(result, "net_benefit_0.2", model="logistic")
    assert (point.value, point.low, point.high) == pytest.approx(
        tuple(row[["value", "low", "high"]])
    )


def test_the_band_covers_the_true_calibration_of_a_model_that_is_too_bold():
    rng, covered = np.random.default_rng(0), []
    for _ in range(40):
        odds = rng.normal(size=500)
        X, y = pd.DataFrame({"x": odds, "risk": expit(2 * odds)}), rng.random(500) < expit(odds)
        result = evaluate({"column": "risk"}, X, y, method=TWO, metrics="calibration_slope")
        curve = result.calibration_curve
        covered.append(expit(logit(curve["probability"]) / 2).between(curve["low"], curve["high"]))
    assert 0.9 < np.mean(covered) < 0.99
    assert curve["high"].iloc[-5] < curve["probability"].iloc[-5]


def test_a_model_of_few_probabilities_has_no_smooth_curve():
    result = evaluate(
        "tree", *mixed_table(0, 100), method=TWO, metrics=["auc", "calibration_slope"]
    )
    assert result.calibration_curve.empty and "Calibration for" in result.to_html()
