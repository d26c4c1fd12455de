"""Which version a model's URI stands for, and its files."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from warnings import catch_warnings

from mlflow.artifacts import download_artifacts
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException
from mlflow.store.artifact.utils.models import get_model_name_and_version

from outsample.core.errors import InputError
from outsample.tracking.calls import store_errors
from outsample.tracking.store import Store

_ABSENT = ("RESOURCE_DOES_NOT_EXIST", "NOT_FOUND", "INVALID_PARAMETER_VALUE")


def version_under(store: Store, name: str, alias: str) -> ModelVersion | None:
    with store_errors(store.registry):
        try:
            return store.client.get_model_version_by_alias(name, alias)
        except MlflowException as error:
            if error.error_code not in _ABSENT:
                raise
    return None


def numbered(uri: str, store: Callable[[], Store]) -> str:
    """The version that an alias, a stage or `latest` stands for today, so that the run names it."""
    if aliased := re.fullmatch(r"models:/(.+)@([\w-]+)", uri):
        if (found := version_under(store(), *aliased.groups())) is None:
            raise InputError(f"{store().registry} has no model under {uri}.")
        return f"models:/{aliased[1]}/{found.version}"
    if re.fullmatch(r"models:/[^/]+/[A-Za-z]+", uri):
        # MLflow warns of a call that it makes itself.
        with _asking(store(), uri), catch_warnings(action="ignore", category=FutureWarning):
            name, version = get_model_name_and_version(store().client, uri)  # type: ignore[no-untyped-call]
        return f"models:/{name}/{version}"
    return uri


def download(uri: str, store: Callable[[], Store], folder: str) -> str:
    if not uri.startswith(("models:/", "runs:/", "mlflow-artifacts:")):
        return download_artifacts(uri, dst_path=folder)
    client = store().client
    with _asking(store(), uri):
        return download_artifacts(
            _files_of(uri, store()),
            dst_path=folder,
            tracking_uri=client.tracking_uri,
            registry_uri=client._registry_uri,
        )


@contextmanager
def _asking(store: Store, uri: str) -> Iterator[None]:
    """A model that is not there is a mistake in the input. Any other failure is the store's."""
    with store_errors(store.registry):
        try:
            yield
        except MlflowException as error:
            if error.error_code not in _ABSENT:
                raise
            raise InputError(f"{store.registry} has no model under {uri}.") from None


def _files_of(uri: str, store: Store) -> str:
    """Except on Databricks, MLflow would look a model up in the process's default store."""
    client = store.client
    while not str(store.registry).startswith(("databricks", "uc")):
        if uri.startswith("runs:/"):
            uri = _files_of_run(uri, store)
        if not uri.startswith("models:/"):
            break
        match get_model_name_and_version(client, uri):  # type: ignore[no-untyped-call]
            case (model_id,):
                uri = client.get_logged_model(model_id).artifact_location
            case (name, version):
                uri = client.get_model_version_download_uri(name, version)
    return uri


def _files_of_run(uri: str, store: Store) -> str:
    """Since MLflow 3, the model that a run logs lies outside the run's artifacts."""
    run_id, _, path = uri.removeprefix("runs:/").strip("/").partition("/")
    run = store.client.get_run(run_id)
    for output in run.outputs.model_outputs if run.outputs else ():
        if (logged := store.client.get_logged_model(output.model_id)).name == path:
            return str(logged.artifact_location)
    return f"{run.info.artifact_uri}/{path}"
