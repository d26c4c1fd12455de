"""Where fits run. None of this changes a figure."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Compute:
    jobs: int | None = -1
    dask: str | None = None
    isolate: bool = False  # whether the user's own code runs only in worker processes


EVERY_CORE = Compute()
