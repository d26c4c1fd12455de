import json

import numpy as np
import pytest
from scipy import stats
from sklearn.model_selection import ParameterGrid

from outsample import evaluate
from outsample.cli.main import main
from outsample.config.model import ModelConfig
from outsample.core.errors import InputError
from outsample.models.candidates import candidate_params
from tests.data.tables import noise
from tests.evaluations import mixed_table, plan_of


def draws(values, trials, seed=0):
    """Beside a range of fractions, a value may be drawn again."""
    tune = {"a": values, "other": {"range": [0.0, 1.0]}}
    return [each["a"] for each in candidate_params(tune, trials, seed)]


@pytest.mark.parametrize(
    ("values", "law"),
    [
        ({"range": [-2, 3.0]}, stats.uniform(-2, 5)),
        ({"range": [0.99990, 0.99999]}, stats.uniform(0.9999, 0.00009)),
        ({"log": [1e-9, 10]}, stats.loguniform(1e-9, 10)),
    ],
)
def test_draws_are_uniform_on_their_scale(values, law):
    found = draws(values, 2000)
    assert stats.kstest(found, law.cdf).pvalue > 0.01
    ((low, high),) = values.values()
    assert low <= min(found) < max(found) <= high


@pytest.mark.parametrize("scale", ["range", "log"])
def test_whole_ends_give_whole_numbers_with_both_ends(scale):
    found = draws({scale: [2, 6]}, 200)
    assert set(found) == {2, 3, 4, 5, 6}
    assert {type(each) for each in found} == {int}


def test_draws_follow_the_seed_and_not_the_order_of_keys_or_the_number_of_trials():
    tune = {"a": {"log": [0.1, 1]}, "b": ["x", None, {"no": 1}]}
    first = candidate_params(tune, 5, 0)
    assert candidate_params(dict(reversed(tune.items())), 9, 0)[:5] == first
    assert candidate_params(tune, 5, 1) != first


def test_no_candidate_is_drawn_twice_and_enough_trials_give_the_grid():
    tune = {"a": {"log": [1, 4]}, "b": ["x", "y", "z"]}
    assert len({str(each) for each in candidate_params(tune, 11, 0)}) == 11
    assert candidate_params(tune, 50, 0) == list(ParameterGrid(tune | {"a": [1, 2, 3, 4]}))


def test_trials_draw_from_a_grid_that_is_over_the_limit():
    assert len(candidate_params({name: list(range(99)) for name in "abcdefghijkl"}, 3, 0)) == 3


@pytest.mark.parametrize(
    ("values", "trials", "message"),
    [
        ({"log": [1, 9]}, None, "tune.C is a range.*Add trials"),
        ({"log": [0, 9]}, 3, "tune.C: a log range must start above 0"),
        ({"range": [9, 1]}, 3, "first end must be below"),
        ({"range": [1, 2, 3]}, 3, "two finite numbers"),
        ({"range": ["a", 2]}, 3, "two finite numbers"),
        ({"range": [1, np.inf]}, 3, "two finite numbers"),
        ({"logg": [1, 2]}, 3, 'Did you mean "log"'),
        ({"range": [1, 2], "step": 1}, 3, "a range has one key"),
        ([1, {"log": [1, 2]}], 3, "not a range in a list"),
        ([1, 2], 0, "trials: should be greater"),
        ([1, 2], True, "number of candidates"),
        (None, 3, "Add tune"),
    ],
)
def test_a_wrong_search_names_its_cause(values, trials, message):
    with pytest.raises(InputError, match=message):
        ModelConfig.parse(
            {"kind": "svm", "tune": {"C": values} if values else {}, "trials": trials}
        )


def test_another_mapping_is_one_value():
    config = ModelConfig.parse({"kind": "svm", "tune": {"class_weight": {"yes": 2}}})
    assert config.tune == {"class_weight": [{"yes": 2}]}


def test_trials_score_as_a_grid_of_their_draws_and_so_does_the_stored_config():
    X, y = mixed_table(0, 80, 0)
    model = {"kind": "ridge", "tune": {"alpha": {"log": [1.0, 100.0]}}, "trials": 4}
    drawn = [
        each.chosen["alpha"] for each in plan_of(X, y, models=model).models["ridge"].candidates
    ]
    result = evaluate(model, X, y, method="holdout")
    stored = json.loads(json.dumps(result.about.config["models"]))
    assert len(drawn) == 4
    for same in ({"kind": "ridge", "tune": {"alpha": drawn}}, stored):
        assert evaluate(same, X, y, method="holdout").splits.equals(result.splits)


def test_init_keeps_a_search_and_check_counts_its_fits(tmp_path, capsys):
    noise().to_csv(tmp_path / "t.csv", index=False)
    search = "tune: {C: {range: [1.0, 2.0]}, degree: {log: [1, 3]}}, trials: 7"
    (tmp_path / "a.yaml").write_text(
        f"data: {{path: {tmp_path / 't.csv'}, target: y}}\n"
        f"models: {{m: {{kind: svm, {search}}}, tree: tree}}\n"
        "methods: {cv: {kind: kfold, folds: 3, repeats: 2}}\n"
    )
    assert main(["init", str(tmp_path / "a.yaml")]) == 0
    (tmp_path / "b.yaml").write_text(written := capsys.readouterr().out)
    assert search in written
    assert main(["check", str(tmp_path / "b.yaml"), "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert summary["searches"] == {"m": {"candidates": 7, "fits": 6 * (7 * 5 + 1)}}
    assert summary["fits"] == 216 + 6
    assert main(["check", str(tmp_path / "b.yaml")]) == 0
    assert "36 fits for each split, and 216" in " ".join(capsys.readouterr().out.split())
