import re
import subprocess
from dataclasses import replace
from html import escape, unescape

import imblearn
import numpy as np
import pandas as pd
import pytest
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import RandomUnderSampler
from sklearn.naive_bayes import GaussianNB

import outsample
from outsample.api import run_plan
from outsample.config.files import read_config
from outsample.data.loading import load
from outsample.fitting.planning import make_plan
from outsample.system.compute import Compute
from tests import sample_results as results
from tests.projects import make_project
from tests.sample_results import HOSTILE, evaluate


def sections(result):
    parts = re.split("<h2>(.*?)</h2>", result.to_html())
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def table_rows(section):
    rows = re.findall("<tr>(.*?)</tr>", section)
    return [cells for row in rows if (cells := re.findall("<td[^>]*>(.*?)</td>", row))]


def run_file(path):
    config = read_config(path)
    return run_plan(make_plan(load(config), config), Compute(1))


def test_the_answer_comes_first_and_then_every_section():
    result = results.two_classes()
    assert "logistic is best" in result.to_html().partition("<h2>")[0]
    assert list(sections(result)) == [
        "Estimates",
        "Spread over splits",
        "Paired differences",
        "How the estimate settles",
        "Bootstrap rules",
        "Held-out predictions",
        "Rows most often wrong",
        "What the splits held",
        "Findings",
        "Methods",
        "How to reproduce",
    ]


def test_only_what_applies_is_shown():
    once = sections(evaluate("logistic", method="holdout"))
    assert not {"Spread over splits", "Paired differences", "Bootstrap rules"} & set(once)
    assert "How the estimate settles" not in once
    assert "Held-out predictions" not in sections(evaluate("tree", method="apparent"))
    numeric = sections(results.regression())["Held-out predictions"]
    assert "Residuals of ridge" in numeric
    assert "Confusion" not in numeric
    assert "Calibration" not in sections(evaluate("svm"))["Held-out predictions"]


@pytest.mark.parametrize("name", ["two_classes", "many_classes", "regression", "hostile"])
def test_it_loads_nothing_and_draws_only_numbers(name):
    page = getattr(results, name)().to_html()
    assert not re.search(r"<(script|link|img|iframe|b)\b|src=|href=|url\(|@import", page)
    assert not re.search(r'(d|x|y)="[^"]*(nan|inf)', page)


def test_labels_stay_text():
    found = sections(results.hostile())
    for title in ("Estimates", "Held-out predictions", "What the splits held", "How to reproduce"):
        assert all(escape(label) in found[title] for label in HOSTILE)


def test_a_mislabelled_row_is_the_one_most_often_wrong():
    x = np.linspace(-3, 3, 60)
    y = np.where(x > 0, "high", "low")
    y[58] = "low"
    result = outsample.evaluate("logistic", x[:, None], y, method=results.FOLDS, n_jobs=1)
    first = table_rows(sections(result)["Rows most often wrong"])[0]
    assert first[:4] == ["58", "low", "high", "3 of 3 times"]


def test_a_starved_class_and_untested_rows_are_counted():
    y = np.array(["rare"] * 2 + ["common"] * 18)
    pairs = [(np.arange(5, 20), np.arange(5)), (np.r_[:5, 11:20], np.arange(5, 11))]
    result = outsample.evaluate("baseline", np.arange(20.0)[:, None], y, method=pairs, n_jobs=1)
    assert [row[1:] for row in table_rows(sections(result)["What the splits held"])] == [
        ["rare", "0", "1", "2", "1"],
        ["common", "3", "4.5", "6", "0"],
        ["0", "1", "1", "9"],
    ]


def test_its_config_gives_the_same_figures_and_sets_nothing_off(tmp_path):
    make_project(
        tmp_path,
        data={"path": "table.csv", "target": "y", "test": 0.2},
        models={
            "glm": {"kind": "logistic", "params": {"class_weight": None}},
            "no": {"kind": "tree", "tune": {"max_depth": [2, None]}},
        },
        methods=["kfold", "holdout"],
        seed=7,
        tracking={"uri": "http://me:s3cret@127.0.0.1:1", "register": "live"},
    )
    first = run_file(tmp_path / "run.yaml")
    page = first.to_html()
    assert "On the 12 rows set aside" in page
    assert not re.search("chosen on these|s3cret|register", page)
    (tmp_path / "rerun.yaml").write_text(unescape(re.search("<pre>(.*)</pre>", page, re.S)[1]))
    pd.testing.assert_frame_equal(run_file(tmp_path / "rerun.yaml").estimates, first.estimates)


def test_a_leak_is_named_beside_the_answer():
    leak = pd.DataFrame({"code": ["target_leak"], "column": ["a"], "message": ["a gives y away."]})
    page = replace(results.two_classes(), findings=leak).to_html()
    assert "may be too good. a gives y away. See target_leak" in page.partition('"answer"')[0]


def test_it_has_its_date_the_commit_and_the_version_of_each_models_library(tmp_path, monkeypatch):
    def git(*arguments):
        command = ["git", "-c", "user.name=a", "-c", "user.email=a@example.org", *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()

    monkeypatch.chdir(tmp_path)
    result = evaluate({"a": make_pipeline(RandomUnderSampler(), GaussianNB())}, method="holdout")
    assert f"{result.date:%Y-%m-%d %H:%M} UTC</p>" in result.to_html()
    assert f"imblearn {imblearn.__version__}" in sections(result)["How to reproduce"]
    (tmp_path / "run.yaml").touch()
    git("init")
    git("add", ".")
    git("commit", "-m", "Start")
    commit = git("rev-parse", "HEAD")
    assert f"UTC, git commit {commit[:12]}</p>" in result.to_html()
    (tmp_path / "run.yaml").write_text("seed: 1")
    assert f"{commit[:12]} with uncommitted changes" in result.to_html()
    assert commit in sections(result)["How to reproduce"]


def test_its_size_grows_with_neither_rows_nor_splits_nor_classes():
    def size(rows):
        X = np.random.default_rng(0).normal(size=(rows, 3))
        result = outsample.evaluate("ridge", X[:, 1:], X.sum(axis=1), method="loo", n_jobs=1)
        return len(result.to_html())

    assert size(20_000) < 1.1 * size(2_000) < 250_000
    assert len(results.many_classes(100).to_html()) < 500_000
