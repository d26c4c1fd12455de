"""For two classes: the decision curve and a smooth calibration curve, each with a 95% band."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit, stdtrit

from outsample.core.arrays import Floats
from outsample.estimates.influence import influence, standard_error
from outsample.estimates.measurements import Measurements, figure
from outsample.estimates.scales import FEWEST_MINORITY_ROWS, bounds
from outsample.estimates.tested import Tested
from outsample.metrics.catalog import metric_named
from outsample.splits.summary import ranking_method

THRESHOLDS = np.arange(1, 50) / 50
POINTS = 41
KNOTS = (0.05, 0.35, 0.65, 0.95)  # quantiles of the predictions, as Harrell (2015) places four
MOST_PREDICTIONS = 100_000  # a curve needs no more
FEWEST_UNITS = 10  # for a band


class CurvePoint(NamedTuple):
    """A row of `decision_curve` or `calibration_curve`."""

    model: str
    probability: float  # the threshold, or the predicted probability
    value: float  # the net benefit, or the share that comes true
    low: float
    high: float


def decision_curve(run: Measurements) -> pd.DataFrame:
    """Vickers and Elkin (2006)."""
    return _table(run, _net_benefits)


def acting_on_all(run: Measurements, model: str, thresholds: Floats) -> Floats:
    """The net benefit of acting on every row that the model was tested on."""
    method = ranking_method(run.methods)
    assert method
    tested = run.tested(model, method)
    events = np.average(tested.pooled.y == tested.truth.positive, weights=tested.pooled.weights)
    return np.asarray(events - (1 - events) * thresholds / (1 - thresholds))


def calibration_curve(run: Measurements) -> pd.DataFrame:
    return _table(run, smooth_calibration)


def _table(
    run: Measurements, points: Callable[[Measurements, str, str], Iterator[CurvePoint]]
) -> pd.DataFrame:
    method = ranking_method(run.methods)
    scored = {model for model, under, _ in run.headlines if under == method}
    rows = [
        point
        for model in run.models
        if method and len(run.classes) == 2 and model in scored - run.baselines
        if run.tested(model, method).predictions.proba is not None
        for point in points(run, model, method)
    ]
    return pd.DataFrame(rows, columns=list(CurvePoint._fields))


def _net_benefits(run: Measurements, model: str, method: str) -> Iterator[CurvePoint]:
    tested, stable = run.tested(model, method), run.are_stable(method, model)
    biased = tested.traits.with_replacement and not stable
    for threshold in THRESHOLDS:
        metric, low, high = metric_named(f"net_benefit_{threshold:g}"), np.nan, np.nan
        value = figure(metric, "pooled", tested)
        if not (biased or tested.why_not(metric, "pooled")):
            error = standard_error(influence(metric, "pooled", tested), tested, stable)
            low, high = bounds(metric, value, error, tested)
        yield CurvePoint(model, threshold, value, low, high)


def smooth_calibration(run: Measurements, model: str, method: str) -> Iterator[CurvePoint]:
    """A logistic regression of the outcome on a natural spline of the predicted log odds.

    There is none for a model with only a few distinct probabilities.
    """
    tested = _thinned(run.tested(model, method))
    segments, positive = tested.pooled, tested.truth.positive
    odds = logit(np.clip(segments.proba[:, positive], 1e-3, 1 - 1e-3))
    knots = np.quantile(odds, KNOTS)
    if tested.minority < 2 * FEWEST_MINORITY_ROWS or np.diff(knots).min() < 1e-3:
        return
    basis, event = _spline(odds, knots), segments.y == positive
    weights = segments.weighted(np.ones(len(odds))) / segments.size * len(odds)
    slopes, ridge = np.zeros(basis.shape[1]), 1e-3 * np.eye(basis.shape[1])
    for _ in range(30):
        p = expit(basis @ slopes)
        information = (basis.T * (weights * p * (1 - p))) @ basis + ridge
        step = np.linalg.solve(information, basis.T @ (weights * (event - p)) - ridge @ slopes)
        slopes += step
        if np.abs(step).max() < 1e-8:
            break
    else:
        return
    lowest, highest = expit(np.quantile(odds, [0.01, 0.99]))
    grid = np.linspace(lowest, highest, POINTS)
    at = _spline(logit(grid), knots)
    # A sandwich over units, since repeats and the rows of a group are not independent.
    cells, scores = tested.cells, basis.T * (weights * (event - p))
    by_unit = np.array([cells.by_unit(cells.sum(each)) for each in scores])
    spread = np.linalg.solve(information, np.linalg.solve(information, by_unit @ by_unit.T).T)
    half = np.sqrt(np.sum(at @ spread * at, axis=1)) * stdtrit(cells.units - 1, 0.975)
    if cells.units < FEWEST_UNITS:
        half[:] = np.nan
    for x, centre, reach in zip(grid, at @ slopes, half, strict=True):
        yield CurvePoint(model, x, *expit([centre, centre - reach, centre + reach]))


def _thinned(tested: Tested) -> Tested:
    step = -(-len(tested.predictions) // MOST_PREDICTIONS)
    keep = np.random.default_rng(0).integers(step, size=len(tested.truth.y)) == 0
    return tested.where(keep[tested.predictions.row])


def _spline(x: Floats, knots: Floats) -> Floats:
    """A restricted cubic spline's columns. It is straight beyond its outer knots."""
    x, knots = ((each - knots[0]) / np.ptp(knots) for each in (x, knots))
    cubes = np.maximum(x[:, None] - knots, 0) ** 3
    bends = (cubes[:, :-1] - cubes[:, -1:]) / (knots[-1] - knots[:-1])
    return np.column_stack([np.ones(len(x)), x, bends[:, :-1] - bends[:, -1:]])
