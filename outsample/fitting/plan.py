"""The plan: every fit that may be made."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from sklearn import get_config

from outsample.config.schema import Settings
from outsample.data.dataset import Dataset
from outsample.data.digest import digest
from outsample.fitting import derived
from outsample.fitting.method_plan import MethodPlan
from outsample.metrics.catalog import METRICS
from outsample.metrics.metric import Metric
from outsample.models.encoding import FeatureTable
from outsample.models.model import Model
from outsample.splits.rolling import Extent
from outsample.splits.test_set import TestSet


@dataclass(frozen=True, eq=False)
class Plan:
    settings: Settings
    whole: Dataset  # every row
    dataset: Dataset  # the rows that the methods split: all but the test set
    table: FeatureTable  # of `dataset`
    models: Mapping[str, Model]
    metrics: tuple[Metric, ...]
    methods: Mapping[str, MethodPlan]
    test: MethodPlan | None
    sklearn_config: Mapping[str, Any] = field(default_factory=get_config)  # it is per thread

    def fits_under(self, method: MethodPlan) -> int:
        """At most."""
        return sum(method.fits(model) for model in self.models.values())

    @property
    def fits(self) -> int:
        return sum(map(self.fits_under, self.with_test.values())) + self.fits_to_inspect

    @property
    def fits_to_inspect(self) -> int:
        return sum(
            passes * self.method(derived.derived_name(purpose)).fits(self.models[name])
            for purpose, passes in derived.PASSES.items()
            if purpose in self.settings.inspect
            for name in self.inspected_models
        )

    @property
    def inspected_models(self) -> list[str]:
        return [name for name, m in self.models.items() if m.kind != "baseline" and not m.given]

    @cached_property
    def inspected_metric(self) -> Metric:
        """The first that is not a scorer, since intervals need to know how each row moves it."""
        default = METRICS["accuracy" if self.dataset.classes else "rmse"]
        return next((each for each in self.metrics if each.needs != "estimator"), default)

    @property
    def season(self) -> Extent | None:
        """The period of the first seasonal baseline, against which `skill` is then measured."""
        return next(filter(None, (model.view.period for model in self.models.values())), None)

    @property
    def ranking(self) -> MethodPlan | None:
        return next((each for each in self.methods.values() if each.splits.traits.holds_out), None)

    @property
    def with_test(self) -> dict[str, MethodPlan]:
        """The methods, and then the test set if there is one."""
        return {**self.methods, **({self.test.name: self.test} if self.test else {})}

    @cached_property
    def final(self) -> MethodPlan:
        """The fit on every row, those of the test set included, whose model is put to use."""
        return self._on_every_row(0, self.whole, self.test.table if self.test else self.table)

    @cached_property
    def refit(self) -> MethodPlan:
        """The fit on all rows but the test set's."""
        return self._on_every_row(1, self.dataset, self.table)

    def _on_every_row(self, number: int, dataset: Dataset, table: FeatureTable) -> MethodPlan:
        config = TestSet.beside(self.settings.methods.values())
        return derived.on_every_row(derived.derived_name("final", number), config, dataset, table)

    def method(self, name: str) -> MethodPlan:
        if name in self.with_test:
            return self.with_test[name]
        (purpose, number), seed = derived.parse_name(name), self.settings.seed
        if purpose == "final":
            return self.refit if number else self.final
        assert self.ranking
        once = derived.one_pass(self.ranking, seed)
        if purpose == "importance":
            return derived.for_importance(once)
        return (derived.for_chance if purpose == "chance" else derived.for_curve)(
            once, number, seed
        )

    @cached_property
    def digest(self) -> str:
        return digest(self.whole)
