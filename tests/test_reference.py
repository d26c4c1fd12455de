"""Values computed by R and scikit-learn, through the command line."""

import pandas as pd
import pytest

CONFIGS = ["auto", "bike", "mtcars-linear", "mtcars-logistic", "sleepstudy", "vehicle"]


@pytest.mark.parametrize("config", CONFIGS)
def test_the_reference_values_hold(shared, outsample, config):
    expected = pd.read_csv(shared / "reference" / "expected.csv")
    assert set(expected["config"]) == set(CONFIGS)
    printed = outsample.json("run", shared / "reference" / f"{config}.yaml", "--no-track")
    found = {(e["method"], e["metric"], e["rule"]): e["value"] for e in printed["estimates"]}
    for row in expected[expected["config"] == config].itertuples():
        assert found[row.method, row.metric, row.rule] == pytest.approx(
            row.value, abs=row.tolerance
        )
