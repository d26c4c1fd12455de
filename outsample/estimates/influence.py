"""The one estimator behind every interval and test: a standard error from influence values.

For n units and K folds, let v be the variance between the units of their mean influence, and w the
variance of a unit's influence between repeats. v / n is the variance for a fixed model (Bayle et
al. 2020). r = (K - 1) w / v says how much the model moves with its training rows, and

    se^2 = (1 + 1.2 r / (1 + r)) v / n,

so the allowance runs from nothing for a linear model to about double for a tree.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from outsample.core.arrays import Floats
from outsample.estimates.scales import StandardError
from outsample.estimates.tested import Tested
from outsample.metrics.metric import Metric
from outsample.metrics.ranking import pairs_per_row
from outsample.metrics.segments import ratio

MOST_ALLOWANCE = 1.2
# One repeat does not show w. These are the allowances then, for one figure and for a difference.
UNSEEN, UNSEEN_IN_A_DIFFERENCE = 0.5, 1.0
# A ranking within so few groups is another thing than one across all of them.
FEW_GROUPS_IN_A_SPLIT = 5
# Where one group holds most rows, the others still say something of how groups differ.
FEWEST_DEGREES = 2.5
# With more predictions than this, only one metric's influence is kept at a time.
MOST_KEPT = 20_000


@dataclass(frozen=True, eq=False)
class Influence:
    """How a figure depends on each unit. Two models' on the same rows can be subtracted."""

    between: Floats  # for each unit; the squares add up to v / n
    within: Floats | None  # for each unit and repeat; the squares add up to w / n
    share: Floats | None  # each unit's weight in the figure; None if the units are rows
    is_difference: bool = False

    def __sub__(self, other: Self) -> "Influence":
        within = None if self.within is None or other.within is None else self.within - other.within
        return Influence(self.between - other.between, within, self.share, is_difference=True)


def influence(metric: Metric, rule: str, tested: Tested) -> Influence:
    """For the metric's figure under that rule. Intervals, tests and the winner's luck share it."""
    known: dict[tuple[str, str], Influence] = tested.influences
    if (metric.name, rule) not in known:
        if len(tested.predictions) > MOST_KEPT:
            known.clear()
        known[metric.name, rule] = _influence(metric, rule, tested)
    return known[metric.name, rule]


def _influence(metric: Metric, rule: str, tested: Tested) -> Influence:
    if metric.needs != "ranking" or rule == "pooled":
        return _by_unit(metric.influence(tested.pooled), None, tested)
    if _ranks_within_units(tested):
        return _by_unit(*_of_mean_over_splits(metric, tested, rule == "weighted"), tested)
    if tested.is_constant:  # pooled, its predictions would differ between splits
        return _by_unit(np.zeros(len(tested.predictions)), None, tested)
    # Each row is placed among all rows, since a split's own few would add noise that repeats
    # remove. In simulation, such placements show half of the model's movement.
    found = _by_unit(metric.influence(tested.pooled), None, tested)
    return found if found.within is None else replace(found, within=found.within * np.sqrt(2))


def _by_unit(values: Floats, weights: Floats | None, tested: Tested) -> Influence:
    cells, total = tested.cells, len(values) / np.sqrt(tested.share_kept)
    sums = cells.sum(values)
    between, repeats, within = cells.by_unit(sums), cells.repeats, None
    if tested.repeats > 1 and not tested.traits.leaves_one_out and repeats.max() > 1:
        scale = repeats / np.sqrt(np.maximum(repeats - 1, 1)) / total
        within = (sums - (between / np.maximum(repeats, 1))[cells.unit]) * scale[cells.unit]
    if cells.of_prediction is None:
        between *= np.sqrt(ratio(cells.units, cells.units - 1)) / total
        return Influence(between, within, None)
    share = cells.by_unit(
        cells.sum(tested.pooled.weighted(np.ones(len(values))) if weights is None else weights)
    )
    share /= share.sum() or 1
    # A large unit pulls the figure toward itself. For a group, this is the change on leaving it out
    # (MacKinnon and White 1985); for equal periods, it gives the plain t test.
    rest = np.maximum(1 - share, 0) ** (1 if tested.time is None else 0.5)
    return Influence(ratio(between, total * rest), within, share)


