"""What the analyses print and draw."""

import io

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.special import expit

from outsample import evaluate
from outsample.report.chart import Dots
from outsample.report.figure import draw
from outsample.report.plots import charts_named
from tests import sample_results as results
from tests.evaluations import messages

ONCE = {"method": {"kind": "kfold", "folds": 4, "repeats": 1}, "n_jobs": 1}
PLOTS = ["subgroups", "importance", "coefficients", "learning_curve", "chance", "decision"]
PHRASES = ["by b, under", "relies most on", "Coefficients of", "ore rows", "shuffled", "Acting on"]


def said(result):
    return " ".join(str(result).split())


@pytest.mark.parametrize(("kind", "phrase"), list(zip(PLOTS, PHRASES, strict=True)))
def test_each_has_a_chart_and_words_but_only_if_it_was_asked_for(kind, phrase):
    result = results.analysed()
    charts = charts_named(result, kind)
    draw(charts, Figure()).savefig(io.BytesIO(), dpi=20)
    assert all(f">{chart.title}</text>" in result.to_html() for chart in charts)
    assert phrase in said(result) and phrase not in said(results.two_classes())


def test_of_many_coefficients_the_largest_effects_are_shown_whatever_their_units():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(300, 30))).add_prefix("noise")
    X["the floor area in square millimetres"] = area = 1e4 * rng.normal(size=300)
    result = evaluate("ridge", X, area / 1e4 + rng.normal(size=300), inspect="coefficients", **ONCE)
    assert "the floor area in square millimetres" in str(result)
    (chart,) = charts_named(result, "coefficients")
    (dots,) = (mark for mark in chart.marks if isinstance(mark, Dots))
    assert chart.y.ticks[0].startswith("the floor") and dots.x[0] == pytest.approx(1, abs=0.2)


def test_the_reference_level_is_named_in_the_terminal_and_the_report():
    X = pd.DataFrame({"smoker": ["never", "still"] * 20})
    result = evaluate("ridge", X, np.arange(40.0), inspect="coefficients", **ONCE)
    assert "against smoker = never" in said(result) and ">never</td>" in result.to_html()


def test_one_of_many_terms_that_stands_out_by_chance_is_not_named():
    rng = np.random.default_rng(1)
    X, y = rng.normal(size=(200, 40)), rng.normal(size=200)
    result = evaluate("linear", X, y, inspect="coefficients", **ONCE)
    assert (result.coefficients["low"] * result.coefficients["high"] > 0)[1:].any()
    assert "clearest term" not in said(result)


@pytest.mark.parametrize(
    ("rows", "columns", "phrase"),
    [(300, 100, "would probably help:"), (3000, 1, "help little"), (30, 2, "cannot tell whether")],
)
def test_too_few_rows_to_tell_are_not_taken_for_enough(rows, columns, phrase):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns))
    y = X.sum(axis=1) + rng.normal(size=rows)
    assert phrase in said(evaluate("ridge", X, y, inspect="learning_curve", **ONCE))


@pytest.mark.parametrize(("shift", "expected"), [(0, []), (1, ["high"]), (-1, ["low"])])
def test_probabilities_that_are_off_are_said_to_be(shift, expected):
    rng = np.random.default_rng(0)
    odds = rng.normal(size=1000)
    X, y = pd.DataFrame({"x": odds, "risk": expit(odds + shift)}), rng.random(1000) < expit(odds)
    text = said(evaluate({"column": "risk"}, X, y, metrics="calibration_slope", **ONCE))
    assert [word for word in ("high", "low") if f"are too {word} from" in text] == expected


def test_of_two_baselines_the_better_is_the_one_to_beat_and_skill_names_its_own():
    rng = np.random.default_rng(0)
    y = np.tile([0, 5, 9, 2], 30) + rng.normal(size=120)
    models = {"last": "baseline", "seasonal": {"kind": "baseline", "period": 4}, "ridge": "ridge"}
    result = evaluate(models, rng.normal(size=(120, 1)), y, time=np.arange(120), n_jobs=1)
    (message,) = messages(result, "no_better_than_baseline")
    assert message.startswith("ridge scores no better")
    assert "skill is measured against seasonal" in said(result)
