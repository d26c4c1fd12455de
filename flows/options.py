"""How a config is run. None of this changes a figure."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Options:
    store: str | Path | None = None
    jobs: int = -1
    dask: str | None = None
    refit: bool = False  # whether to reuse no earlier fit
    on_progress: Callable[[int, int], object] = lambda done, total: None
