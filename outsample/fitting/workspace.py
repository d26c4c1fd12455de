"""What a process works out once from a plan, and then shares between its batches."""

from functools import cached_property
from typing import TYPE_CHECKING

from outsample.metrics.catalog import METRICS, Metric
from outsample.metrics.segments import Truth
from outsample.models.model import Model
from outsample.models.shortcuts.basis import Basis
from outsample.models.shortcuts.matching import Shortcut, find_shortcut

if TYPE_CHECKING:
    from outsample.fitting.plan import Plan


class Workspace:
    def __init__(self, plan: "Plan") -> None:
        self.plan = plan
        self.dataset = dataset = plan.dataset
        self.classes = len(dataset.classes)
        self.layout = dataset.layout
        self.truth = Truth(dataset.y, self.classes, dataset.positive, plan.settings.seed)
        self.scorers = [metric for metric in plan.metrics if metric.needs == "estimator"]
        self.stopped = False  # set when nobody waits for the batch at work any more
        self._shortcuts: dict[tuple[Model, int], Shortcut | None] = {}

    @cached_property
    def metrics(self) -> list[Metric]:
        """The plan's, and those that intervals and findings rest on."""
        basic = ("accuracy",) if self.classes else ("mse", "mae")
        asked = {metric.name for metric in self.plan.metrics}
        return [*self.plan.metrics, *(METRICS[name] for name in basic if name not in asked)]

    @cached_property
    def basis(self) -> Basis:
        return Basis.of(self.plan.table.encoded, self.dataset.y, self.classes)

    def shortcut(self, model: Model, asked: int) -> Shortcut | None:
        """A scorer has to be handed a fitted estimator, which rules shortcuts out."""
        if self.scorers:
            return None
        key = (model, 1 << (asked - 1).bit_length())
        if key not in self._shortcuts:
            self._shortcuts[key] = find_shortcut(model, self.dataset, self.plan.table, key[1])
        return self._shortcuts[key]
