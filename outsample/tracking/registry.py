"""The best model, refitted on all rows, as a new version in MLflow's model registry."""

from pathlib import Path
from tempfile import TemporaryDirectory

from mlflow.exceptions import MlflowException

from outsample.fitting.final import fit_all
from outsample.fitting.plan import Plan
from outsample.results.gate import judged_method
from outsample.results.result import Result, own_rows
from outsample.tracking import contents
from outsample.tracking.packaging import save_model
from outsample.tracking.runs import Runs
from outsample.tracking.store import store_errors


def register_best(runs: Runs, plan: Plan, result: Result, name: str) -> str:
    """The version's number. A resumed run that has registered already does not do so again."""
    client, location = runs.store.client, runs.store.location
    with store_errors(location):
        for known in client.search_model_versions(f"run_id = '{runs.parent_id}'"):
            return str(known.version)
    assert result.best
    fitted = fit_all(plan, result.best)
    method = judged_method(result.about, "tracking.register")
    estimate = contents.aggregates(own_rows(result.estimates, result.best, method))
    metric = next(iter(result.about.metrics))
    with TemporaryDirectory() as folder, store_errors(location):
        save_model(fitted, plan.dataset, Path(folder, "model"))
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
            tags={"model": result.best, "method": method, "metric": metric} | estimate,
            description=f"Refitted on all {result.about.data.rows:,} rows. The tags hold its "
            "estimated performance on new data.",
        )
    return str(created.version)
