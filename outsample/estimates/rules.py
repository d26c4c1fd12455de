"""From a tally to one figure per rule."""

from typing import NamedTuple

import numpy as np

from outsample.estimates.bootstrap import bootstrap_rules
from outsample.fitting.accumulator import Accumulator
from outsample.metrics.catalog import Metric
from outsample.metrics.segments import count_defined, mean_defined


class RuleValue(NamedTuple):
    value: float
    splits: int  # how many splits it rests on


def figures(
    metric: Metric, tally: Accumulator, wanted: str | None
) -> tuple[dict[str, RuleValue], str]:
    """Each rule's figure, and the headline rule. `wanted` is a bootstrap's `headline`."""
    values = tally.values["test"][metric.name]
    mean = RuleValue(mean_defined(values), count_defined(values))
    if metric.needs == "estimator":
        return {"mean": mean}, "mean"
    if tally.splits.design == "bootstrap":
        rules = {rule: RuleValue(*each) for rule, each in bootstrap_rules(metric, tally).items()}
        return rules, wanted or ("loo_boot" if metric.per_row else "oob")
    pooled = tally.pooled[metric.name]
    counted = ~np.isnan(pooled)[tally.splits.repeat]
    counted[list(tally.errors)] = False
    rules = {"pooled": RuleValue(mean_defined(pooled), int(counted.sum()))}
    if mean.splits and np.median(tally.test_rows) >= metric.rows_for_mean:
        rules["mean"] = mean
    return rules, metric.headline if metric.headline in rules else "pooled"
