"""A fitted model as a folder that MLflow can load and serve."""

import re
import sys
from importlib.metadata import packages_distributions, requires, version
from pathlib import Path
from typing import Any

import mlflow.sklearn
import numpy as np
from mlflow.models import ModelSignature, infer_signature
from mlflow.types import ColSpec, Schema
from mlflow.types.schema import AnyType
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import outsample
from outsample.data.dataset import Dataset
from outsample.models.fitted import FittedModel


def save_model(fitted: FittedModel, dataset: Dataset, folder: Path) -> None:
    cleaning = FunctionTransformer(dataset.cleaning)
    fitted.preprocessor = make_pipeline(cleaning, fitted.preprocessor or "passthrough")
    outputs = infer_signature(np.array(dataset.classes or [0.0])).inputs
    mlflow.sklearn.save_model(
        fitted,
        str(folder),
        signature=ModelSignature(_inputs(dataset), outputs),
        serialization_format="cloudpickle",  # the only one that takes a user's own functions
        code_paths=[str(Path(outsample.__file__).parent)],
        pip_requirements=_requirements(fitted.estimator),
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