def _ranks_within_units(tested: Tested) -> bool:
    if tested.cells.of_prediction is None:
        return False
    few = len(tested.cells.unit) < FEW_GROUPS_IN_A_SPLIT * len(tested.splits)
    return few or tested.time is not None


def _of_mean_over_splits(metric: Metric, tested: Tested, weighted: bool) -> tuple[Floats, Floats]:
    """Each prediction's influence on a mean of per-split values, and its weight in that mean."""
    splits, split, cell = tested.by_split, tested.predictions.split, tested.cells.of_prediction
    assert cell is not None
    values = metric.compute(splits)
    weight = np.where(np.isnan(values), 0, pairs_per_row(splits) if weighted else 1)
    weight = weight / (weight.sum() or 1)
    # A unit with the share f of a split's rows is in 2f - f^2 of its pairs, and so answers for that
    # much of the split's deviation from the mean.
    own = splits.weighted(np.ones(len(split)))
    f = np.minimum(np.nan_to_num(ratio(np.bincount(cell, own)[cell], splits.size[split])), 1)
    own = own * np.nan_to_num(ratio(splits.rows, splits.size))[split]
    deviation = (values - np.nansum(weight * values))[split] * (2 - f)
    weights = (weight * len(split) / np.maximum(splits.rows, 1))[split]
    return np.where(
        weights > 0, weights * (metric.influence(splits) + own * deviation), 0
    ), weights * own


def standard_error(of: Influence, tested: Tested, stable: bool) -> StandardError:
    """`stable` says that the models hardly move with their training rows, or are not refitted."""
    squares = of.between**2
    if of.share is not None and tested.time is None:
        # The largest group's deviation can vanish by chance, but it is measured against the mean of
        # the others, and so is hardly better known than that is.
        largest = of.share.argmax()
        odds = ratio(of.share[largest], 1 - of.share[largest])
        squares[largest] = max(squares[largest], odds**2 * (squares.sum() - squares[largest]) / 2)
    v, luck, moving = float(squares.sum()), np.nan, 0.0
    if of.within is None:
        allowance = _unseen_allowance(of, tested, stable)
    else:
        w = float(of.within @ of.within)
        moves, luck = tested.train_per_test * w, float(np.sqrt(w / tested.repeats))
        allowance = MOST_ALLOWANCE * moves / (v + moves) if moves > 0 else 0
        moving = allowance / (1 + allowance)
    se = float(np.sqrt((1 + allowance) * v))
    if tested.time is not None:
        return StandardError(se, _units(of) - 1)
    carriers = 1 / float(np.sum((squares / v) ** 2)) if v > 0 else np.inf
    if of.share is None:
        df = np.inf if tested.traits.one_split else tested.rows - 1
        return StandardError(se, df, carriers, moving, luck)
    # Kish's (1965) effective number of groups.
    df = max(float(ratio(1, of.share @ of.share)) - 1, min(FEWEST_DEGREES, _units(of) - 1))
    return StandardError(se, df, carriers if of.is_difference else np.inf, moving, luck)


def _units(of: Influence) -> int:
    assert of.share is not None
    return int(np.count_nonzero(of.share))


def _unseen_allowance(of: Influence, tested: Tested, stable: bool) -> float:
    if tested.time is not None:  # each period has its own fit, so their spread shows it all
        return 0
    if tested.traits.one_split:
        return 0 if stable else UNSEEN
    if of.share is not None:
        return UNSEEN
    if of.is_difference:  # two stable models can differ by little else than their movement
        return UNSEEN_IN_A_DIFFERENCE
    return 0 if stable else UNSEEN
