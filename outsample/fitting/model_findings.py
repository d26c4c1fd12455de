"""Findings that follow from how the models are defined, before any fit."""

from collections.abc import Iterator

from outsample.core.finding import Finding
from outsample.fitting.plan import Plan
from outsample.metrics.catalog import METRICS
from outsample.models.parts import Part


def model_findings(plan: Plan) -> Iterator[Finding]:
    dataset = plan.dataset
    ordered = dataset.time is not None
    copies = any(method.splits.traits.with_replacement for method in plan.methods.values())
    one_at_a_time = [
        name
        for name, method in plan.methods.items()
        if not ordered and len(first := method.splits.first) > 1 and first.test_sizes.max() == 1
    ]
    for name, model in plan.models.items():
        if lacking := [metric.name for metric in plan.metrics if not model.gives(metric)]:
            gives = "no probabilities" if model.gives(METRICS["accuracy"]) else "only a score"
            yield Finding(
                "metric_unavailable",
                f"{name} gives {gives}, so it has no {' or '.join(lacking)}.",
            )
        if model.came_fitted:
            yield Finding(
                "refitted",
                f"{name} was given already fitted, but is refitted in each split, so its figures "
                "are those of new fits. To score it as it is, give it as {frozen: ...}.",
            )
        fitted = model.kind != "baseline" and not model.given
        if dataset.weights is not None and fitted and not model.weight_options:
            yield Finding(
                "weights_ignored",
                f"{name} takes no weights, so it is fitted as if all rows counted equally. "
                "It is scored with them.",
            )
        # The folds on which `lasso` chooses its penalty are ours, unless the user has set them.
        ours = model.built_in and "cv" not in model.config.params
        splitting = [each for each in model.own_splitting if not (ours and each.endswith("cv"))]
        if (ordered or copies or dataset.groups is not None) and splitting:
            changes = [
                f"{each} is {'given 5 folds that keep them' if each.endswith('cv') else 'off'}"
                for each in splitting
            ]
            yield Finding(
                "inner_splitting",
                f"{name} splits its training rows at random by itself. Where that would break up "
                f"groups, copies or time order, its {' and '.join(changes)}.",
            )
        variants = model.candidates or [model]
        if not model.built_in and any(Part.of(v.estimator).holds_fitted_part for v in variants):
            yield Finding(
                "frozen_part",
                f"{name} holds a part that was fitted beforehand and is not refitted in each "
                "split. If that part was fitted on any of these rows, the figures are too good. "
                "Evaluate on rows that it never saw, or pass it unfitted.",
            )
        if (
            dataset.classes
            and one_at_a_time
            and any(Part.of(variant.estimator).balances_classes for variant in variants)
        ):
            yield Finding(
                "loo_class_counts",
                f"{name} weights or samples rows by class counts. Under {one_at_a_time[0]}, the "
                "class that is one row short is the held-out row's, so even noise can score "
                "perfectly. Use kfold, or fixed class weights.",
            )
