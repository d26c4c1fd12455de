import json

import pytest

import outsample
from outsample.cli.main import main
from tests.projects import table
from tests.sample_results import FOLDS, evaluate


@pytest.fixture
def compare(store, capsys):
    def run(*runs, as_json=True):
        ids = [r if isinstance(r, str) else r.log(store=store.location.file).run_id for r in runs]
        assert main(["compare", *ids, "--store", str(store.location), *["--json"] * as_json]) == 0
        printed = capsys.readouterr().out
        return json.loads(printed) if as_json else " ".join(printed.split())

    return run


@pytest.mark.parametrize("method", [FOLDS, "holdout"])
def test_two_runs_compare_as_their_models_do_in_one_run(compare, method):
    found = compare(evaluate("tree", method={"x": method}), evaluate("lda", method={"y": method}))
    expected = evaluate(["tree", "lda"], method={"x": method}).to_dict()["comparisons"]
    for pair in found["comparisons"]:
        pair.update({key: pair[key].partition(" @")[0] for key in ("model", "other")})
    assert found["comparisons"] == expected
    assert all(pair["p_value"] > 0 for pair in expected)
    assert found["unpaired"] == []


def test_runs_on_other_columns_are_paired_as_their_models_are_in_one_run(compare):
    frame, options = table(1.5, 150), {"method": FOLDS, "metrics": "accuracy", "n_jobs": 1}
    full = outsample.evaluate({"full": "lda"}, frame[["a", "b"]], frame["y"], **options)
    lean = outsample.evaluate({"lean": "lda"}, frame[["b"]], frame["y"], **options)
    both = evaluate({"full": "lda", "lean": {"kind": "lda", "drop": "a"}}, **options)
    found = compare(full, lean)
    (pair,), (expected,) = found["comparisons"], both.to_dict()["comparisons"]
    assert full.digest != lean.digest and found["unpaired"] == []
    for key in ("difference", "low", "high", "p_value"):
        assert pair[key] == pytest.approx(expected[key])


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"seed": 1}, "their splits differ"),
        ({"signal": 2}, "their data differ"),
        ({"metrics": ["f1"]}, "no metric is in every run"),
    ],
)
def test_runs_that_do_not_match_are_shown_but_not_tested(compare, change, reason):
    found = compare(evaluate("tree"), evaluate("lda", **change))
    assert found["comparisons"] == []
    assert {row["model"].partition(" @")[0] for row in found["estimates"]} == {"tree", "lda"}
    assert reason in found["unpaired"][0]


def test_a_child_stands_for_its_model_alone(compare, store):
    logged = evaluate(["baseline", "tree", "lda"]).log(store=store.location.file)
    children = logged.estimates.groupby("model")["run_id"].first()
    text = compare(children["baseline"], children["lda"], as_json=False)
    assert f"lda @{logged.run_id[:8]} is best" in text
    assert "It beats baseline" in text
    assert "tree" not in text
