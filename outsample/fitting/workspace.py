"""What a process works out once for a method, and then shares between its batches."""

from functools import cached_property
from threading import Event

from outsample.fitting.plan import MethodPlan, Plan
from outsample.metrics.catalog import METRICS, Metric
from outsample.metrics.segments import Truth
from outsample.models.model import Model
from outsample.models.shortcuts.basis import Basis
from outsample.models.shortcuts.matching import Shortcut, find_shortcut
from outsample.splits.heats import Heats, heats


class Workspace:
    def __init__(self, plan: Plan, method: MethodPlan, stopped: Event) -> None:
        self.plan, self.method, self.dataset = plan, method, method.dataset
        self.stopped = stopped  # set when nobody waits for the batch at work any more
        self.seed = plan.settings.seed
        self.classes = len(self.dataset.classes)
        self.truth = Truth(self.dataset.y, self.classes, self.dataset.positive, self.seed)
        self.scorers = [metric for metric in plan.metrics if metric.needs == "estimator"]
        self.needs_estimators = bool(self.scorers) or method.keeps_model
        self._shortcuts: dict[tuple[Model, int], Shortcut | None] = {}
        self._heats: tuple[object, Heats] | None = None

    @cached_property
    def metrics(self) -> list[Metric]:
        """The plan's, and those that intervals and findings rest on."""
        basic = ("accuracy",) if self.classes else ("mse", "mae")
        asked = {metric.name for metric in self.plan.metrics}
        return [*self.plan.metrics, *(METRICS[name] for name in basic if name not in asked)]

    @cached_property
    def basis(self) -> Basis:
        return Basis.of(self.method.table.encoded, self.dataset.y, self.classes)

    def heats(self, outer: range, extra: bool) -> Heats:
        """The inner splits of the race for those splits. Only the latest is kept."""
        if (kept := self._heats) is None or kept[0] != (outer, extra):
            splits, gap = self.method.splits_of(extra), self.method.gap
            kept = self._heats = (
                (outer, extra),
                heats(splits, outer, self.dataset.layout, self.seed, gap),
            )
        return kept[1]

    def shortcut(self, model: Model, asked: int) -> Shortcut | None:
        """For splits that each predict about `asked` rows."""
        if self.needs_estimators:
            return None
        key = (model, 1 << (asked - 1).bit_length())
        if key not in self._shortcuts:
            self._shortcuts[key] = find_shortcut(model, self.dataset, self.method.table, key[1])
        return self._shortcuts[key]
