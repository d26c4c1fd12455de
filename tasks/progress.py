"""The progress bar on a Prefect run's page."""

import time
from contextlib import suppress

from httpx import HTTPError
from prefect.artifacts import create_progress_artifact, update_progress_artifact

_SECONDS_BETWEEN = 2


class Progress:
    def __init__(self) -> None:
        self._id = create_progress_artifact(0, description="Fitting")
        self._shown = time.monotonic()

    def show(self, done: int, total: int) -> None:
        if done < total and time.monotonic() - self._shown < _SECONDS_BETWEEN:
            return
        with suppress(HTTPError):  # a bar is no reason to stop fitting
            update_progress_artifact(self._id, 100 * done / total, f"{done:,} of {total:,} fits")
        self._shown = time.monotonic()
