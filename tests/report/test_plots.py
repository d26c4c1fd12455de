import io
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from sklearn.metrics import confusion_matrix, roc_auc_score

from outsample import InputError
from outsample.report.chart import Dots, Line, number_axis
from outsample.report.plots import charts_named
from outsample.report.prediction_charts import calibration_points
from outsample.report.svg import svg
from tests import sample_results as results
from tests.sample_results import HOSTILE, evaluate

CLASSIFICATION = (
    "estimates spread differences settling rules classes tested confusion roc calibration"
)


@pytest.fixture(autouse=True)
def no_windows():
    matplotlib.use("agg")
    yield
    pyplot.close("all")


def first_repeat(result, model, method):
    return result.predictions.query("model == @model and method == @method and split < 5")


def test_estimates_are_drawn_with_their_intervals_best_on_top():
    result = evaluate(["baseline", "logistic"])
    axes = result.plot().axes[0]
    best = result.estimates.query("headline and model == 'logistic' and metric == 'accuracy'").iloc[
        0
    ]
    interval, dot = axes.lines[:2]
    assert [*interval.get_xdata()[:2], *dot.get_xdata()] == [best.low, best.high, best.value]
    assert [label.get_text() for label in axes.get_yticklabels()] == ["logistic", "baseline"]
    assert axes.yaxis_inverted()


def test_the_report_puts_a_dot_where_its_axis_says():
    result = evaluate(["baseline", "logistic"])
    picture = ElementTree.fromstring(svg(charts_named(result, "estimates")[0]))
    ticks = {float(t.get("x")): float(t.text) for t in picture.iter("text") if t.text[0] == "0"}
    at = np.polynomial.Polynomial.fit(list(ticks), list(ticks.values()), 1)
    values = result.estimates.query("headline and metric == 'accuracy'")["value"]
    drawn = [at(float(dot.get("cx"))) for dot in picture.iter("circle")]
    assert drawn == pytest.approx(sorted(values, reverse=True), abs=1e-3)


@pytest.mark.parametrize("kind", CLASSIFICATION.split())
def test_each_plot_is_one_of_the_report(kind):
    result = results.two_classes()
    figure = result.plot(kind)
    figure.savefig(io.BytesIO(), dpi=30)
    page = result.to_html().replace("&quot;", '"')
    assert figure.axes
    assert all(f">{axes.get_title('left')}</text>" in page for axes in figure.axes)


def test_a_plot_that_does_not_apply_names_those_that_do():
    with pytest.raises(InputError, match=r'no plot "roc"\. Choose from: estimates, .*residuals'):
        results.regression().plot("roc")


def test_the_confusion_matrix_is_scikit_learns():
    result = results.many_classes()
    held_out = first_repeat(result, "lda", "kfold")
    (chart,) = charts_named(result, "confusion")
    expected = confusion_matrix(held_out["actual"], held_out["predicted"])
    assert [int(box.text or 0) for box in chart.marks] == expected.ravel().tolist()


@pytest.mark.parametrize("model", ["logistic", "knn", "svm"])
@pytest.mark.parametrize("positive", ["yes", "no"])
def test_the_area_under_the_curve_is_scikit_learns(model, positive):
    result = evaluate(model, positive=positive, rows=600)
    held_out = first_repeat(result, model, "kfold")
    score = held_out["score" if model == "svm" else "proba_yes"]
    curve = charts_named(result, "roc")[0].marks[-1]
    expected = roc_auc_score(held_out["actual"] == "yes", score)
    assert np.trapezoid(curve.y, curve.x) == pytest.approx(expected, abs=1e-3)


def test_calibration_bins_hold_equal_counts_and_keep_extremes_apart():
    said = np.linspace(0, 1, 8)
    x, y = calibration_points(np.array([0, 0, 0, 1, 1, 0, 1, 1]), said, 2)
    assert (list(x), list(y)) == (pytest.approx([1.5 / 7, 5.5 / 7]), [0.25, 0.75])
    certain = np.r_[np.zeros(97), np.ones(3)]
    x, y = calibration_points(np.r_[np.zeros(98), np.ones(2)], certain, 10)
    assert (list(x), list(y)) == ([0, 1], [0, 2 / 3])


def test_residuals_are_actual_minus_predicted():
    result = results.regression()
    held_out = first_repeat(result, "ridge", "kfold")
    dots = next(mark for mark in charts_named(result, "residuals")[1].marks if type(mark) is Dots)
    assert list(dots.y) == list(held_out["actual"] - held_out["predicted"])


def test_a_run_in_time_is_drawn_by_period_with_its_dates():
    result = results.in_time()
    (chart,) = charts_named(result, "periods")
    assert list(chart.x.ticks.values()) == ["2024-02-10", "2024-03-01", "2024-03-21", "2024-04-10"]
    own = result.predictions.query("model == 'ridge'")
    errors = (own["actual"] - own["predicted"]).abs().groupby(own["split"]).mean()
    assert chart.marks[-1].y == pytest.approx(errors.to_numpy())
    assert "<h2>Score by period" in result.to_html()


def test_a_running_mean_stops_at_its_models_last_repeat():
    (chart,) = charts_named(results.unequal_repeats(), "settling")
    assert sorted(np.isfinite(line.y).sum() for line in chart.marks) == [2, 3]


def test_the_running_mean_ends_at_the_mean():
    result = evaluate("logistic", metrics=["roc_auc"])
    (line,) = (mark for mark in charts_named(result, "settling")[0].marks if type(mark) is Line)
    values = result.splits["value"]
    assert line.y == pytest.approx([values[:5].mean(), values[:10].mean(), values.mean()])


@pytest.mark.parametrize("kind", ["estimates", "settling", "confusion", "roc"])
def test_labels_are_never_set_as_mathematics(kind):
    picture = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        results.hostile().plot(kind).savefig(picture, format="svg")
    texts = [each.text or "" for each in ElementTree.fromstring(picture.getvalue()).iter()]
    assert all(any(label[:12] in text for text in texts) for label in HOSTILE)


@pytest.mark.parametrize(
    "values",
    [[0, 0], [0.5, 0.5], [1e-14, 3e-14], [-4e12, 7e15], [1, 1 + 1e-7], [np.nan, np.inf, 2]],
)
def test_any_values_get_an_axis_with_distinct_ticks(values):
    axis = number_axis("", values)
    assert all(axis.low < value < axis.high for value in values if np.isfinite(value))
    assert 2 <= len(set(axis.ticks.values())) == len(axis.ticks) <= 7
