"""Findings that follow from the plan, before any fit."""

from collections.abc import Iterator

import numpy as np

from outsample.core.finding import Finding
from outsample.data.names import quoted
from outsample.fitting.method_plan import MethodPlan
from outsample.fitting.metric_choice import share_testing_every_class
from outsample.fitting.model_findings import model_findings
from outsample.fitting.plan import Plan
from outsample.models.preprocess import level_cap

RARE_ROWS = 10
# Splits that are drawn to see whether they starve a class: fewer on a long table.
LOOKED_AT_CELLS = 2_000_000


def planned_findings(plan: Plan) -> Iterator[Finding]:
    """The table's own come first."""
    yield from plan.whole.findings
    yield from _many_levels(plan)
    if plan.dataset.classes:
        yield from _rare_classes(plan)
        for method in plan.methods.values():
            yield from _starved_classes(plan, method)
            yield from _leave_one_out(plan, method)
    yield from model_findings(plan)


def _many_levels(plan: Plan) -> Iterator[Finding]:
    if any(model.preprocess for model in plan.models.values()):
        levels = {i: len(each) for i, each in plan.table.columns.levels.items()}
        cap = level_cap(len(plan.dataset), list(levels.values())) if levels else 0
        for name, count in ((plan.dataset.features[i], count) for i, count in levels.items()):
            if count > cap:
                yield Finding(
                    "many_levels",
                    f'"{name}" has {count:,} levels. Each split encodes only its most frequent '
                    f"ones, about {cap:,}, and takes the others as unseen.",
                    name,
                )


def _rare_classes(plan: Plan) -> Iterator[Finding]:
    dataset = plan.dataset
    counts = np.bincount(dataset.y, minlength=len(dataset.classes))
    folds = [len(m.splits.first) for m in plan.methods.values() if m.splits.traits.is_kfold]
    least = max([RARE_ROWS, *folds])
    if len(rare := np.flatnonzero(counts < least)):
        rare = rare[np.argsort(counts[rare], kind="stable")]
        listed = ", ".join(f"{quoted([dataset.classes[k]])} ({counts[k]})" for k in rare[:5])
        more = f" and {len(rare) - 5} more" if len(rare) > 5 else ""
        yield Finding(
            "rare_class",
            f"Classes with fewer than {least} rows: {listed}{more}. Figures for them are unsteady, "
            "and undefined in splits that test none. Add rows, or merge classes.",
            dataset.target,
        )


def _starved_classes(plan: Plan, method: MethodPlan) -> Iterator[Finding]:
    """A class is starved if a split lacks it, or tests under half of its fair share."""
    dataset, splits, classes = plan.dataset, method.splits, len(plan.dataset.classes)
    if not splits.traits.holds_out:
        return
    shares = np.bincount(dataset.y, minlength=classes) / len(dataset)
    repeats = min(splits.repeats, max(1, LOOKED_AT_CELLS // len(dataset)), 50)
    block = splits.block(0, splits.starts[repeats])
    starved = block.train_counts(dataset.y, classes) == 0
    cause = "has no training rows"
    if not starved.any() and not (splits.traits.leaves_one_out or splits.traits.with_replacement):
        fair = block.test_sizes[:, None] * shares
        starved = (block.test_counts(dataset.y, classes) < fair / 2) & (fair >= 1)
        cause = "has under half of its share of the test rows"
    if starved.any():
        label = int(starved.sum(axis=0).argmax())
        message = f"Under {method.name}, the class {quoted([dataset.classes[label]])} {cause}"
        if len(splits) > 1:
            message += f" in {starved[:, label].sum()} of {len(block)} splits"
            message += " looked at" if repeats < splits.repeats else ""
        message += ", which distorts the figures."
        if splits.resolved.get("stratify") is False:
            message += " Set stratify: true."
        yield Finding("starved_class", message, dataset.target)


def _leave_one_out(plan: Plan, method: MethodPlan) -> Iterator[Finding]:
    first = method.splits.first
    ranks = len(first) > 1 and any(metric.needs == "ranking" for metric in plan.metrics)
    if ranks and (
        np.median(first.test_sizes) < 2
        or not share_testing_every_class(method.splits, plan.dataset)
    ):
        yield Finding(
            "loo_auc",
            f"Under {method.name}, test sets lack a class, so ranking metrics pool scores from "
            "different fits. That biases them low: under leave-one-out a constant model gets an "
            "AUC of 0. Use kfold with few folds.",
        )
    if first.test_sizes.max() > 1 or not method.splits.traits.leaves_one_out:
        return
    largest = np.sort(np.bincount(plan.dataset.y))[-2:]
    if np.ptp(largest) <= 1 and any(model.kind == "baseline" for model in plan.models.values()):
        yield Finding(
            "loo_baseline",
            f"Under {method.name}, leaving a row out makes its class the minority, so the "
            "baseline scores far below chance. Use kfold to judge against the baseline.",
        )
