"""The driver makes every fit of a run: resamples, the test set and the final model.

It works in rounds. A policy looks at what has been fitted so far, and says what comes next.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from outsample.core.errors import RunError
from outsample.core.finding import Finding
from outsample.fitting.accumulator import Accumulator
from outsample.fitting.batches import Batch, Choice, cut_batches
from outsample.fitting.conditions import fitting_conditions
from outsample.fitting.executors import Executor, LocalExecutor
from outsample.fitting.fit import Fitter
from outsample.fitting.method_plan import MethodPlan
from outsample.fitting.plan import Plan
from outsample.fitting.race import Race
from outsample.fitting.scoring import ScoredBatch
from outsample.fitting.store import FitStore
from outsample.fitting.workspace import Workspace
from outsample.models.fitted import FittedModel
from outsample.models.model import Model
from outsample.splits.heats import raced_together
from outsample.system.compute import Compute

# From each model's results so far, the number of repeats that each should have after the next
# round. Fitting ends when that asks for nothing new.
Policy = Callable[[Mapping[str, Accumulator]], Mapping[str, int]]


RACES_AT_ONCE = 4  # enough to keep workers busy, few enough to keep their records in memory


def every_repeat(so_far: Mapping[str, Accumulator]) -> dict[str, int]:
    return {name: each.method.splits.repeats for name, each in so_far.items()}


@dataclass(frozen=True)
class FitCounts:
    made: int = 0
    reused: int = 0


class Driver:
    def __init__(
        self,
        plan: Plan,
        compute: Compute,
        store: FitStore | None = None,
        on_batch: Callable[[ScoredBatch, int], object] | None = None,
    ) -> None:
        """`on_batch` gets each batch in the plan's order, and the number of fits done so far."""
        self.plan, self.counts, self._done = plan, FitCounts(), 0
        self._most = plan.fits if on_batch else 0  # the final fits are not counted
        self._store, self._on_batch = store, on_batch
        self.noted: list[Finding] = []  # about fits that reach no estimate
        self._fitter = Fitter(plan, keeps_fits=store is not None)
        save = store.save if store else lambda record: None
        self._executor: Executor
        if compute.dask:
            from outsample.fitting.dask_executor import DaskExecutor

            self._executor = DaskExecutor(self._fitter, save, compute.dask)
        else:
            self._executor = LocalExecutor(self._fitter, save, compute.jobs, compute.isolate)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        self._executor.__exit__(kind, *details)

    @property
    def findings(self) -> list[Finding]:
        return sorted(self._executor.findings, key=lambda finding: finding.message) + self.noted

    def fit(
        self, method: MethodPlan, models: Iterable[str], policy: Policy = every_repeat
    ) -> list[Accumulator]:
        """The plan's repeats are an upper bound. Each result covers those that ran."""
        return self.fit_together([method], list(models), policy)

    def fit_together(
        self, methods: Sequence[MethodPlan], models: Sequence[str], policy: Policy = every_repeat
    ) -> list[Accumulator]:
        """By method, then model. Workers do not wait for each other between the methods."""
        spaces, before = [self._fitter.workspace(each) for each in methods], self._done
        results = {
            space.method.name: {name: Accumulator(space, self.plan.models[name]) for name in models}
            for space in spaces
        }

        def next_round() -> Iterator[Batch]:
            for space, own in zip(spaces, results.values(), strict=True):
                yield from self._next_round(space, own, policy(own))

        # Each batch asks for these conditions, which costs little while they are held already.
        with fitting_conditions(self.plan.sklearn_config, methods[0].alone):
            while batches := list(next_round()):
                for scored in self._run(batches):
                    results[scored.batch.method][scored.batch.model].add(scored)
        found = [result for own in results.values() for result in own.values()]
        for result in found:
            result.close()
        # Fits that were not needed count as done.
        self._done = before + sum(each.method.fits(each.model) for each in found)
        return found

    def fit_final(self, name: str, method: MethodPlan | None = None) -> FittedModel:
        """Tuned and fitted as in any split, by default on every row."""
        space = self._fitter.workspace(method or self.plan.final)
        (scored,) = self._run(self._batches(space, self.plan.models[name], range(1), False))
        if scored.model is None:
            raise RunError(f"cannot refit {name} on all rows: {scored.errors[0]}")
        return scored.model

    def _next_round(
        self, space: Workspace, results: Mapping[str, Accumulator], wanted: Mapping[str, int]
    ) -> list[Batch]:
        batches: list[Batch] = []
        # Slow models go first, so that quick ones fill the gaps at the end.
        for name in sorted(wanted, key=lambda name: self.plan.models[name].quick):
            result, method = results[name], space.method
            if repeats := range(result.repeats_done, min(wanted[name], method.splits.repeats)):
                batches += self._batches(space, result.model, repeats, extra=False)
                if method.extra and repeats.start == 0:
                    batches += self._batches(space, result.model, range(method.extra.repeats), True)
        return batches

    def _batches(self, space: Workspace, model: Model, repeats: range, extra: bool) -> list[Batch]:
        """For a model that races, this runs its races, and the batches carry their choices."""
        batches = list(cut_batches(space, model, repeats, extra))
        if not model.races:
            return batches
        choices: dict[int, Choice] = {}
        outers = raced_together(space.method.splits_of(extra), space.dataset.layout, repeats)
        for first in range(0, len(outers), RACES_AT_ONCE):
            races = {
                outer.start: Race(space, model, outer, extra)
                for outer in outers[first : first + RACES_AT_ONCE]
            }
            while heats := [heat for race in races.values() for heat in race.next_stage()]:
                for scored in self._run(heats):
                    races[scored.batch.start].add(scored)
            for race in races.values():
                choices |= zip(race.outer, race.choices(), strict=True)
        return [
            replace(batch, choices=tuple(choices[i] for i in range(batch.start, batch.stop)))
            for batch in batches
        ]

    def _run(self, batches: Sequence[Batch]) -> Iterator[ScoredBatch]:
        """In order, so that sums do not depend on the workers or on what was reused."""
        store = self._store
        stored = {batch for batch in batches if store and batch.fits and store.claim(batch)}
        fitted = self._executor.map([batch for batch in batches if batch not in stored])
        for batch in batches:
            made, reused = self.counts.made, self.counts.reused
            if store and batch in stored and (fits := store.load(batch)):
                record, reused = self._fitter(batch, fits), reused + batch.fits
            else:
                source = self._executor.map([batch]) if batch in stored else fitted
                record, made = next(source), made + batch.fits
            self.counts = FitCounts(made, reused)
            self._done += batch.fits
            if self._on_batch and self._done <= self._most:
                self._on_batch(record.scored, self._done)
            yield record.scored
