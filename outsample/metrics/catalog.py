"""Every metric, declared once. Estimates, intervals and reports read these declarations."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np

from outsample.core.arrays import Floats
from outsample.metrics import calibration, confusion, no_information, probabilities, ranking, values
from outsample.metrics.segments import Counts, Segments, Truth, ratio

Needs = Literal["labels", "ranking", "probabilities", "values", "estimator"]
# The form of a metric's interval; see outsample.estimates.scales.
Scale = Literal[
    "proportion", "area", "correlation", "probability_loss", "error", "explained", "real"
]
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
    of_influence: PerSegments | None = None  # by default, `per_row` less its mean
    from_mean: Callable[[Any, Truth], Any] = lambda mean, truth: mean  # from the mean of `per_row`
    per_row_is_loss: bool = True
    no_information: Callable[[Segments], float] | None = None  # by default, from permutations
    fractions: Callable[[Counts], confusion.Fractions] | None = None  # if it is a mean of shares
    headline: Literal["pooled", "mean"] = "pooled"
    rows_for_mean: int = 1  # the mean over splits is left out if test sets are smaller
    ideal: float = np.nan
    error: str = ""  # if it is 1 - an error over a reference's error: that error's name
    fixed_for_baseline: bool = False  # whether a constant prediction's value is known in advance
    scorer: Any = None

    def compute(self, segments: Segments) -> Floats:
        """The value on each segment; NaN where it is undefined."""
        if self.of_segments:
            return self.of_segments(segments)
        assert self.per_row
        return np.asarray(self.from_mean(segments.mean(self.per_row(segments)), segments.truth))

    def influence(self, segments: Segments) -> Floats:
        """A value for each prediction, such that its segment's figure moves as their mean does.

        They add up to 0 in each segment. Every interval and test is made from them.
        """
        if self.of_influence:
            return self.of_influence(segments)
        assert self.per_row
        return segments.centred(self.per_row(segments))

    def ceiling(self, truth: Truth) -> float:
        """The top of its range. For two classes, Brier's score counts only one of them."""
        return 1 if self.name == "brier" and truth.classes == 2 else self.range[1]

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


def _of_counts(
    name: str, of_counts: confusion.OfCounts, scale: Scale = "correlation", **more: Any
) -> Metric:
    return Metric(
        name,
        "labels",
        True,
        _UNIT if scale == "proportion" else (-1.0, 1.0),
        scale,
        lambda segments: of_counts(segments.confusion),
        of_influence=partial(confusion.influence, of_counts),
        rows_for_mean=2,
        **more,
    )


def _share(name: str, fractions: Callable[[Counts], confusion.Fractions], **more: Any) -> Metric:
    macro = partial(confusion.macro, fractions)
    return _of_counts(name, macro, "proportion", fractions=fractions, **more)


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


def _calibration(name: str, compute: PerSegments, **more: Any) -> Metric:
    return Metric(name, "probabilities", None, _REAL, "real", compute, rows_for_mean=2, **more)


_true_class = probabilities.true_class_probability

METRICS: dict[str, Metric] = {
    metric.name: metric
    for metric in (
        _hit_rate("accuracy", "labels", confusion.correct, confusion.correct),
        _hit_rate("expected_accuracy", "probabilities", _true_class, _true_class),
        _hit_rate("sampled_accuracy", "probabilities", probabilities.drawn_correct, _true_class),
        _share("balanced_accuracy", confusion.recall_of_each, fixed_for_baseline=True),
        _share("precision", confusion.precision),
        _share("recall", confusion.recall, fixed_for_baseline=True),
        _share("specificity", confusion.specificity, fixed_for_baseline=True),
        _share("npv", confusion.npv),
        _share("f1", confusion.f1),
        _of_counts("mcc", confusion.mcc, fixed_for_baseline=True),
        _of_counts("kappa", confusion.kappa, fixed_for_baseline=True),
        _area(
            "roc_auc",
            ranking.roc_auc,
            of_influence=ranking.roc_auc_influence,
            no_information=lambda segments: 0.5,
            fixed_for_baseline=True,
        ),
        _area(
            "average_precision",
            ranking.average_precision,
            of_influence=ranking.average_precision_influence,
        ),
        _probability_loss("log_loss", probabilities.log_loss, probabilities.LOG_LOSS_CEILING),
        _probability_loss("brier", probabilities.brier, 2.0),
        _calibration(
            "calibration_slope",
            calibration.slope,
            of_influence=calibration.slope_influence,
            ideal=1.0,
        ),
        _calibration(
            "calibration_intercept",
            calibration.intercept,
            of_influence=calibration.intercept_influence,
            ideal=0.0,
        ),
        _error(
            "rmse",
            values.squared_error,
            no_information.squared_error,
            of_influence=values.rmse_influence,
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
            of_influence=values.r2_influence,
            fixed_for_baseline=True,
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
            of_influence=values.skill_influence,
            fixed_for_baseline=True,
        ),
    )
}


def scorer_metric(name: str, scorer: Any = None) -> Metric:
    """A scikit-learn scorer. It keeps its sign, so higher is better, and has the mean rule only."""
    return Metric(name, "estimator", True, _REAL, None, headline="mean", scorer=scorer)


def metric_named(name: str) -> Metric:
    """The declaration behind a name in a Result. Any other name was a scorer's."""
    return METRICS.get(name) or scorer_metric(name)
