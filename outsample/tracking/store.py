"""Opening a store without migrating it, and reporting its errors without its password."""

import atexit
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import sqlalchemy
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import DatasetInput, ExperimentTag, Run
from mlflow.exceptions import MlflowException
from mlflow.store.db import utils as schema
from mlflow.tracking._tracking_service.registry import UnsupportedTrackingStoreURIException
from mlflow.utils.credentials import get_default_host_creds
from mlflow.utils.rest_utils import http_request

from outsample.core.errors import InputError
from outsample.system.interrupts import within
from outsample.tracking import databricks
from outsample.tracking.calls import PatientClient, store_errors
from outsample.tracking.layout import ARTIFACTS_TAG, PARENT_TAG
from outsample.tracking.location import Location, in_file
from outsample.tracking.relocation import relocate

_SECONDS_TO_ANSWER = 6
_BESIDE_THE_STORE = {ARTIFACTS_TAG: "beside the store"}


@dataclass(frozen=True)
class Store:
    """Use `client` inside `with store_errors(store.location)`."""

    location: Location
    client: MlflowClient

    @property
    def registry(self) -> Location:
        """As MLflow chooses it: MLFLOW_REGISTRY_URI, else Unity Catalog or the store itself."""
        return Location(str(self.client._registry_uri))

    def experiment_id(self, name: str, create: bool = False) -> str:
        with store_errors(self.location):
            if self.location.is_databricks:
                name = databricks.experiment_path(self.location, name)
            found = self.client.get_experiment_by_name(name)
            if found is None and create:
                self._create_experiment(name)
                found = self.client.get_experiment_by_name(name)
        if found is None:
            raise InputError(f'{self.location} has no experiment "{name}".')
        if found.lifecycle_stage == "deleted":
            raise InputError(
                f'the experiment "{name}" was deleted, and MLflow keeps its name. Choose another '
                f"name, or restore it: MLFLOW_TRACKING_URI={self.location} mlflow experiments "
                f"restore -x {found.experiment_id}"
            )
        if self.location.is_database and found.artifact_location.startswith("mlflow-artifacts:"):
            raise InputError(
                f'a tracking server keeps the artifacts of the experiment "{name}". Give that '
                "server's address as the store, not its database."
            )
        return str(found.experiment_id)

    def run(self, run_id: str) -> Run:
        with store_errors(self.location):
            try:
                return self.client.get_run(run_id)
            except MlflowException as error:
                if error.error_code not in ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE"):
                    raise
        raise InputError(f'{self.location} has no run "{run_id}". Check the id and the store.')

    def search(self, experiment_id: str, condition: str) -> Iterator[Run]:
        """Every matching run, oldest first."""
        token = None
        while True:
            with store_errors(self.location):
                page = self.client.search_runs(
                    [experiment_id], condition, order_by=["start_time ASC"], page_token=token
                )
            yield from page
            if not (token := page.token):
                return

    def log_dataset(self, run_id: str, dataset: DatasetInput) -> None:
        try:
            self.client.log_inputs(run_id, [dataset])
        except MlflowException:  # another run may have added the same dataset at this moment
            self.client.log_inputs(run_id, [dataset])

    def children(self, parent: Run) -> list[Run]:
        condition = f"tags.`{PARENT_TAG}` = '{parent.info.run_id}'"
        return list(self.search(parent.info.experiment_id, condition))

    def mend_paths(self) -> None:
        """Opening a store does this too. A model that was registered since may need it."""
        if self.location.is_database:
            with store_errors(self.location):
                relocate(_engine(self.location), self.location)

    def _create_experiment(self, name: str) -> None:
        artifacts, tags = None, {"mlflow.experimentKind": "custom_model_development"}
        if self.location.is_database:
            artifacts, tags = self.location.artifacts.as_uri(), tags | _BESIDE_THE_STORE
        try:
            self.client.create_experiment(name, artifacts, tags)
        except MlflowException:
            if self.client.get_experiment_by_name(name) is None:  # else another run has made it
                raise


def open_store(location: Location, create: bool = False) -> Store:
    """`create` is for a caller that will write: a missing store is then made."""
    with store_errors(location):
        if location.file and not location.file.exists():
            if not create:
                raise InputError(
                    f"there is no store at {location.file}. Run `outsample run` in this folder "
                    "first, or name the store with --store."
                )
            _create(location.file)
        uri = _prepare_database(location, create) if location.is_database else location.uri
        store = Store(location, _client(uri))
        if location.is_http:
            within(_SECONDS_TO_ANSWER, lambda: _check_that_it_answers(uri))
        return store


def _check_that_it_answers(uri: str) -> None:
    """Any reply will do. One that asks us to slow down is waited out by the calls that follow."""
    http_request(  # type: ignore[no-untyped-call]
        get_default_host_creds(uri),  # type: ignore[no-untyped-call]
        "/health",
        "GET",
        retry_codes=(),
        respect_retry_after_header=False,
    )


def _create(file: Path) -> None:
    """Build the database under another name, so that no process opens a half-made one."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    file.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{file}.lock"):
        if file.exists():
            return
        draft = file.with_name(f"{file.name}.new")
        for leftover in (draft, Path(f"{draft}-journal")):
            leftover.unlink(missing_ok=True)
        location = in_file(draft)
        store = SqlAlchemyStore(location.uri, location.artifacts.as_uri())  # type: ignore[no-untyped-call]
        for tag in _BESIDE_THE_STORE.items():
            store.set_experiment_tag("0", ExperimentTag(*tag))  # type: ignore[no-untyped-call]
        store.engine.dispose()
        draft.replace(file)


def _client(uri: str) -> MlflowClient:
    try:
        return cast(MlflowClient, PatientClient(MlflowClient(uri)))
    except UnsupportedTrackingStoreURIException:
        raise InputError(
            f"MLflow knows no store of the form {Location(uri)}. Install its plugin, such as "
            "sagemaker-mlflow for an ARN. If you mean a folder, start its name with ./"
        ) from None


def _prepare_database(location: Location, create: bool) -> str:
    """Check the database and follow a move. Gives the URI to open."""
    engine = _engine(location)
    tables = within(
        None if location.file else _SECONDS_TO_ANSWER,
        lambda: sqlalchemy.inspect(engine).get_table_names(),
    )
    if not tables and create:
        return location.uri
    _check_schema(location, engine, tables)
    try:
        relocate(engine, location)
    except sqlalchemy.exc.OperationalError as error:
        if create or not location.file or "readonly database" not in str(error):
            raise
        return _relocated_copy(location.file).uri
    return location.uri


def _engine(location: Location) -> sqlalchemy.Engine:
    return sqlalchemy.create_engine(location.uri, poolclass=sqlalchemy.NullPool)


def _relocated_copy(database: Path) -> Location:
    """A read-only store that has moved is read through a corrected copy of its database."""
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    file = shutil.copyfile(database, Path(folder, database.name))
    relocate(_engine(in_file(file)), in_file(database))
    file.chmod(0o400)  # an edit in the UI must fail, or it would be lost with the copy
    return in_file(file)


def _check_schema(location: Location, engine: sqlalchemy.Engine, tables: list[str]) -> None:
    """MLflow would upgrade an older database in place, which locks out its other users."""
    if not {"experiments", "runs"} <= set(tables):
        raise InputError(f"{location} is not an MLflow store. Name another with --store.")
    if schema._get_schema_version(engine) != schema._get_latest_schema_revision():  # type: ignore[no-untyped-call]
        raise InputError(
            f"{location} was written by another version of MLflow, and is left as it is. Install "
            f"that version, or back the store up and run: mlflow db upgrade {location}"
        )
