"""One real fit on one split."""

from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from sklearn import config_context

from outsample.arrays import Features, Ints
from outsample.data.dataset import take_rows
from outsample.fitting.workspace import Workspace
from outsample.models.fitted import FittedModel
from outsample.models.inner import OFF
from outsample.models.model import Model
from outsample.models.outputs import Output, read, unchecked
from outsample.models.preprocess import Preprocessor, Scaling, SparseScaling, learn
from outsample.splits.derived import inner_folds


@dataclass(frozen=True, eq=False)
class Training:
    """A training set. Its preprocessing is learned once, for every model and candidate."""

    space: Workspace
    rows: Ints
    asked: Ints
    bootstrap: bool = (
        False  # its fit on all rows has no copies, but must be fitted as its rounds are
    )
    _matrices: dict[bool, tuple[Features, Features]] = field(default_factory=dict)

    @cached_property
    def seen(self) -> Ints:
        y = self.space.dataset.y[self.rows]
        return np.flatnonzero(np.bincount(y)) if self.space.classes else np.arange(0)

    @cached_property
    def _scaling(self) -> Scaling | SparseScaling:
        return learn(self.space.plan.table.encoded.take(self.rows))

    def features(self, model: Model) -> tuple[Features, Features]:
        """Those of the training rows and of the asked rows."""
        if not model.preprocess:
            X = self.space.dataset.X
            train, asked = take_rows(X, self.rows), take_rows(X, self.asked)
            if model.pairwise:
                return np.asarray(train)[:, self.rows], np.asarray(asked)[:, self.rows]
            return train, asked
        if model.takes_sparse not in self._matrices:
            table = self.space.plan.table.encoded
            train, asked = (
                self._scaling.apply(table.take(rows), model.takes_sparse)
                for rows in (self.rows, self.asked)
            )
            self._matrices[model.takes_sparse] = train, asked
        train, asked = self._matrices[model.takes_sparse]
        if model.built_in and getattr(model.estimator, "copy_X", True):
            return train, asked
        return train.copy(), asked.copy()  # the estimator may write to what it is given

    def fit(self, model: Model, X: Features) -> Any:
        # The plan's estimator is a clone that is never fitted, and copying it is quicker.
        estimator = deepcopy(model.estimator)
        if names := self.space.own_splitting(model):
            estimator.set_params(**self._inner_splitting(names))
        # The plan has checked its parameters, and preprocessing leaves only finite numbers.
        finite = model.built_in and model.preprocess
        with config_context(assume_finite=finite or None, skip_parameter_validation=True):
            X, options = unchecked(estimator, X) if finite else (X, {})
            estimator.fit(X, self.space.dataset.y[self.rows], **options)
        return estimator

    def _inner_splitting(self, names: list[str]) -> dict[str, Any]:
        layout = self.space.layout.take(self.rows)
        if layout.groups is None and layout.time is None and not self.bootstrap:
            return {}
        folds = inner_folds(layout, self.space.truth.seed)
        pairs = [(folds.train(i), folds.test(i)) for i in range(len(folds))]
        return {name: OFF.get(name.rpartition("__")[2], pairs) for name in names}

    def predict(self, model: Model, estimator: Any, X: Features) -> Output:
        output = read(estimator, X, self.seen, self.space.classes, model.has_proba, model.has_score)
        if not all(part is None or np.isfinite(part).all() for part in output[:2]):
            raise ValueError("the model predicted NaN or infinity")
        return output

    def as_fitted(self, model: Model, estimator: Any) -> FittedModel:
        dataset, preprocessor = self.space.dataset, None
        if model.preprocess:
            columns = self.space.plan.table.columns
            preprocessor = Preprocessor(model.takes_sparse).adopt(dataset.X, columns, self._scaling)
        return FittedModel(
            estimator,
            preprocessor,
            dataset.classes,
            self.seen,
            dataset.positive,
            model.config.threshold,
        )
