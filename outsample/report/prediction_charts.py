"""Charts of held-out predictions: confusion, ROC and calibration, or residuals."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from outsample.core.arrays import Array, Floats
from outsample.estimates.curves import smooth_calibration
from outsample.estimates.measurements import own_rows
from outsample.metrics.segments import ratio
from outsample.report.analysis_charts import bands
from outsample.report.chart import (
    GREY,
    PALETTE,
    Axis,
    Box,
    Chart,
    Dots,
    Line,
    Mark,
    category_axis,
    colours,
    number_axis,
    thinned,
)
from outsample.report.held_out import codes, predictions, probabilities, weights
from outsample.report.scores import Scores
from outsample.results.result import Result

_CLASSES_SHOWN = 24
_DOTS = 1500
_SQUARE = 300  # pixels
_DIAGONAL = Line.segments(0, 0, 1, 1, GREY, width=1, dashed=True)


def confusion(result: Result, scores: Scores) -> Iterator[Chart]:
    """A cell's shade is its share of the actual class. Rare classes share "all others"."""
    best, classes = scores.ranking[0], result.about.data.classes
    if own_rows(result.rows, best, scores.method)["loss"].isna().all():
        return  # it gives only a score
    table = predictions(result, scores, best)
    actual, predicted = codes(result, table["actual"]), codes(result, table["predicted"])
    shown = _commonest(actual, len(classes))
    names = [str(classes[k]) for k in shown]
    if len(shown) < len(classes):
        names.append("all others")
    position = np.full(len(classes), len(shown))
    position[shown] = np.arange(len(shown))
    size = len(names)
    counts = np.bincount(
        position[actual] * size + position[predicted], weights(result, table), size**2
    )
    counts = counts.reshape(size, size)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    cells = []
    for (i, j), share in np.ndenumerate(shares):
        text, shade = _cell_text(round(float(counts[i, j])), share, size), 0.04 + 0.96 * share
        cells.append(Box(j - 0.48, j + 0.48, i - 0.47, i + 0.47, PALETTE[0], shade, text))
    columns, wide = names, size > 6
    if size * max(map(len, names)) > (90 if wide else 40):  # names would overlap
        columns = [str(number) for number in range(1, size + 1)]
        names = [f"{name} ({number})" for name, number in zip(names, columns, strict=True)]
    x, y = category_axis("predicted", columns, downward=False), category_axis("actual", names)
    height = max(_SQUARE, 22 * size)
    yield Chart(f"Confusion matrix of {best}", x, y, cells, height=height, wide=wide)


def roc(result: Result, scores: Scores) -> Iterator[Chart]:
    """With two classes, a curve per model. With more, the best model's curve for each class."""
    data, best = result.about.data, scores.ranking[0]
    curves: dict[str, tuple[Array, Floats, Floats | None]] = {}
    if len(data.classes) == 2:
        title, legend = f'ROC for "{data.positive}"', scores.colours
        for model in scores.contenders:
            table = predictions(result, scores, model)
            # As in scikit-learn, a high decision score favours the second class.
            sign = 1 if data.positive == data.classes[1] else -1
            score = (sign * table["score"]).fillna(table[f"proba_{data.positive}"])
            curves[model] = (
                np.asarray(table["actual"] == data.positive),
                np.asarray(score),
                weights(result, table),
            )
    else:
        table = predictions(result, scores, best)
        actual, proba = codes(result, table["actual"]), probabilities(result, table)
        for k in _commonest(actual, len(data.classes)):
            curves[str(data.classes[k])] = actual == k, proba[:, k], weights(result, table)
        title, legend = f"ROC of {best}, each class against the rest", colours(list(curves))
    points = {name: found for name, each in curves.items() if (found := roc_points(*each))}
    has_legend = len(data.classes) == 2 or len(curves) <= len(PALETTE)
    lines = [
        Line(*xy, legend[name], 2) if has_legend else Line(*xy, scores.colours[best], 1, 0.5)
        for name, xy in reversed(points.items())
    ]
    if lines:
        x, y = _unit_axis("false positive rate"), _unit_axis("true positive rate")
        legend = {name: legend[name] for name in points} if has_legend else {}
        yield Chart(title, x, y, [_DIAGONAL, *lines], legend, _SQUARE)


def roc_points(
    positive: Array, score: Floats, weights: Floats | None = None
) -> tuple[Floats, Floats] | None:
    if positive.all() or not positive.any() or np.isnan(score).any():
        return None
    order = np.argsort(-score)
    last_of_ties = np.flatnonzero(np.r_[score[order][1:] != score[order][:-1], True])
    counts = 1 if weights is None else weights
    hits, false_alarms = (
        np.r_[0, np.cumsum((side * counts)[order])[last_of_ties]] for side in (positive, ~positive)
    )
    x, y = false_alarms / false_alarms[-1], hits / hits[-1]
    # Points are thinned by distance along the curve. Thinning by rows would lose the steep start
    # of a rare class's curve.
    step = np.floor((x + y) * 200)
    edge = step[1:] != step[:-1]
    kept = np.r_[True, edge] | np.r_[edge, True]
    return x[kept], y[kept]


