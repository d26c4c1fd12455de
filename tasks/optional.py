"""Calls to Prefect that a run can do without."""

from collections.abc import Callable

from httpx import HTTPError
from prefect import get_client
from prefect.settings import PREFECT_CLIENT_MAX_RETRIES, temporary_settings

from outsample.system.interrupts import within

_SECONDS_TO_WAIT = 10


def reached_prefect(call: Callable[[], object], retries: int = 1) -> bool:
    """Whether the call was answered in time. Prefect would retry each for a minute."""
    try:
        with temporary_settings({PREFECT_CLIENT_MAX_RETRIES: retries}):
            within(_SECONDS_TO_WAIT, call)
    except (HTTPError, TimeoutError):
        return False
    return True


def prefect_answers() -> bool:
    return reached_prefect(lambda: get_client(sync_client=True).hello(), retries=0)
