"""Findings that follow from how the models are defined, before any fit."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from outsample.core.finding import Finding

if TYPE_CHECKING:
    from outsample.fitting.plan import Plan


def model_findings(plan: "Plan") -> Iterator[Finding]:
    dataset = plan.dataset
    ordered = dataset.time is not None
    copies = any(method.splits.design == "bootstrap" for method in plan.methods.values())
    for label, model in plan.models.items():
        if lacking := [metric.name for metric in plan.metrics if not model.gives(metric)]:
            yield Finding(
                "metric_unavailable",
                f"{label} gives no probabilities, so it has no {' or '.join(lacking)}.",
            )
        if (ordered or copies or dataset.groups is not None) and (names := model.own_splitting):
            changes = [
                f"{name} is {'given 5 folds that keep them' if name.endswith('cv') else 'off'}"
                for name in names
            ]
            yield Finding(
                "inner_splitting",
                f"{label} splits its training rows at random by itself. Where that would break up "
                f"groups, copies or time order, its {' and '.join(changes)}.",
            )
