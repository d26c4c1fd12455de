"""The progress bar on a Prefect run's page."""

import math
import time
from typing import cast
from uuid import UUID

from httpx import HTTPError
from prefect.artifacts import create_progress_artifact, update_progress_artifact

_SECONDS_BETWEEN = 2


class Progress:
    def __init__(self) -> None:
        self._id = cast(UUID, create_progress_artifact(0, description="Fitting"))
        self._due = time.monotonic() + _SECONDS_BETWEEN

    def show(self, done: int, total: int) -> None:
        if time.monotonic() >= self._due:
            self._update(100 * done / total, f"{done:,} of {total:,} fits")

    def finish(self) -> None:
        self._update(100, "Fitted")

    def _update(self, percent: float, text: str) -> None:
        try:
            update_progress_artifact(self._id, percent, text)
            self._due = time.monotonic() + _SECONDS_BETWEEN
        except HTTPError:
            self._due = math.inf  # a bar is no reason to hold up fitting
