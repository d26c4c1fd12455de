"""The Result: tidy tables, of which terminal, JSON, MLflow and report are views."""

from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd

# How a method's splits relate to each other, which decides its intervals and tests.
Design = Literal[
    "single", "subsamples", "folds", "loo", "bootstrap", "rolling", "other", "apparent"
]


@dataclass(frozen=True)
class DataSummary:
    source: str
    target: str
    task: Literal["classification", "regression"]
    rows: int  # rows with a target, the test set included
    test_rows: int  # set aside by `data.test`
    features: list[str]
    classes: list[Any]  # empty for regression
    positive: Any  # a label, or None
    groups: int | None  # how many groups (or sets of copies) are kept together
    group: str | None
    ordered: bool  # whether training rows precede test rows in time


@dataclass(frozen=True)
class MethodSummary:
    kind: str
    design: Design
    params: dict[str, Any]  # every option, defaults filled in
    splits: int
    repeats: int
    fingerprint: str


@dataclass(frozen=True)
class ModelSummary:
    kind: str  # a built-in kind, an import path, or the class of an object given from Python
    estimator: str  # the estimator's repr
    params: dict[str, Any]
    tune: dict[str, list[Any]]
    threshold: float | None
    preprocess: bool


@dataclass(frozen=True)
class About:
    """What was run. Plain values only, so that it can be stored as JSON."""

    name: str
    data: DataSummary
    models: dict[str, ModelSummary]
    methods: dict[str, MethodSummary]  # the test set is the last, of kind "test"
    metrics: dict[str, bool]  # name: whether higher is better. The first ranks the models
    seed: int
    config: dict[str, Any]  # the resolved config; from `outsample.evaluate`, it has no `data`


@dataclass(frozen=True, eq=False)
class Result:
    """docs/python.md lists each table's columns."""

    about: About
    estimates: pd.DataFrame
    splits: pd.DataFrame
    predictions: pd.DataFrame
    rows: pd.DataFrame
    comparisons: pd.DataFrame
    findings: pd.DataFrame
    digest: str  # of every row and column used, 32 hex digits
    tracking_uri: str | None = None  # without its password
    run_id: str | None = None
