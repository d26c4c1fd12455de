"""Loading a model that MLflow keeps, to be scored as it is."""

import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from warnings import catch_warnings

import mlflow.pyfunc
from mlflow.artifacts import download_artifacts
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException
from mlflow.store.artifact.utils.models import get_model_name_and_version
from mlflow.types import DataType

from outsample.core.errors import InputError, RunError, one_line
from outsample.data.seen_rows import SeenRows
from outsample.models.loaded import Loaded
from outsample.tracking.calls import our_call, store_errors
from outsample.tracking.layout import FEATURES_KEY, SEEN_ROWS_FILE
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


@contextmanager
def stored_model(
    store: Callable[[], Store], pinned: Mapping[str, str], uri: str
) -> Iterator[Loaded]:
    """`pinned` says which version some aliases stand for. The model works only inside the block."""
    uri = _numbered(pinned.get(uri, uri), store)
    with TemporaryDirectory() as folder, _its_code_forgotten(Path(folder)):
        try:
            with our_call():
                local = _download(uri, store, folder)
                model = mlflow.pyfunc.load_model(local, suppress_warnings=True)
        except (InputError, RunError):
            raise
        except Exception as error:
            raise InputError(f"cannot load {uri}: {one_line(error)}") from None
        seen = Path(local, SEEN_ROWS_FILE)
        yield Loaded(
            _with_probabilities(model),
            uri,
            SeenRows.load(seen) if seen.exists() else None,
            *_columns(model),
        )


def _numbered(uri: str, store: Callable[[], Store]) -> str:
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


def _download(uri: str, store: Callable[[], Store], folder: str) -> str:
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
    """Except on Databricks, MLflow would look `models:/` up in the process's default store."""
    while uri.startswith("models:/") and not str(store.registry).startswith(("databricks", "uc")):
        client = store.client
        match get_model_name_and_version(client, uri):  # type: ignore[no-untyped-call]
            case (model_id,):
                uri = client.get_logged_model(model_id).artifact_location
            case (name, version):
                uri = client.get_model_version_download_uri(name, version)
    return uri


def _with_probabilities(model: Any) -> Any:
    """MLflow's wrapper of a classifier gives only its labels."""
    with suppress(NotImplementedError):
        if len(getattr(raw := model.get_raw_model(), "classes_", ())):
            return raw
    return model


def _columns(model: Any) -> tuple[dict[str, Any] | None, frozenset[str]]:
    """Those that it takes, each with its dtype, and those that it can do without."""
    if own := (model.metadata.metadata or {}).get(FEATURES_KEY):
        return dict.fromkeys(own), frozenset()
    schema = model.metadata.get_input_schema()
    if schema is None or schema.is_tensor_spec() or not schema.has_input_names():
        return None, frozenset()
    types = {
        each.name: each.type.to_numpy() if isinstance(each.type, DataType) else None
        for each in schema.inputs
    }
    return types, frozenset(schema.optional_input_names())


@contextmanager
def _its_code_forgotten(folder: Path) -> Iterator[None]:
    """MLflow puts a model's code first on the path, where a worker would take it for ours."""
    path = list(sys.path)
    try:
        yield
    finally:
        sys.path[:] = path
        for name, module in list(sys.modules.items()):
            if str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(folder)):
                del sys.modules[name]
