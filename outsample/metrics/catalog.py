"""Every metric, declared once, and the names that lead to it."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from typing import Any

import numpy as np

from outsample.core.arrays import Floats
from outsample.core.errors import InputError
from outsample.metrics import calibration, confusion, no_information, probabilities, ranking, values
from outsample.metrics.metric import Metric, Needs, PerSegments, Scale
from outsample.metrics.segments import Counts, Segments, ratio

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
    name: str, per_row: PerSegments, chance: Callable[[Segments], float] | None = None, **more: Any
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
        Metric(
            "observed_over_expected",
            "expectations",
            None,
            _REAL,
            "error",
            calibration.observed_over_expected,
            of_influence=calibration.observed_over_expected_influence,
            rows_for_mean=2,
            ideal=1.0,
            two_classes=True,
        ),
        _error(
            "rmse",
            values.squared_error,
            no_information.squared_error,
            of_influence=partial(values.root_influence, values.squared_error),
            from_mean=lambda mse, truth: np.sqrt(mse),
            rows_for_mean=2,  # on single rows it would be the MAE
        ),
        _error("mse", values.squared_error, no_information.squared_error),
        _error("mae", values.absolute_error, no_information.absolute_error),
        _error("mape", values.relative_error, no_information.relative_error),
        _error(
            "rmsle",
            values.squared_log_error,
            of_influence=partial(values.root_influence, values.squared_log_error),
            from_mean=lambda mean, truth: np.sqrt(mean),
            rows_for_mean=2,
            no_negative_target=True,
        ),
        _error("poisson_deviance", values.poisson_deviance, no_negative_target=True),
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
    return declared_metric(name) or scorer_metric(name)


@lru_cache(maxsize=256)
def declared_metric(name: str) -> Metric | None:
    """A metric with options has them in its name, so equal names in two runs mean the same."""
    if name in METRICS:
        return METRICS[name]
    if re.fullmatch(rf"cost(_({'|'.join(_OUTCOMES)}){_NUMBER})+", name):
        return _cost({key: float(price) for key, price in re.findall(rf"_(..)({_NUMBER})", name)})
    family, _, option = name.rpartition("_")
    if family in _WITH_A_SHARE and re.fullmatch(_NUMBER, option) and 0 < float(option) < 1:
        return _WITH_A_SHARE[family](f"{family}_{float(option):g}", float(option))
    return None


def name_with_options(family: str, options: Any) -> str:
    """From {precision_at: 0.1} to precision_at_0.1."""
    if family == "cost":
        if not (isinstance(options, Mapping) and options and set(options) <= set(_OUTCOMES)):
            raise InputError(
                f"cost needs prices for some of {', '.join(_OUTCOMES)}: {FAMILIES[family]}."
            )
        options = "_".join(f"{key}{price}" for key, price in options.items())
    if metric := declared_metric(f"{family}_{options}"):
        return metric.name
    wanted = "numbers" if family == "cost" else "a number between 0 and 1"
    raise InputError(f"{family} needs {wanted}, as in {FAMILIES[family]}.")


def _cost(given: Mapping[str, float]) -> Metric:
    name = "_".join(["cost", *(f"{key}{given[key]:.12g}" for key in _OUTCOMES if key in given)])
    prices = np.array([given.get(key, 0.0) for key in ("tn", "fp", "fn", "tp")])
    return _bounded_mean(
        name, "labels", False, partial(confusion.cost, prices.reshape(2, 2)), prices
    )


def _net_benefit(name: str, threshold: float) -> Metric:
    gains = np.array([1, -threshold / (1 - threshold)])
    per_row = partial(probabilities.net_benefit, threshold)
    return _bounded_mean(name, "probabilities", True, per_row, gains)


def _bounded_mean(
    name: str, needs: Needs, higher: bool, per_row: PerSegments, steps: Floats
) -> Metric:
    return Metric(
        name,
        needs,
        higher,
        (float(steps.min()), float(steps.max())),
        "mean",
        per_row=per_row,
        per_row_is_loss=not higher,
        no_information=partial(no_information.by_class, per_row),
        two_classes=True,
        largest_step=float(np.abs(steps).max()),
    )


def _at_the_top(lift: bool, name: str, share: float) -> Metric:
    return Metric(
        name,
        "ranking",
        True,
        (0.0, 1 / share) if lift else _UNIT,
        "error" if lift else "proportion",
        partial(ranking.lift_at if lift else ranking.precision_at, share),
        of_influence=partial(
            ranking.lift_at_influence if lift else ranking.precision_at_influence, share
        ),
        headline="mean",
        rows_for_mean=2,
        fixed_for_baseline=True,
        two_classes=True,
        share_of_rows=share,
    )


_NUMBER = r"-?\d+\.?\d*(?:e[-+]\d+)?"
_OUTCOMES = ("fn", "fp", "tp", "tn")
_WITH_A_SHARE: dict[str, Callable[[str, float], Metric]] = {
    "precision_at": partial(_at_the_top, False),
    "lift_at": partial(_at_the_top, True),
    "net_benefit": _net_benefit,
    "pinball": lambda name, quantile: _error(name, partial(values.pinball, quantile)),
}
# The metrics that take options, each with an example.
FAMILIES = {
    "cost": "{cost: {fn: 5, fp: 1}}",
    "precision_at": "{precision_at: 0.1}",
    "lift_at": "{lift_at: 0.1}",
    "net_benefit": "{net_benefit: 0.2}",
    "pinball": "{pinball: 0.9}",
}
ALIASES = {"auc": "roc_auc", "c_statistic": "roc_auc", "sensitivity": "recall", "ppv": "precision"}


def family_of(name: str) -> str:
    """precision_at for precision_at_0.1. Any other name is its own."""
    has_options = name not in METRICS and declared_metric(name)
    return next((each for each in FAMILIES if has_options and name.startswith(each)), name)
