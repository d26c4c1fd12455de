"""Cox's (1958) calibration: a logistic regression of the outcome on the predicted log odds.

With more than two classes, each figure is the mean over the classes, each against the rest.
"""

from collections.abc import Callable

import numpy as np

from outsample.core.arrays import Bools, Floats
from outsample.metrics.probabilities import EPSILON, LOG_LOSS_CEILING
from outsample.metrics.segments import Segments, ratio, ratio_influence


def slope(segments: Segments) -> Floats:
    return _over_classes(lambda x, event: _line(segments, x, event)[1], segments)


def intercept(segments: Segments) -> Floats:
    """Calibration in the large: the intercept with the slope held at 1."""
    return _over_classes(lambda x, event: _shift(segments, x, event), segments)


def slope_influence(segments: Segments) -> Floats:
    def of_class(x: Floats, event: Bools) -> Floats:
        height, rise = map(segments.each, _line(segments, x, event))
        p = _probability(height + rise * segments.centred(x))
        w = p * (1 - p)
        x = x - segments.each(ratio(segments.sum(w * x), segments.sum(w)))
        return _from_scores(segments, (event - p) * x, w * x * x)

    return _over_classes(of_class, segments)


def intercept_influence(segments: Segments) -> Floats:
    def of_class(x: Floats, event: Bools) -> Floats:
        p = _probability(x + segments.each(_shift(segments, x, event)))
        return _from_scores(segments, event - p, p * (1 - p))

    return _over_classes(of_class, segments)


def _observed_and_expected(segments: Segments) -> tuple[Floats, Floats]:
    if not segments.truth.classes:
        return segments.y, segments.predictions.value
    return (segments.y == segments.judged[0]).astype(float), segments.proba[:, segments.judged[0]]


def observed_over_expected(segments: Segments) -> Floats:
    return ratio(*map(segments.sum, _observed_and_expected(segments)))


def observed_over_expected_influence(segments: Segments) -> Floats:
    return ratio_influence(segments, *_observed_and_expected(segments))


def _from_scores(segments: Segments, score: Floats, information: Floats) -> Floats:
    """Scaled so that independent rows give the inverse information as variance, as R's glm does."""
    if segments.weights is not None:  # weights say nothing of the variance, so it is a sandwich
        return ratio(score, segments.each(segments.mean(information)))
    size = segments.size
    squares = segments.sum(score**2) * segments.sum(information)
    return score * segments.each(np.sqrt(ratio(size * np.maximum(size - 1, 0), squares)))


def _over_classes(compute: Callable[[Floats, Bools], Floats], segments: Segments) -> Floats:
    total = np.zeros(1)
    for k in segments.judged:
        p = np.clip(segments.proba[:, k], EPSILON, 1 - EPSILON)
        total = total + compute(np.log(p / (1 - p)), segments.y == k)
    return total / len(segments.judged)


def _probability(log_odds: Floats) -> Floats:
    return np.asarray((1 + np.tanh(log_odds / 2)) / 2)


def _only_differs_between_splits(segments: Segments, x: Floats) -> bool:
    """As the baseline's predictions do. A slope through them would measure the splitting."""
    same_split = np.diff(segments.predictions.split) == 0
    return bool(same_split.any() and not np.diff(x)[same_split].any())


def _line(segments: Segments, x: Floats, event: Bools) -> tuple[Floats, Floats]:
    """The fitted log odds at the mean of x, and the slope, by Newton's method."""
    (low1, high1), (low0, high0) = segments.extremes(x, event), segments.extremes(x, ~event)
    # Without overlap between the classes the likelihood has no maximum.
    defined = (low1 < high0) & (low0 < high1) & (not _only_differs_between_splits(segments, x))
    height, rise = np.zeros(segments.count), np.where(defined, 0.0, np.nan)
    x = segments.centred(x)
    for _ in range(100):
        p = _probability(segments.each(height) + segments.each(rise) * x)
        w = p * (1 - p)
        g0, g1 = segments.sum(event - p), segments.sum((event - p) * x)
        h00, h01, h11 = segments.sum(w), segments.sum(w * x), segments.sum(w * x * x)
        step = ratio(h00 * g1 - h01 * g0, h00 * h11 - h01**2)
        height, rise = height + ratio(g0 - h01 * step, h00), rise + step
        moving = np.abs(step) > 1e-9 * (1 + np.abs(rise))
        if not moving.any():
            break
    return height, np.where(moving, np.nan, rise)


def _shift(segments: Segments, x: Floats, event: Bools) -> Floats:
    """The shift that makes predicted and observed events equal in number, by bisection."""
    events = segments.sum(event)
    shift, step = np.zeros(segments.count), 2 * LOG_LOSS_CEILING
    while step > 1e-10:
        step /= 2
        shift += step * np.sign(events - segments.sum(_probability(x + segments.each(shift))))
    return np.where((events > 0) & (segments.sum(~event) > 0), shift, np.nan)