def calibration(result: Result, scores: Scores) -> Iterator[Chart]:
    """How well the positive class's probability is calibrated, or else the likeliest class's."""
    data, marks, legend = result.about.data, list[Mark]([_DIAGONAL]), {}
    for model in scores.contenders:
        table = predictions(result, scores, model)
        proba = probabilities(result, table)
        if table.empty or np.isnan(proba).any():
            continue
        k = data.classes.index(data.positive) if len(data.classes) == 2 else proba.argmax(axis=1)
        came_true = codes(result, table["actual"]) == k
        bins = int(np.clip(table["row"].nunique() // 15, 2, 10))
        risk = proba[np.arange(len(table)), k]
        points = calibration_points(came_true, risk, bins, weights(result, table))
        legend[model] = colour = scores.colours[model]
        smooth = []
        if len(data.classes) == 2 and model in scores.ranking:
            smooth = list(smooth_calibration(result.measurements, model, scores.method))
        marks += (
            bands(pd.DataFrame(smooth), "probability", scores)
            if smooth
            else [Line(*points, colour)]
        )
        marks.append(Dots(*points, colour, 3))
    if legend:
        subject = f'"{data.positive}"' if len(data.classes) == 2 else "the likeliest class"
        x, y = _unit_axis("predicted probability"), _unit_axis("share that came true")
        yield Chart(f"Calibration for {subject}", x, y, marks, legend, _SQUARE)


def calibration_points(
    came_true: Array, proba: Floats, bins: int, weights: Floats | None = None
) -> tuple[Floats, Floats]:
    """The mean probability and the share that came true, in bins of equally many rows."""

    def bin_means(bin_of: Array, values: Array) -> Floats:
        """For each row, the mean of the values in its bin."""
        sums = np.bincount(bin_of, values if weights is None else values * weights)
        return np.nan_to_num(ratio(sums, np.bincount(bin_of, weights)))[bin_of]

    bin_of = bins * np.searchsorted(np.sort(proba), proba) // len(proba)
    # Ties can span bins, as when a model predicts only 0 or 1. If that leaves the last bin empty,
    # the highest probability moves up a bin, so that it gets a point of its own.
    if bin_of.max() < bins - 1:
        bin_of[proba == proba.max()] += 1
    # Bins whose points would be drawn on top of each other are joined.
    bin_of = (bin_means(bin_of, proba) * 25).round().astype(np.intp)
    first = np.unique(bin_of, return_index=True)[1]
    return bin_means(bin_of, proba)[first], bin_means(bin_of, came_true)[first]


def residuals(result: Result, scores: Scores) -> Iterator[Chart]:
    best = scores.ranking[0]
    table, colour = predictions(result, scores, best), scores.colours[best]
    actual, predicted = table["actual"].to_numpy(float), table["predicted"].to_numpy(float)
    residual = actual - predicted
    # The extremes are always drawn: they are what one looks at residuals for.
    drawn = np.union1d(thinned(len(table), _DOTS), [residual.argmin(), residual.argmax()])
    note = f" ({len(drawn):,} drawn)" if len(drawn) < len(table) else ""

    def dots(y: Floats) -> Dots:
        return Dots(predicted[drawn], y[drawn], colour, 2.5, 0.3 if len(drawn) > 300 else 0.7)

    x = number_axis("predicted", predicted[drawn])
    y = number_axis("actual", actual[drawn], [x.low, x.high])
    equal = Line.segments(x.low, x.low, x.high, x.high, GREY, dashed=True)
    yield Chart(f"Predictions of {best}{note}", x, y, [equal, dots(actual)], height=_SQUARE)
    y = number_axis("actual minus predicted", residual, 0)
    zero = Line.segments(x.low, 0, x.high, 0, GREY, dashed=True)
    yield Chart(f"Residuals of {best}{note}", x, y, [zero, dots(residual)], height=_SQUARE)


def _commonest(actual: Array, classes: int) -> Array:
    sizes = np.bincount(actual, minlength=classes)
    return np.sort(np.argsort(-sizes, kind="stable")[:_CLASSES_SHOWN])


def _cell_text(count: int, share: float, classes: int) -> str:
    if classes <= 3:
        return f"{count:,} ({share:.0%})"
    if classes <= 6:
        return f"{count:,}"
    if count == 0:
        return ""
    return f"{count / 1000:.0f}k" if count > 9999 else str(count)


def _unit_axis(title: str) -> Axis:
    return number_axis(title, [0, 1])
