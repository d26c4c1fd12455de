"""`repeats: auto`: a model gets repeats while the luck of the splits still matters."""

from collections.abc import Mapping

import numpy as np

from outsample.estimates.influence import influence, standard_error
from outsample.estimates.tables import tested_by
from outsample.fitting.accumulator import Accumulator
from outsample.fitting.driver import Driver
from outsample.metrics.catalog import METRICS

FEWEST = 2  # one repeat does not show how much a model moves
# Repeats go on while that luck adds more than this share to the standard error.
LUCK_ALLOWED = 0.05


def fit_methods(driver: Driver) -> list[Accumulator]:
    """Every model under every method, and then on the test set."""
    methods, models = driver.plan.with_test.values(), driver.plan.models
    return [each for method in methods for each in driver.fit(method, models, enough_repeats)]


def enough_repeats(so_far: Mapping[str, Accumulator]) -> dict[str, int]:
    """A policy for the driver."""
    return {name: _wanted(held_out) for name, held_out in so_far.items()}


def _wanted(held_out: Accumulator) -> int:
    splits, done = held_out.splits, held_out.repeats_done
    if not splits.stops_early or done == splits.repeats:
        return splits.repeats
    if done < FEWEST or held_out.failed or held_out.model.given:
        return max(done, FEWEST)
    # One fixed loss decides, so that the metrics that are asked for change no fit and no figure.
    name = "brier" if held_out.model.has_proba else "accuracy"
    tested, metric = tested_by(held_out), METRICS[name if held_out.dataset.classes else "mse"]
    error = standard_error(influence(metric, "pooled", tested), tested, stable=False)
    without_luck = np.sqrt(max(error.se**2 - error.luck**2, 0))
    return done + 1 if error.se > (1 + LUCK_ALLOWED) * without_luck else done
