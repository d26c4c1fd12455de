"""Where Databricks' MLflow differs from the open one."""

from functools import cache
from typing import Any

from mlflow.utils.databricks_utils import get_databricks_host_creds
from mlflow.utils.rest_utils import http_request_safe

from outsample.tracking.location import Location


def experiment_path(location: Location, name: str) -> str:
    """Experiments are files of the workspace. A plain name goes into the user's own folder."""
    return name if name.startswith("/") else f"/Users/{_user(location)}/{name}"


def address(location: Location) -> str:
    return str(_credentials(location).host).rstrip("/")


@cache
def _user(location: Location) -> str:
    me = "/api/2.0/preview/scim/v2/Me"
    reply = http_request_safe(_credentials(location), me, "GET")  # type: ignore[no-untyped-call]
    return str(reply.json()["userName"])


def _credentials(location: Location) -> Any:
    return get_databricks_host_creds(location.uri)  # type: ignore[no-untyped-call]
