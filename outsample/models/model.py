"""A model: an unfitted estimator, and how to feed, tune and read it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from outsample.config.describing import describe
from outsample.config.model import ModelConfig
from outsample.metrics.metric import Metric
from outsample.models.candidates import Place
from outsample.models.feeding import Feed
from outsample.models.given import Given
from outsample.models.kinds import without_standard_target
from outsample.models.penalty import logistic_penalty
from outsample.models.traits import traits
from outsample.models.view import View
from outsample.splits.derived import INNER_FOLDS


@dataclass(frozen=True, eq=False)
class Model:
    name: str
    kind: str
    config: ModelConfig
    estimator: Any
    feeds: tuple[Feed, ...]  # how it is given the data, then what to try if it refuses that
    preprocess: bool  # whether the first of those is one-hot
    quick: bool
    takes_sparse: bool  # whether its preprocessed features come as a sparse matrix
    built_in: bool
    pairwise: bool  # whether X is a matrix of kernels or distances between rows
    classifies: bool
    has_proba: bool
    has_score: bool  # a decision value, for two classes
    own_splitting: tuple[str, ...]  # the parameters with which it splits its training rows
    names_classes: tuple[str, ...]  # the parameters that may hold labels
    holds_boosters: bool  # of LightGBM, XGBoost or CatBoost, at any depth
    validates: bool  # whether it is given a validation set to stop early on
    by_size: tuple[str, ...]  # the parameters that follow the size of each training set
    stable: bool  # whether it hardly changes when a few training rows do
    view: View = field(default_factory=View)
    weight_options: tuple[str, ...] = ()  # of its `fit`, if the rows have weights and it takes them
    came_fitted: bool = False  # whether the user's estimator had been fitted before
    given: Given | None = None  # its predictions, if it is never fitted
    candidates: tuple["Model", ...] = ()  # if it is tuned
    chosen: Mapping[str, Any] | None = None  # if it is a candidate, its parameters
    place: Place | None = None  # if it is a candidate that shares a fit with others

    @cached_property
    def text(self) -> str:
        """The estimator in one line."""
        return self.given.source if self.given else str(describe(self.estimator))

    @cached_property
    def chosen_text(self) -> str:
        return json.dumps(describe(self.chosen))

    @property
    def is_encoded(self) -> bool:
        """Whether its features are made from the table's numbers and level codes."""
        return self.feeds[0].encoding in ("one_hot", "ordinal")

    @property
    def is_linear(self) -> bool:
        """In our preprocessed columns, so that its coefficients can be traced to the table's."""
        return all(
            each.preprocess and traits(without_standard_target(each.estimator)).linear
            for each in self.candidates or [self]
        )

    @property
    def unpenalised(self) -> bool:
        return traits(self.estimator).shortcut == "logistic" and not logistic_penalty(
            self.estimator
        )

    @property
    def fits(self) -> int:
        """For one split. A race's heats are batches of their own, and are counted apart."""
        if self.given:
            return 0
        inner = (0 if self.races else len(self.candidates)) + (1 if self.tunes_threshold else 0)
        return 1 + INNER_FOLDS * inner

    @property
    def tunes_threshold(self) -> bool:
        return self.config.threshold == "tune"

    @property
    def threshold(self) -> float | None:
        """If the config fixes it."""
        return self.config.threshold if isinstance(self.config.threshold, float) else None

    @property
    def races(self) -> bool:
        return bool(self.candidates) and self.config.search == "race"

    def gives(self, metric: Metric) -> bool:
        if metric.needs == "ranking":
            return self.has_proba or self.has_score
        if metric.needs == "labels":
            return not self.given or self.given.has_labels
        if metric.needs == "expectations":
            return self.has_proba or not self.classifies
        return self.has_proba or metric.needs != "probabilities"
