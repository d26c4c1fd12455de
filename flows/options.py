"""How a config is run. None of this changes a figure."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from outsample.system.compute import Compute

if TYPE_CHECKING:
    from outsample.results.result import Result


@dataclass(frozen=True)
class Options:
    store: str | Path | None = None
    jobs: int = -1
    dask: str | None = None
    reuse: bool = True  # whether earlier fits may serve
    on_progress: Callable[[int, int], object] = lambda done, total: None
    # Gets the result before it is stored, since a tracking server may stall for minutes.
    on_scored: Callable[["Result"], object] = lambda result: None
    refit: bool = False  # whether the result is to hold a fitted model
    registers: bool = True  # whether `tracking.register` is carried out

    @property
    def compute(self) -> Compute:
        """Commands and flows outlive a crash in the user's own code."""
        return Compute(self.jobs, self.dask, isolate=True)
