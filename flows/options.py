"""How a config is run. None of this changes a figure."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from outsample.system.compute import Compute


@dataclass(frozen=True)
class Options:
    store: str | Path | None = None
    jobs: int = -1
    dask: str | None = None
    refit: bool = False  # whether to reuse no earlier fit
    on_progress: Callable[[int, int], object] = lambda done, total: None

    @property
    def compute(self) -> Compute:
        """Commands and flows outlive a crash in the user's own code."""
        return Compute(self.jobs, self.dask, isolate=True)
