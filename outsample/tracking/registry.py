"""The best model, refitted on all rows, as a new version in MLflow's model registry."""

import re
import sys
from importlib.metadata import packages_distributions, requires, version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import mlflow.sklearn
import numpy as np
from mlflow.exceptions import MlflowException
from mlflow.models import ModelSignature, infer_signature
from mlflow.types import ColSpec, Schema
from mlflow.types.schema import AnyType
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import outsample
from outsample.data.dataset import Dataset
from outsample.errors import RunError, one_line
from outsample.fitting.final import fit_all
from outsample.gate import judged_method
from outsample.models.fitted import FittedModel
from outsample.models.model import Model
from outsample.plan import Plan
from outsample.result import Result, own_rows
from outsample.tracking import contents
from outsample.tracking.runs import Runs
from outsample.tracking.store import store_errors


def register_best(runs: Runs, plan: Plan, result: Result, name: str) -> str:
    """The version's number. A resumed run that has registered already does not do so again."""
    client, location = runs.store.client, runs.store.location
    with store_errors(location):
        for known in client.search_model_versions(f"run_id = '{runs.parent_id}'"):
            return str(known.version)
    assert result.best
    model = plan.models[result.best]
    fitted = _refit(plan, result.best)
    method = judged_method(result.about, "tracking.register")
    estimate = contents.aggregates(own_rows(result.estimates, result.best, method))
    metric = next(iter(result.about.metrics))
    with TemporaryDirectory() as folder, store_errors(location):
        _save(fitted, model, plan.dataset, Path(folder, "model"))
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


def _refit(plan: Plan, label: str) -> FittedModel:
    try:
        fitted = fit_all(plan, label)
    except Exception as error:
        raise RunError(f"cannot refit {label} on all rows: {one_line(error)}") from None
    cleaning = FunctionTransformer(plan.whole.cleaning)
    fitted.preprocessor = make_pipeline(cleaning, fitted.preprocessor or "passthrough")
    return fitted


def _save(fitted: FittedModel, model: Model, dataset: Dataset, folder: Path) -> None:
    outputs = infer_signature(np.array(dataset.classes or [0.0])).inputs
    mlflow.sklearn.save_model(
        fitted,
        str(folder),
        signature=ModelSignature(_inputs(dataset), outputs),
        serialization_format="cloudpickle",  # the only one that takes a user's own functions
        code_paths=[str(Path(outsample.__file__).parent)],
        pip_requirements=_requirements(model.estimator),
    )


def _inputs(dataset: Dataset) -> Schema:
    # MLflow refuses whole numbers for a double, and text for either. Raw rows hold all of these,
    # so each column is left to the model's own cleaning, which reads it as the table was read.
    anything = AnyType()  # type: ignore[no-untyped-call]
    columns: list[Any] = []
    for name in dataset.features:
        # MLflow matches names exactly, so one with stray spaces is offered with and without them.
        spellings = dict.fromkeys([name, dataset.written.get(name, name)])
        columns += [ColSpec(anything, each, required=len(spellings) == 1) for each in spellings]
    return Schema(columns)


def _requirements(estimator: Any) -> list[str]:
    """Our own code travels with the model, so these are what it and the estimator import."""
    ours = {
        re.split(r"[^\w.-]", each)[0] for each in requires("outsample") or [] if ";" not in each
    }
    parts = [estimator, *estimator.get_params().values()]
    modules = {type(part).__module__.partition(".")[0] for part in parts}
    owners = packages_distributions()
    theirs = {name for each in modules - sys.stdlib_module_names for name in owners.get(each, [])}
    return [
        f"{name}=={version(name)}" for name in sorted((ours | theirs) - {"prefect", "outsample"})
    ]
