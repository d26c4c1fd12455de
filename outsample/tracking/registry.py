"""The chosen model, fitted on all rows, as a new version in MLflow's model registry."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from outsample.data.dataset import Dataset
from outsample.estimates.measurements import own_rows
from outsample.models.fitted import FittedModel
from outsample.results.gate import judged_method
from outsample.results.result import Result
from outsample.tracking import contents
from outsample.tracking.calls import store_errors
from outsample.tracking.packaging import save_model
from outsample.tracking.runs import Runs
from outsample.tracking.store import Store


def registered_version(runs: Runs) -> str | None:
    """The version that this run made before it was interrupted, if it got so far."""
    if not runs.resumed:
        return None
    name = runs.about.config["tracking"]["register"]
    with store_errors(runs.store.registry):
        own = next((v for v in _versions(runs.store, name) if v.run_id == runs.parent_id), None)
    return f"models:/{name}/{own.version}" if own else None


def _versions(store: Store, name: str) -> Iterator[ModelVersion]:
    """Unity Catalog searches by name only, and raises if it has no model of that name."""
    token = None
    while True:
        try:
            page = store.client.search_model_versions(f"name = '{name}'", page_token=token)
        except MlflowException as error:
            if error.error_code in ("RESOURCE_DOES_NOT_EXIST", "NOT_FOUND"):
                return
            raise
        yield from page
        if not (token := page.token):
            return


def register_model(
    runs: Runs, fitted: FittedModel, dataset: Dataset, result: Result, name: str
) -> str:
    """The new version, as models:/NAME/VERSION."""
    assert result.chosen
    client, method = runs.store.client, judged_method(result.about, "tracking.register")
    estimate = contents.aggregates(own_rows(result.estimates, result.chosen, method))
    metric = next(iter(result.about.metrics))
    with TemporaryDirectory() as folder, store_errors(runs.store.location):
        in_catalog = str(runs.store.registry).startswith(("databricks-uc", "uc:"))
        save_model(fitted, dataset, Path(folder, "model"), lists_inputs=in_catalog)
        client.log_artifacts(runs.parent_id, folder)
    with store_errors(runs.store.registry):
        try:
            client.create_registered_model(name)
        except MlflowException as error:
            if error.error_code not in ("RESOURCE_ALREADY_EXISTS", "ALREADY_EXISTS"):
                raise
        created = client.create_model_version(
            name,
            f"{runs.parent.info.artifact_uri}/model",
            runs.parent_id,
            tags={"model": result.chosen, "method": method, "metric": metric} | estimate,
            description=f"Refitted on all {result.about.data.rows:,} rows. The tags hold its "
            "estimated performance on new data.",
        )
    return f"models:/{name}/{created.version}"
