"""How our own calls to MLflow behave. The user's calls in the same process are left alone."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any

from mlflow import environment_variables
from mlflow.exceptions import MlflowException

from outsample.core.errors import InputError, RunError
from outsample.tracking.location import Location

# A variable that the user has set goes before these.
_OUR_DEFAULTS = {
    # MLflow's own wait four minutes for a server that refuses, and twenty for a silent one.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": 2,
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": 1,
    "MLFLOW_HTTP_REQUEST_TIMEOUT": 30,
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": True,
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": False,
}
# Seconds between attempts while a server limits the rate of requests: two minutes in all.
_PAUSES = (2, 4, 8, 16, 30, 30, 30)

_in_our_call = ContextVar("in_our_call", default=False)


def _default_in_our_calls(variable: Any, ours: object) -> None:
    """A client takes no such options, and the environment is shared with the user's threads."""
    theirs = variable.get
    variable.get = lambda: ours if _in_our_call.get() and not variable.is_set() else theirs()


for _name, _value in _OUR_DEFAULTS.items():
    _default_in_our_calls(getattr(environment_variables, _name), _value)

# MLflow logs a traceback for errors that it also raises. Its log is dropped during our calls only.
for _handler in logging.getLogger("mlflow").handlers:
    _handler.addFilter(lambda record: not _in_our_call.get())


class StoreError(RunError):
    """The store could not be reached, read or written."""


@contextmanager
def our_call() -> Iterator[None]:
    """In the block, MLflow has our defaults and prints nothing."""
    token = _in_our_call.set(True)
    try:
        yield
    finally:
        _in_our_call.reset(token)


@contextmanager
def store_errors(location: Location) -> Iterator[None]:
    """Turn whatever MLflow or a driver raises into one line that names the store."""
    try:
        with our_call():
            yield
    except (InputError, RunError):
        raise
    except Exception as error:
        cause = " ".join(location.scrub(str(_root(error))).split())[:300] or "it does not answer."
        raise StoreError(f"cannot use the MLflow store {location}: {cause}") from None


class PatientClient:
    """An MlflowClient whose calls outwait a rate limit.

    MLflow has one number of retries for a server that is busy and for one that is gone.
    """

    def __init__(self, client: object) -> None:
        self._client = client

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._client, name)
        return _patient(found) if callable(found) else found


def _patient(call: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(call)
    def repeated(*arguments: Any, **options: Any) -> Any:
        for pause in _PAUSES:
            try:
                return call(*arguments, **options)
            except Exception as error:
                if not _is_rate_limit(error):
                    raise
            time.sleep(pause)
        return call(*arguments, **options)

    return repeated


def _is_rate_limit(error: Exception) -> bool:
    """MLflow reports the last 429 of some requests, and urllib3 gives up on the others."""
    if isinstance(error, MlflowException) and error.get_http_status_code() == 429:  # type: ignore[no-untyped-call]
        return True
    return "too many 429 error responses" in str(error)


def _root(error: BaseException) -> BaseException:
    """The innermost error, which names the cause, such as "connection refused"."""
    while cause := error.__cause__ or error.__context__:
        error = cause
    return error
