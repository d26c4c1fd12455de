import re
from dataclasses import replace

import numpy as np
import pytest
from rich.cells import cell_len
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import r2_score

from outsample.core.text import short_names
from outsample.metrics.catalog import FAMILIES, METRICS
from outsample.report.leaderboard import leaderboard_blocks
from outsample.report.meanings import MEANINGS
from outsample.report.plots import charts_named
from outsample.report.terminal import plain_text, print_blocks
from tests import sample_results as results
from tests.sample_results import HOSTILE, evaluate


def prose(result):
    return " ".join(repr(result).split())


def headline(result, **where):
    query = " and ".join(f"{key} == {value!r}" for key, value in where.items())
    return result.estimates.query(f"headline and {query}").iloc[0]


class FailsWithoutRowZero(LogisticRegression):
    def fit(self, X, y):
        if self.tol > 1 or 0 not in X.index:
            raise ValueError("no")
        return super().fit(X, y)


@pytest.mark.parametrize("name", ["two_classes", "many_classes", "regression", "hostile"])
@pytest.mark.parametrize("width", [80, 50])
def test_it_fits_the_terminal_and_loses_no_figure(name, width):
    blocks = leaderboard_blocks(getattr(results, name)())
    narrow, wide = plain_text(blocks, width), plain_text(blocks, 400)
    assert max(map(cell_len, narrow.splitlines())) <= width
    assert sorted(re.findall(r"\d\.\d+", narrow)) == sorted(re.findall(r"\d\.\d+", wide))


def test_it_says_what_was_read():
    text = prose(evaluate("logistic", positive="no"))
    assert '150 rows, 2 features. Classification of y: 2 classes, "no" is positive.' in text
    assert "442 rows, 10 features. Regression" in prose(results.regression())


def test_the_best_model_is_first_with_its_interval_and_apparent_does_not_rank():
    result = results.two_classes()
    row = headline(result, model="logistic", method="cv", metric="roc_auc")
    figure = f"{row.value:.3f} (95% interval {row.low:.3f} to {row.high:.3f})"
    assert f"logistic is best, with roc_auc {figure} under cv." in prose(result)
    board = repr(result).partition("cv: 5 folds, repeated 3 times")[2]
    assert re.findall(r"^(logistic|tree|baseline) ", board, re.M)[:3] == [
        "logistic",
        "tree",
        "baseline",
    ]
    assert f"{row.low:.3f} to {row.high:.3f}" in board.partition("tree")[0]


def test_a_clear_lead_and_a_slight_one_are_told_apart():
    text = prose(evaluate(["baseline", "logistic", "naive_bayes"]))
    assert re.search(r"It beats the baseline by 0\.\d+ \(p [<=] 0\.0", text)
    assert re.search("The data cannot tell it from (logistic|naive_bayes)", text)
    assert re.search(r"it could be from 0\.\d+ worse to 0\.\d+ better", text)
    assert "is ranked first" in text
    assert "is best" not in text


def test_a_model_that_beats_all_others_is_best_and_was_not_lucky():
    text = prose(evaluate(["baseline", "logistic"]))
    assert "logistic is best" in text
    assert "luck" not in text


def test_a_lead_without_a_test_is_given_alone():
    text = prose(evaluate(["baseline", "knn"], method="bootstrap", metrics=["accuracy"]))
    assert "It leads the baseline by" in text
    assert "p = " not in text
    assert "knn is ranked first" in text


def test_equal_models_tie():
    assert "It ties with b." in prose(evaluate({"a": "lda", "b": "lda"}))


def test_apparent_alone_claims_nothing():
    assert "say nothing about new data" in prose(evaluate("tree", method="apparent"))


def test_all_six_bootstrap_rules_are_shown():
    result = results.two_classes()
    rules = result.estimates.query("model == 'tree' and method == 'boot' and metric == 'roc_auc'")
    header, *lines = repr(result).partition("Bootstrap rules")[2].splitlines()[1:5]
    assert header.split()[1:] == ["simple", "oob", "loo_boot", "b632", "b632plus", "optimism"]
    assert lines[1].split() == [
        "tree",
        *(f"{row.value:.3f}{'*' * row.headline}" for row in rules.itertuples()),
    ]


