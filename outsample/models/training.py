"""One real fit on one split."""

from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from sklearn import config_context

from outsample.core.arrays import Features, Ints
from outsample.data.dataset import Dataset, take_rows
from outsample.models.encoding import FeatureTable
from outsample.models.fitted import FittedModel
from outsample.models.inner import OFF
from outsample.models.model import Model
from outsample.models.outputs import Output, read, sklearn_name, unchecked
from outsample.models.preprocess import Preprocessor, Scaling, SparseScaling, learn
from outsample.splits.derived import inner_folds
from outsample.splits.rolling import Extent


@dataclass(frozen=True, eq=False)
class Training:
    """A training set. Its preprocessing is learned once, for every model and candidate."""

    dataset: Dataset
    table: FeatureTable
    rows: Ints
    asked: Ints  # the rows to predict
    seed: int
    gap: Extent = 0  # in time, what inner folds leave between training and test rows
    # The bootstrap's fit on all rows has no copies, but must be fitted as its rounds are.
    bootstrap: bool = False
    _matrices: dict[bool, tuple[Features, Features]] = field(default_factory=dict)

    @cached_property
    def seen(self) -> Ints:
        y = self.dataset.y[self.rows]
        return np.flatnonzero(np.bincount(y)) if self.dataset.classes else np.arange(0)

    @cached_property
    def _scaling(self) -> Scaling | SparseScaling:
        return learn(self.table.encoded.take(self.rows))

    def features(self, model: Model) -> tuple[Features, Features]:
        """Those of the training rows and of the asked rows."""
        if not model.preprocess:
            X = self.dataset.X
            train, asked = take_rows(X, self.rows), take_rows(X, self.asked)
            if model.pairwise:
                return np.asarray(train)[:, self.rows], np.asarray(asked)[:, self.rows]
            return train, asked
        if model.takes_sparse not in self._matrices:
            table = self.table.encoded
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
        if names := model.own_splitting:
            estimator.set_params(**self._inner_splitting(names))
        # The plan has checked its parameters, and preprocessing leaves only finite numbers.
        finite = model.built_in and model.preprocess
        with config_context(assume_finite=finite or None, skip_parameter_validation=True):
            X, options = unchecked(estimator, X) if finite else (X, {})
            estimator.fit(X, self.dataset.y[self.rows], **options)
        return estimator

    def _inner_splitting(self, names: tuple[str, ...]) -> dict[str, Any]:
        layout = self.dataset.layout.take(self.rows)
        if layout.groups is None and layout.time is None and not self.bootstrap:
            return {}
        folds = inner_folds(layout, self.seed, self.gap)
        pairs = [(folds.train(i), folds.test(i)) for i in range(len(folds))]
        return {name: OFF.get(name.rpartition("__")[2], pairs) for name in names}

    def predict(self, model: Model, estimator: Any, X: Features) -> Output:
        output = read(
            estimator, X, self.seen, len(self.dataset.classes), model.has_proba, model.has_score
        )
        if not all(part is None or np.isfinite(part).all() for part in output[:2]):
            raise ValueError("the model predicted NaN or infinity")
        return output

    def separates(self, estimator: Any, X: Features) -> bool:
        """Whether a logistic model puts every training row on the right side."""
        if sklearn_name(estimator) != "LogisticRegression":
            return False
        fitted = (X @ estimator.coef_.T) + estimator.intercept_
        called = np.asarray(fitted).argmax(1) if fitted.shape[1] > 1 else np.ravel(fitted > 0) * 1
        return bool((self.seen[called] == self.dataset.y[self.rows]).all())

    def as_fitted(self, model: Model, estimator: Any) -> FittedModel:
        dataset, preprocessor = self.dataset, None
        if model.preprocess:
            columns = self.table.columns
            preprocessor = Preprocessor(model.takes_sparse).adopt(dataset.X, columns, self._scaling)
        return FittedModel(
            estimator,
            preprocessor,
            dataset.classes,
            self.seen,
            dataset.positive,
            model.config.threshold,
        )
