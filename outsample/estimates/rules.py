"""From what was accumulated to one figure per rule."""

from typing import NamedTuple

import numpy as np

from outsample.estimates.bootstrap import bootstrap_rules
from outsample.fitting.accumulator import Accumulator
from outsample.metrics.metric import Metric
from outsample.metrics.segments import count_defined, mean_defined


class RuleValue(NamedTuple):
    value: float
    splits: int  # how many splits it rests on


def figures(
    metric: Metric, held_out: Accumulator, wanted: str | None
) -> tuple[dict[str, RuleValue], str]:
    """Each rule's figure, and the headline rule. `wanted` is a bootstrap's `headline`."""
    values = held_out.values["test"][metric.name]
    mean = RuleValue(mean_defined(values), count_defined(values))
    pooled = held_out.pooled[metric.name]
    if metric.needs == "estimator" and not count_defined(pooled):
        return {"mean": mean}, "mean"
    if held_out.splits.traits.with_replacement and not held_out.model.given:
        rules = {rule: RuleValue(*each) for rule, each in bootstrap_rules(metric, held_out).items()}
        return rules, wanted or ("loo_boot" if metric.per_row else "oob")
    counted = ~np.isnan(pooled)[held_out.splits.repeat]
    counted[list(held_out.errors)] = False
    rules = {"pooled": RuleValue(mean_defined(pooled), int(counted.sum()))}
    if held_out.model.given and held_out.dataset.time is None:
        return rules, "pooled"  # its predictions are one model's, whatever the split
    if mean.splits and np.median(held_out.test_rows) >= metric.rows_for_mean:
        rules["mean"] = mean
        if metric.needs == "ranking" and held_out.pairs is not None:
            rules["weighted"] = RuleValue(mean_defined(values, held_out.pairs), mean.splits)
            return rules, "weighted"
    return rules, metric.headline if metric.headline in rules else "pooled"