def test_the_spread_is_that_of_the_splits():
    result = evaluate("logistic")
    values = result.splits.query("metric == 'accuracy'")["value"]
    expected = [
        *np.percentile(values, [0, 25, 50]),
        values.mean(),
        *np.percentile(values, [75, 100]),
    ]
    line = repr(result).partition("Per-split spread of accuracy")[2].splitlines()[2]
    assert line.split()[1:] == [f"{value:.3f}" for value in expected]


def test_failed_splits_are_counted_and_a_missing_figure_is_explained():
    models = {
        "flaky": {"kind": FailsWithoutRowZero(), "preprocess": False},
        "broken": {"kind": FailsWithoutRowZero(tol=2), "preprocess": False},
    }
    result = evaluate(models, method={"kind": "kfold", "repeats": 1})
    assert "9 of 10 splits" in prose(result)
    assert "For broken: Over a tenth of the fits failed." in prose(result)
    assert "failed_splits:" in prose(result)
    assert "flaky has accuracy" in result.to_html()


def test_a_reason_for_no_interval_is_given_once_with_where_it_holds():
    result = results.two_classes()
    note = np.where(result.estimates["method"] == "boot", "None covers.", None)
    text = prose(replace(result, estimates=result.estimates.assign(note=note)))
    assert text.count("None covers.") == 1
    assert "Under boot: None covers." in text


def test_train_scores_and_tuning_appear_only_when_asked_for():
    tuned = {"tree": {"kind": "tree", "tune": {"max_depth": [1, 30]}}}
    result = evaluate(tuned, train_scores=True)
    chosen = (result.splits.query("metric == 'accuracy'")["params"] == '{"max_depth": 1}').sum()
    assert f"tree: max_depth=1 in {chosen} of 15 splits" in prose(result)
    train = result.splits.query("metric == 'accuracy'")["train_value"].mean()
    assert f"train held out gap accuracy {train:.3f}" in prose(result)
    assert not re.search("training and|tuning", prose(evaluate("tree")))


def test_each_metric_is_explained_once():
    assert set(MEANINGS) == {*METRICS, *FAMILIES}
    result = results.two_classes()
    assert [prose(result).count(f" {name} is the ") for name in result.about.metrics] == [1] * 4


def test_a_pooled_figure_far_from_the_mean_of_splits_is_explained():
    result = results.in_time()
    own = result.predictions.query("model == 'ridge'")
    pooled = r2_score(own["actual"], own["predicted"])
    mean = np.mean([r2_score(g["actual"], g["predicted"]) for _, g in own.groupby("split")])
    assert f"r2 of ridge is {pooled:.3f} over all held-out rows, but {mean:.3f} as" in prose(result)
    assert "mae of ridge is" not in prose(result)


def test_models_with_fewer_repeats_than_others_lack_no_splits():
    result = results.unequal_repeats()
    assert "5 folds, repeated 2 to 3 times" in prose(result)
    assert "of 15 splits" not in prose(result)


def test_names_that_differ_only_in_the_middle_stay_apart():
    names = [f"a_model_with_all_the_{age}_features_and_default_settings" for age in ("old", "new")]
    result = evaluate(dict(zip(names, ["logistic", "tree"], strict=True)))
    ticks = list(charts_named(result, "estimates")[0].y.ticks.values())
    rows = repr(result).partition("Per-split spread")[2].splitlines()[2:4]
    for shown in (ticks, rows):
        assert ["_old_" in shown[0], "_new_" in shown[1]] == [True, True]
    alike = [f"{'x' * 30}{a}{'y' * 30}{b}{'z' * 30}" for a in "ab" for b in "ab"]
    assert len({name for name in short_names(alike, 20).values() if len(name) <= 20}) == 4


@pytest.mark.parametrize("colour", [False, True])
def test_labels_stay_text(colour, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    monkeypatch.setenv("TTY_COMPATIBLE", str(int(colour)))
    monkeypatch.setenv("TERM", "xterm")
    print_blocks(leaderboard_blocks(results.hostile()))
    printed = capsys.readouterr().out
    assert all(label in printed for label in HOSTILE)
    assert "\\x1b[2J" in printed
    assert "\x1b[2J" not in printed
    assert ("\x1b" in printed) == colour
