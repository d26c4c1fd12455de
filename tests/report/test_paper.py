"""The paragraph of methods."""

import html
import re
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

import outsample
from tests import sample_results as results
from tests.projects import table
from tests.sample_results import evaluate


def paragraph(result):
    return html.unescape(re.search("<h2>Methods</h2>\n<p>(.*?)</p>", result.to_html())[1])


def test_it_gives_rows_events_splits_and_intervals():
    events = (table(1.5, 150)["y"] == "yes").sum()
    text = paragraph(evaluate(["baseline", "logistic"], positive="yes"))
    assert f'in 150 rows, of which {events} ({events / 150:.1%}) were "yes".' in text
    assert "No feature had missing values." in text
    assert "5-fold cross-validation, repeated 3 times, stratified (seed 0)." in text
    assert "95% confidence intervals came from the influence values" in text


@pytest.mark.parametrize("form", [lambda X: X, np.asarray, sparse.csr_matrix])
def test_missing_values_are_counted_in_any_form_of_table(form):
    X = table()[["a", "b"]].set_axis(["x0", "x1"], axis=1)
    X.loc[:6, "x1"] = np.nan
    text = paragraph(outsample.evaluate("logistic", form(X), table()["y"], method="holdout"))
    assert "Values were missing in x1 (7)." in text
    assert "missing numbers were filled with the mean" in text


@pytest.mark.parametrize(
    ("definition", "said"),
    [
        ({}, "with an L2 penalty, C = 1"),
        ({"params": {"C": np.inf}}, "without a penalty"),
        ({"params": {"l1_ratio": 1, "C": 0.5}}, "with an L1 penalty, C = 0.5"),
        ({"tune": {"C": [0.1, 1]}}, "with a tuned penalty"),
    ],
)
def test_a_penalty_is_told_even_if_it_is_the_default(definition, said):
    result = evaluate({"glm": {"kind": "logistic", **definition}}, method="holdout")
    assert f"glm (logistic regression {said}" in paragraph(result)


def test_a_race_is_told_from_nested_tuning():
    result = evaluate({"a": {"kind": "tree", "tune": {"max_depth": [1, 2]}}}, method="holdout")
    assert "(nested resampling)" in paragraph(result)
    config = result.about.config | {"models": {"a": {"search": "race"}}}
    raced = paragraph(replace(result, about=replace(result.about, config=config)))
    assert "in a race within the training rows" in raced
    assert "nested" not in raced


def test_unequal_repeats_are_explained():
    text = paragraph(results.unequal_repeats())
    assert "repeated 2 to 3 times (for each model, until the luck of the split" in text
