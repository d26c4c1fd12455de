"""What a batch's predictions depend on. Two batches share a key only if all of it is equal."""

from dataclasses import fields
from hashlib import sha256
from typing import Any

from outsample.data.digest import digest
from outsample.fitting.batches import Batch
from outsample.fitting.method_plan import MethodPlan
from outsample.fitting.metric_choice import threshold_metric
from outsample.fitting.plan import Plan
from outsample.models.model import Model
from outsample.system.pickling import Fingerprint, fingerprint


class Keys:
    """One run's keys. They are made before the first fit, which may change the user's objects."""

    def __init__(self, plan: Plan) -> None:
        self.models = {name: _of_model(plan, model) for name, model in plan.models.items()}
        data = {id(plan.whole): plan.digest}
        if plan.dataset is not plan.whole:
            data[id(plan.dataset)] = digest(plan.dataset)
        self._methods = {
            name: repr([data[id(method.dataset)], *_of_method(method), plan.settings.seed])
            for name, method in plan.with_test.items()
        }

    def of(self, batch: Batch) -> str:
        place = batch.extra, batch.start, batch.stop, batch.alone, batch.heat, batch.choices
        text = f"{self._methods[batch.method]} {self.models[batch.model].digest} {place}"
        return sha256(text.encode()).hexdigest()[:32]


def _of_method(method: MethodPlan) -> list[Any]:
    splits = method.splits
    which: Any
    if splits.seeded:
        # A repeat follows from the options, the seed and its own number, however many follow it.
        options = method.config.model_dump() | splits.resolved
        which = {k: v for k, v in options.items() if k not in ("repeats", "interval", "headline")}
    else:
        # The fingerprint joins the training sets end to end, so their sizes are needed too.
        sizes = [splits.draw(repeat).train_sizes.tolist() for repeat in range(splits.repeats)]
        which = splits.fingerprint, sha256(repr(sizes).encode()).hexdigest()
    named_groups = method.dataset.group is not None
    return [which, splits.traits.with_replacement, method.every_row, method.gap, named_groups]


def _of_model(plan: Plan, model: Model) -> Fingerprint:
    """Metrics and the threshold count only where they act during a fit."""
    scorers = {metric.name: metric.scorer for metric in plan.metrics if metric.scorer}
    tuned_by = plan.metrics[0] if model.candidates else None
    sees_labels = scorers or (tuned_by and tuned_by.needs == "labels")
    cut_by = threshold_metric(plan.metrics) if model.tunes_threshold else None
    return fingerprint(
        [
            _definition(model),
            scorers,
            tuned_by and tuned_by.name,
            plan.season if tuned_by and tuned_by.name == "skill" else None,
            cut_by and cut_by.name,
            model.threshold if sees_labels else None,
            dict(plan.sklearn_config),
        ]
    )


def _definition(model: Model) -> list[Any]:
    """All but its name and its config, which is only how the user spelled it."""
    skipped = ("name", "config", "candidates", "came_fitted")
    own = [getattr(model, each.name) for each in fields(model) if each.name not in skipped]
    return [*own, *map(_definition, model.candidates)]
