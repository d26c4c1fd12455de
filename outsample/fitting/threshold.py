"""`threshold: tune`: the cut-off is chosen on inner folds, as `TunedThresholdClassifierCV` does."""

import numpy as np

from outsample.core.arrays import Floats, Ints
from outsample.fitting.fits import Fits
from outsample.fitting.metric_choice import threshold_metric
from outsample.fitting.predicting import Order, predict
from outsample.fitting.workspace import Workspace
from outsample.metrics.metric import Metric
from outsample.metrics.segments import Predictions, Truth
from outsample.models.model import Model
from outsample.splits.derived import inner_folds

THRESHOLDS = 100


def tuned_threshold(space: Workspace, model: Model, train: Ints) -> float:
    """Raises ValueError if an inner fit fails."""
    metric, truth = threshold_metric(space.plan.metrics), space.truth
    folds = inner_folds(space.dataset.layout.take(train), space.seed, space.method.gap)
    block = folds.within(train, len(space.dataset))
    fits = Fits.empty(model, space.classes, block)
    order = Order(model, np.ones(len(block), dtype=bool), fits)
    predict(space, [order], block, block, space.method.alone, searching=True)
    if fits.errors:
        raise ValueError(next(iter(fits.errors.values())))
    assert metric and fits.output.proba is not None
    risk = fits.output.proba[:, truth.positive]
    common, merits = np.linspace(risk.min(), risk.max(), THRESHOLDS), np.zeros(THRESHOLDS)
    for i, own in enumerate(np.split(risk, block.bounds[1:-1])):
        cuts = np.linspace(own.min(), own.max(), THRESHOLDS)
        merits += np.interp(common, cuts, _merits(metric, truth, block.test(i), own, cuts))
    best = np.argmax(np.isclose(merits, merits.max(), rtol=1e-11, atol=0))
    # Copies of a row may get the very probability that an end of the range was taken from.
    return float(np.round(common[best] - 1e-9, 12))


def _merits(metric: Metric, truth: Truth, rows: Ints, risk: Floats, cuts: Floats) -> Floats:
    """At each cut. The rows are first summed up as the four cells of its confusion matrix."""
    assert truth.positive is not None
    passed, weights = np.searchsorted(cuts, risk, side="right"), truth.weights
    counts = np.bincount(
        2 * passed + truth.y[rows], None if weights is None else weights[rows], 2 * len(cuts) + 2
    ).reshape(-1, 2)
    below = np.cumsum(counts, axis=0)[:-1]
    cells = np.hstack([below, counts.sum(axis=0) - below]).ravel()
    called = np.tile(np.repeat([1 - truth.positive, truth.positive], 2), len(cuts))
    cut, summed = (
        np.arange(len(cuts)).repeat(4),
        Truth(np.arange(len(cells)) % 2, 2, truth.positive, 0, cells),
    )
    values = metric.compute(
        summed.segments(Predictions(np.arange(len(cells)), cut, called), cut, len(cuts))
    )
    return np.asarray(metric.merit(np.where(np.isnan(values), 0, values)))
