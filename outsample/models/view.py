"""The table as one model is fitted on it: some of its columns, or another form of its target."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from outsample.config.model import ModelConfig
from outsample.core.errors import InputError
from outsample.data.dataset import Dataset, take_columns
from outsample.data.names import Names
from outsample.models.panel import by_season
from outsample.splits.rolling import Extent


@dataclass(frozen=True)
class View:
    """The rows, and so the splits, stay as they are."""

    columns: tuple[int, ...] | None = None
    log_target: bool = False
    period: Extent | None = None

    def of(self, dataset: Dataset) -> Dataset:
        if self.columns is not None:
            dataset = replace(dataset, X=take_columns(dataset.X, self.columns))
        if self.log_target:
            dataset = replace(dataset, y=np.log1p(dataset.y))
        return dataset if self.period is None else by_season(dataset, self.period)


def view_of(config: ModelConfig, dataset: Dataset) -> View:
    if config.target == "log" and dataset.classes:
        raise InputError("target: log is for a number, and this target has classes. Remove it.")
    if config.target == "log" and dataset.y.min() < 0:
        raise InputError(
            f'target: log needs a target of 0 or more, and "{dataset.target}" is '
            f"{dataset.y.min():g} in row {dataset.rows[dataset.y.argmin()]}. Remove it."
        )
    if config.period is not None and (dataset.time is None or dataset.classes):
        raise InputError("period needs a number to predict, and data.time (--time).")
    return View(_columns(config, dataset.features), config.target == "log", config.period)


def _columns(config: ModelConfig, features: Sequence[str]) -> tuple[int, ...] | None:
    if not (config.features or config.drop):
        return None
    names, key = Names(features), "features" if config.features else "drop"
    named = {names.find(name, f"{key}, among the features") for name in getattr(config, key)}
    kept = tuple(i for i, name in enumerate(features) if (name in named) == (key == "features"))
    if not kept:
        raise InputError("drop leaves no column to predict from.")
    return kept
