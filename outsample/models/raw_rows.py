"""A fitted model that takes rows as the table's file holds them."""

from copy import copy
from dataclasses import replace

from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from outsample.data.dataset import Dataset
from outsample.models.fitted import FittedModel


def for_raw_rows(fitted: FittedModel, dataset: Dataset) -> FittedModel:
    """It asks only for the columns that it reads."""
    if dataset.cleaning is None:
        return fitted
    types = {name: dataset.cleaning.types[name] for name in fitted.columns or dataset.features}
    cleaning, model = FunctionTransformer(replace(dataset.cleaning, types=types)), copy(fitted)
    model.preprocessor = make_pipeline(cleaning, fitted.preprocessor or "passthrough")
    model.columns = None
    return model
