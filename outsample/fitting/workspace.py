"""What a process works out once for a method, and then shares between its batches."""

from dataclasses import dataclass, field
from functools import cached_property
from threading import Event, Lock

from outsample.data.dataset import Dataset
from outsample.fitting.method_plan import MethodPlan
from outsample.fitting.plan import Plan
from outsample.metrics.catalog import METRICS
from outsample.metrics.metric import Metric
from outsample.metrics.segments import Truth
from outsample.models.encoding import FeatureTable
from outsample.models.model import Model
from outsample.models.shortcuts.basis import Basis
from outsample.models.shortcuts.matching import Shortcut, find_shortcut
from outsample.models.view import View
from outsample.splits.heats import Heats, heats


@dataclass(eq=False)
class Material:
    """What the models with one view are fitted on."""

    dataset: Dataset
    table: FeatureTable
    _basis: Basis | None = None
    _building: Lock = field(default_factory=Lock)

    def basis(self) -> Basis:
        with self._building:
            if self._basis is None:
                data = self.dataset
                self._basis = Basis.of(self.table.encoded, data.y, len(data.classes), data.weights)
            return self._basis


class Workspace:
    def __init__(self, plan: Plan, method: MethodPlan, stopped: Event) -> None:
        self.plan, self.method, self.dataset = plan, method, method.dataset
        self.stopped = stopped  # set when nobody waits for the batch at work any more
        self.seed, data = plan.settings.seed, method.dataset
        self.classes = len(data.classes)
        self.truth = Truth(data.y, self.classes, data.positive, self.seed, data.weights)
        self.scorers = [metric for metric in plan.metrics if metric.needs == "estimator"]
        self.needs_estimators = bool(self.scorers) or method.purpose in ("final", "importance")
        self._materials = {View(): Material(data, method.table)}
        self._shortcuts: dict[tuple[Model, int], Shortcut | None] = {}
        self._heats: tuple[object, Heats] | None = None

    @cached_property
    def metrics(self) -> list[Metric]:
        """The plan's, and those that intervals and findings rest on."""
        if self.method.purpose != "estimate":
            return [self.plan.inspected_metric]
        basic = ("accuracy",) if self.classes else ("mse", "mae")
        asked = {metric.name for metric in self.plan.metrics}
        return [*self.plan.metrics, *(METRICS[name] for name in basic if name not in asked)]

    @cached_property
    def for_skill(self) -> Dataset:
        """The rows as the first seasonal baseline sees them, if there is one."""
        return self.material(View(period=self.plan.season)).dataset

    def material(self, view: View) -> Material:
        if (found := self._materials.get(view)) is None:
            dataset = view.of(self.dataset)
            table = self.method.table if view.columns is None else FeatureTable(dataset.X)
            # Each may hold a matrix as large as the table, so only the latest is kept.
            found = Material(dataset, table)
            self._materials = {View(): self._materials[View()], view: found}
        return found

    def heats(self, outer: range, extra: bool) -> Heats:
        """The inner splits of the race for those splits. Only the latest is kept."""
        if (kept := self._heats) is None or kept[0] != (outer, extra):
            splits, gap = self.method.splits_of(extra), self.method.gap
            kept = (outer, extra), heats(splits, outer, self.dataset.layout, self.seed, gap)
            self._heats = kept
        return kept[1]

    def shortcut(self, model: Model, asked: int) -> Shortcut | None:
        """For splits that each predict about `asked` rows."""
        if self.needs_estimators or model.given:
            return None
        key = (model, 1 << (asked - 1).bit_length())
        if key not in self._shortcuts:
            own = self.material(model.view)
            self._shortcuts[key] = find_shortcut(model, own.dataset, own.table, key[1])
        return self._shortcuts[key]
