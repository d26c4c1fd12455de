"""One run of a config: what it was given, and what it has produced so far."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from outsample.core.errors import RunError
from outsample.tracking.location import locate

if TYPE_CHECKING:
    import pandas as pd

    from outsample.config.schema import Config
    from outsample.data.dataset import Dataset
    from outsample.fitting.fit import Record
    from outsample.fitting.plan import Plan
    from outsample.results.gate import Gate, Reference, Verdict
    from outsample.results.result import Result
    from outsample.tracking.store import Store


class Job:
    """Each input is worked out once, on first use, so it can be checked while a server starts.

    A plain class, because Prefect walks every field of a dataclass that is passed to a task.
    """

    def __init__(
        self,
        config: "Config",
        frame: "pd.DataFrame | None" = None,
        store: str | Path | None = None,
        jobs: int = -1,
        dask: str | None = None,
    ) -> None:
        self.config, self.jobs, self.dask = config, jobs, dask
        self.on_progress: Callable[[int, int], object] = lambda done, total: None
        self._frame, self._store = frame, store
        self.fits_done = 0
        # These outlive a failure of the steps that follow them.
        self.result: Result | None = None
        self.verdict: Verdict | None = None
        self.link: str | None = None
        self.registered: str | None = None

    @cached_property
    def dataset(self) -> "Dataset":
        from outsample.data.loading import load

        return load(self.config, self._frame)

    @cached_property
    def plan(self) -> "Plan":
        from outsample.fitting.plan import make_plan

        return make_plan(self.dataset, self.config)

    @cached_property
    def gate(self) -> "Gate | None":
        from outsample.results.gate import make_gate

        return make_gate(self.config.gate, self.plan.about) if self.config.gate else None

    @cached_property
    def store(self) -> "Store":
        from outsample.tracking.store import open_store

        return open_store(locate(self._store, self.config.tracking.uri), create=True)

    @cached_property
    def reference(self) -> "Reference | None":
        from outsample.tracking.reference import find_reference

        return find_reference(self.store, self.config.name, self.gate) if self.gate else None

    @property
    def name_to_register(self) -> str | None:
        """None if there is no best model, or the gate has failed it."""
        held_back = self.verdict and not self.verdict.passed
        ready = self.result and self.result.best and not held_back
        return self.config.tracking.register_as if ready else None

    def check(self) -> None:
        """Raise whatever is wrong with the config, the table or the store, in that order."""
        from outsample.results.gate import judged_method

        if self.config.tracking.register_as:
            judged_method(self.plan.about, "tracking.register")
        _ = self.plan, self.gate, self.reference
        self.store.experiment_id(self.config.name, create=True)

    def count(self, record: "Record") -> None:
        self.fits_done += record.batch.fits
        self.on_progress(self.fits_done, self.plan.fits)

    def accept(self, result: "Result", reference: "Reference | None" = None) -> None:
        self.result = result
        self.verdict = self.gate.judge(result, reference) if self.gate else None

    def run_untracked(self) -> None:
        from outsample.api import run_plan

        _ = self.gate
        self.accept(run_plan(self.plan, self.jobs, self.dask, self.count))
        self.raise_for_outcome()

    def raise_for_outcome(self) -> None:
        """A failed gate outranks a failed model, since scripts act on its exit code."""
        from outsample.results.gate import GateError

        if self.verdict and not self.verdict.passed:
            raise GateError(f"gate failed: {self.verdict.reason}")
        if self.result and self.result.failed:
            raise RunError("a model has no estimate, because over a tenth of its fits failed.")
