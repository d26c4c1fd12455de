"""The configs in configs/ run, and show what their comments say."""

from pathlib import Path

import pytest

from outsample.api import run_plan
from outsample.config.files import read_config
from outsample.data.loading import load
from outsample.fitting.planning import make_plan
from outsample.system.compute import Compute
from tests.evaluations import messages

CONFIGS = Path(__file__).parents[1] / "configs"


def run(name):
    config = read_config(CONFIGS / f"{name}.yaml")
    return run_plan(make_plan(load(config), config), Compute(1))


@pytest.mark.parametrize(
    ("name", "best"), [("mtcars", "glm"), ("breast-cancer", "logistic"), ("diabetes", "ridge")]
)
def test_an_example_runs(name, best):
    result = run(name)
    assert (result.best, result.failed) == (best, False)
    assert result.estimates["value"].notna().all()


def test_the_unstratified_hold_out_starves_the_rare_class():
    result = run("rare-class")
    rare = result.rows[result.rows["actual"] == "malignant"]
    tested = (rare["tested"] > 0).groupby(rare["method"]).sum()
    assert tested.to_dict() == {"stratified-kfold": 10, "subsample": 10, "holdout": 1}
    assert any("Under holdout" in message for message in messages(result, "starved_class"))
    recall = result.estimates.query("headline and metric == 'recall'").set_index("method")
    assert (recall["high"] - recall["low"]).idxmax() == "holdout"
