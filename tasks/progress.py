"""Progress on a Prefect run's page: a bar, and lines in its log."""

import time
from typing import cast
from uuid import UUID

from prefect import get_run_logger
from prefect.artifacts import create_progress_artifact, update_progress_artifact

from outsample.tasks.optional import reached_prefect

_SECONDS_BETWEEN = 2
_LINES = 10


class Progress:
    def __init__(self) -> None:
        self._bar: UUID | None = None
        self._lines = 0
        self._due = time.monotonic() + _SECONDS_BETWEEN
        self._answers = reached_prefect(self._create)

    def show(self, done: int, total: int) -> None:
        text = f"{done:,} of {total:,} fits"
        if (lines := _LINES * done // total) > self._lines:
            self._lines = lines
            get_run_logger().info("%s", text)
        if time.monotonic() >= self._due:
            self._update(100 * done / total, text)

    def finish(self) -> None:
        self._update(100, "Fitted")

    def _create(self) -> None:
        self._bar = cast(UUID, create_progress_artifact(0, description="Fitting"))

    def _update(self, percent: float, text: str) -> None:
        """After one failure the bar is left alone, since it is no reason to hold up fitting."""
        if self._answers and (bar := self._bar):
            self._answers = reached_prefect(lambda: update_progress_artifact(bar, percent, text))
        self._due = time.monotonic() + _SECONDS_BETWEEN
