"""Every chart by name, for the report and for `Result.plot`."""

from collections.abc import Callable, Iterator

from outsample.core.errors import InputError, suggest
from outsample.report import analysis_charts, estimate_charts, prediction_charts, split_counts
from outsample.report.chart import Chart
from outsample.report.scores import Scores
from outsample.results.result import Result

Plot = Callable[[Result, Scores], Iterator[Chart]]


def plots_for(scores: Scores) -> dict[str, Plot]:
    """The plots that suit the task. A plot with nothing to show yields no chart."""
    plots: dict[str, Plot] = {
        "estimates": estimate_charts.estimates,
        "periods": estimate_charts.periods,
        "spread": estimate_charts.spread,
        "differences": estimate_charts.differences,
        "settling": estimate_charts.settling,
        "rules": estimate_charts.rules,
        "classes": split_counts.class_charts,
        "tested": split_counts.tested_charts,
        "subgroups": analysis_charts.subgroups,
        "importance": analysis_charts.importance,
        "coefficients": analysis_charts.coefficients,
        "learning_curve": analysis_charts.learning_curve,
        "chance": analysis_charts.chance,
        "decision": analysis_charts.decision,
    }
    if scores.ranking and scores.about.data.classes:
        plots["confusion"] = prediction_charts.confusion
        plots["roc"] = prediction_charts.roc
        plots["calibration"] = prediction_charts.calibration
    elif scores.ranking:
        plots["residuals"] = prediction_charts.residuals
    return plots


def charts_named(result: Result, kind: str) -> list[Chart]:
    scores = Scores(result)
    plots = plots_for(scores)
    if kind in plots and (charts := list(plots[kind](result, scores))):
        return charts
    known = [name for name, plot in plots.items() if next(plot(result, scores), None)]
    raise InputError(f'this result has no plot "{kind}". {suggest(kind, known)}')
