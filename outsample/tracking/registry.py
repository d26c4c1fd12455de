"""The chosen model, fitted on all rows, as a new version in MLflow's model registry."""

from pathlib import Path
from tempfile import TemporaryDirectory

from mlflow.exceptions import MlflowException

from outsample.data.dataset import Dataset
from outsample.estimates.measurements import own_rows
from outsample.models.fitted import FittedModel
from outsample.results.gate import judged_method
from outsample.results.result import Result
from outsample.tracking import contents
from outsample.tracking.packaging import save_model
from outsample.tracking.runs import Runs
from outsample.tracking.store import store_errors


def registered_version(runs: Runs) -> str | None:
    """The version that this run made before it was interrupted, if it got so far."""
    with store_errors(runs.store.location):
        found = runs.store.client.search_model_versions(f"run_id = '{runs.parent_id}'")
    return f"models:/{found[0].name}/{found[0].version}" if found else None


def register_model(
    runs: Runs, fitted: FittedModel, dataset: Dataset, result: Result, name: str
) -> str:
    """The new version, as models:/NAME/VERSION."""
    assert result.chosen
    client, method = runs.store.client, judged_method(result.about, "tracking.register")
    estimate = contents.aggregates(own_rows(result.estimates, result.chosen, method))
    metric = next(iter(result.about.metrics))
    with TemporaryDirectory() as folder, store_errors(runs.store.location):
        save_model(fitted, dataset, Path(folder, "model"))
        client.log_artifacts(runs.parent_id, folder)
        try:
            client.create_registered_model(name)
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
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
