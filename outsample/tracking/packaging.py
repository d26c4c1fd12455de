"""A fitted model as a folder that MLflow can load and serve."""

import pickle
import re
import sys
from dataclasses import dataclass
from importlib.metadata import packages_distributions, requires, version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import mlflow.sklearn
import numpy as np
from mlflow.models import Model, ModelSignature, infer_signature
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema
from mlflow.types.schema import AnyType

from outsample.data.dataset import Dataset
from outsample.data.seen_rows import SeenRows
from outsample.models import served
from outsample.models.fitted import FittedModel
from outsample.models.raw_rows import for_raw_rows
from outsample.tracking.carried_code import Bundle, bundle
from outsample.tracking.layout import FEATURES_KEY, SEEN_ROWS_FILE


@dataclass(frozen=True)
class _Pickled:
    """Loads as the model itself. MLflow pickles what it is given, and takes no pickler of ours."""

    model: bytes
    predict = None  # MLflow adds its pyfunc flavour only to an object with this attribute

    def __reduce__(self) -> tuple[Any, ...]:
        return pickle.loads, (self.model,)


def save_model(
    fitted: FittedModel, dataset: Dataset, folder: Path, lists_inputs: bool = False
) -> None:
    """The saved model takes raw rows, and loads with or without outsample.

    MLflow matches a signature's columns exactly, so they are listed only where a registry insists.
    The model itself matches them in any case or spacing, and names any that is missing.
    """
    features = fitted.columns or dataset.features
    carried = bundle(for_raw_rows(fitted, dataset), also=served.__name__)
    # Raw rows hold whole numbers or text where the table has floats.
    inputs: list[Any] = [ColSpec(AnyType(), name) for name in features]  # type: ignore[no-untyped-call]
    signature = ModelSignature(
        Schema(inputs) if lists_inputs else None,
        infer_signature(np.array(dataset.classes or [0.0])).inputs,
        ParamSchema([ParamSpec(served.METHOD, "string", "predict")]),
    )
    with TemporaryDirectory() as code:
        mlflow.sklearn.save_model(
            _Pickled(carried.pickle),
            str(folder),
            signature=signature,
            serialization_format="cloudpickle",  # the only one that takes a user's own functions
            code_paths=[str(carried.write_package(Path(code)))],
            pip_requirements=_requirements(carried),
            metadata={FEATURES_KEY: features},
        )
    # MLflow's own wrapper would pass no `params` on.
    described = Model.load(folder)
    loader = carried.package + served.__name__.removeprefix("outsample")
    described.flavors["python_function"]["loader_module"] = loader
    described.save(folder / "MLmodel")
    SeenRows.of(dataset, features).save(folder / SEEN_ROWS_FILE)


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
