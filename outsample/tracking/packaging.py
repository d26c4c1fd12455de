"""A fitted model as a folder that MLflow can load and serve."""

import pickle
import re
import sys
from copy import copy
from dataclasses import dataclass
from importlib.metadata import packages_distributions, requires, version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import mlflow.sklearn
import numpy as np
from mlflow.models import ModelSignature, infer_signature
from mlflow.types import ColSpec, Schema
from mlflow.types.schema import AnyType
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from outsample.data.dataset import Dataset
from outsample.models.fitted import FittedModel
from outsample.tracking.carried_code import Bundle, bundle


@dataclass(frozen=True)
class _Pickled:
    """Loads as the model itself. MLflow pickles what it is given, and takes no pickler of ours."""

    model: bytes
    predict = None  # MLflow adds its pyfunc flavour only to an object with this attribute

    def __reduce__(self) -> tuple[Any, ...]:
        return pickle.loads, (self.model,)


def save_model(fitted: FittedModel, dataset: Dataset, folder: Path) -> None:
    """The saved model takes raw rows, and loads with or without outsample."""
    model = copy(fitted)
    cleaning = FunctionTransformer(dataset.cleaning)
    model.preprocessor = make_pipeline(cleaning, fitted.preprocessor or "passthrough")
    carried = bundle(model)
    outputs = infer_signature(np.array(dataset.classes or [0.0])).inputs
    with TemporaryDirectory() as code:
        mlflow.sklearn.save_model(
            _Pickled(carried.pickle),
            str(folder),
            signature=ModelSignature(_inputs(dataset), outputs),
            serialization_format="cloudpickle",  # the only one that takes a user's own functions
            code_paths=[str(carried.write_package(Path(code)))],
            pip_requirements=_requirements(carried),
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


def _requirements(carried: Bundle) -> list[str]:
    """What the pickle names, and those of our dependencies that the carried code imports."""
    owners = packages_distributions()

    def distributions(modules: set[str]) -> set[str]:
        installed = modules - sys.stdlib_module_names
        return {_normal(name) for module in installed for name in owners.get(module, [])}

    # An import of an extra runs only for a model that uses it, and then the pickle names it.
    declared = {_normal(each) for each in requires("outsample") or [] if ";" not in each}
    needed = distributions(carried.named) | (distributions(carried.imported) & declared)
    return [f"{name}=={version(name)}" for name in sorted(needed | {"cloudpickle", "mlflow"})]


def _normal(requirement: str) -> str:
    """A distribution's name, as PEP 503 spells it."""
    return re.sub(r"[_.]", "-", re.split(r"[^\w.-]", requirement)[0]).lower()
