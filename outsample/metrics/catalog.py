"""Every metric, declared once. Estimates, intervals and reports read these declarations."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np

from outsample.core.arrays import Floats
from outsample.metrics import confusion, no_information, probabilities, ranking, values
from outsample.metrics.segments import Segments, Truth, ratio

Needs = Literal["labels", "ranking", "probabilities", "values", "estimator"]
# The form of a metric's interval; see outsample.estimates.scales.
Scale = Literal["proportion", "area", "correlation", "probability_loss", "error", "explained"]
PerSegments = Callable[[Segments], Floats]


@dataclass(frozen=True)
class Metric:
    name: str
    needs: Needs
    higher: bool | None  # whether higher is better; None if it is best near `ideal`
    range: tuple[float, float]
    scale: Scale | None
    of_segments: PerSegments | None = None  # by default, the mean of `per_row`
    per_row: PerSegments | None = None
    from_mean: Callable[[Any, Truth], Any] = lambda mean, truth: mean  # from the mean of `per_row`
    per_row_is_loss: bool = True
    no_information: Callable[[Segments], float] | None = None  # by default, from permutations
    fractions: Callable[[Segments], confusion.Fractions] | None = None  # if it is a mean of shares
    headline: Literal["pooled", "mean"] = "pooled"
    rows_for_mean: int = 1  # the mean over splits is left out if test sets are smaller
    ideal: float = np.nan
    error: str = ""  # if it is 1 - an error over a reference's error: that error's name
    scorer: Any = None

    def compute(self, segments: Segments) -> Floats:
        """The value on each segment; NaN where it is undefined."""
        if self.of_segments:
            return self.of_segments(segments)
        assert self.per_row
        return np.asarray(self.from_mean(segments.mean(self.per_row(segments)), segments.truth))

    def merit(self, value: Any) -> Any:
        """The value, turned so that larger is better."""
        if self.higher is None:
            return -abs(value - self.ideal)
        return value if self.higher else -value


_UNIT, _POSITIVE, _REAL = (0.0, 1.0), (0.0, np.inf), (-np.inf, np.inf)


def _hit_rate(name: str, needs: Needs, per_row: PerSegments, expected: PerSegments) -> Metric:
    chance = partial(no_information.by_class, expected)
    return Metric(
        name,
        needs,
        True,
        _UNIT,
        "proportion",
        per_row=per_row,
        per_row_is_loss=False,
        no_information=chance,
    )


def _share(name: str, fractions: Callable[[Segments], confusion.Fractions]) -> Metric:
    macro = partial(confusion.macro, fractions)
    return Metric(
        name, "labels", True, _UNIT, "proportion", macro, fractions=fractions, rows_for_mean=2
    )


def _area(name: str, compute: PerSegments, **more: Any) -> Metric:
    return Metric(
        name, "ranking", True, _UNIT, "area", compute, headline="mean", rows_for_mean=2, **more
    )


def _probability_loss(name: str, per_row: PerSegments, ceiling: float) -> Metric:
    return Metric(
        name,
        "probabilities",
        False,
        (0.0, ceiling),
        "probability_loss",
        per_row=per_row,
        no_information=partial(no_information.by_class, per_row),
    )


def _error(
    name: str, per_row: PerSegments, chance: Callable[[Segments], float], **more: Any
) -> Metric:
    return Metric(
        name, "values", False, _POSITIVE, "error", per_row=per_row, no_information=chance, **more
    )


def _calibration(name: str, compute: PerSegments, ideal: float) -> Metric:
    return Metric(name, "probabilities", None, _REAL, None, compute, ideal=ideal, rows_for_mean=2)


_true_class = probabilities.true_class_probability

METRICS: dict[str, Metric] = {
    metric.name: metric
    for metric in (
        _hit_rate("accuracy", "labels", confusion.correct, confusion.correct),
        _hit_rate("expected_accuracy", "probabilities", _true_class, _true_class),
        _hit_rate("sampled_accuracy", "probabilities", probabilities.drawn_correct, _true_class),
        _share("balanced_accuracy", confusion.recall_of_each),
        _share("precision", confusion.precision),
        _share("recall", confusion.recall),
        _share("specificity", confusion.specificity),
        _share("npv", confusion.npv),
        _share("f1", confusion.f1),
        Metric("mcc", "labels", True, (-1.0, 1.0), "correlation", confusion.mcc, rows_for_mean=2),
        Metric(
            "kappa", "labels", True, (-1.0, 1.0), "correlation", confusion.kappa, rows_for_mean=2
        ),
        _area("roc_auc", ranking.roc_auc, no_information=lambda segments: 0.5),
        _area("average_precision", ranking.average_precision),
        _probability_loss("log_loss", probabilities.log_loss, probabilities.LOG_LOSS_CEILING),
        _probability_loss("brier", probabilities.brier, 2.0),
        _calibration("calibration_slope", probabilities.calibration_slope, ideal=1.0),
        _calibration("calibration_intercept", probabilities.calibration_intercept, ideal=0.0),
        _error(
            "rmse",
            values.squared_error,
            no_information.squared_error,
            from_mean=lambda mse, truth: np.sqrt(mse),
            rows_for_mean=2,  # on single rows it would be the MAE
        ),
        _error("mse", values.squared_error, no_information.squared_error),
        _error("mae", values.absolute_error, no_information.absolute_error),
        _error("mape", values.relative_error, no_information.relative_error),
        Metric(
            "r2",
            "values",
            True,
            (-np.inf, 1.0),
            "explained",
            values.r2,
            per_row=values.squared_error,
            from_mean=lambda mse, truth: 1 - ratio(mse, truth.variance),
            no_information=no_information.squared_error,
            rows_for_mean=10,
            error="mse",
        ),
        Metric(
            "skill",
            "values",
            True,
            (-np.inf, 1.0),
            "explained",
            values.skill,
            rows_for_mean=2,
            error="mae",
        ),
    )
}


def scorer_metric(name: str, scorer: Any = None) -> Metric:
    """A scikit-learn scorer. It keeps its sign, so higher is better, and has the mean rule only."""
    return Metric(name, "estimator", True, _REAL, None, headline="mean", scorer=scorer)


def metric_named(name: str) -> Metric:
    """The declaration behind a name in a Result. Any other name was a scorer's."""
    return METRICS.get(name) or scorer_metric(name)
