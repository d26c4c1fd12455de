"""A fitted model as users see it: from feature columns to the table's own labels."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import ClassifierTags, RegressorTags
from sklearn.utils.metaestimators import available_if

from outsample.core.arrays import Array, Features, Floats, Ints
from outsample.models.outputs import Output, at_threshold, from_log, in_class_order, read


class FittedModel(BaseEstimator):  # type: ignore[misc]
    """What scikit-learn's scorers are handed, and what is registered."""

    # Models that 0.1.0 stored lack these.
    given: Array | None = None  # without it, classes are known by number
    columns: list[Any] | None = None  # names or positions, if it reads only some
    log_target: bool = False

    def __init__(
        self,
        estimator: Any,
        preprocessor: Any,
        labels: tuple[Any, ...],
        seen: Ints,
        positive: int | None,
        threshold: float | None,
        given: Array | None = None,
        columns: list[Any] | None = None,
        log_target: bool = False,
    ) -> None:
        self.estimator = estimator
        self.preprocessor = preprocessor
        self.labels = labels
        self.seen = seen
        self.positive = positive
        self.threshold = threshold
        self.given = given
        self.columns = columns
        self.log_target = log_target

    @property
    def classes_(self) -> Array:
        return np.array(self.labels)

    def predict(self, X: Features) -> Array:
        if self.threshold is not None and self.positive is not None:
            return self.classes_[at_threshold(self.predict_proba(X), self.positive, self.threshold)]
        value = self._read(X, proba=False).value
        if self.labels:
            return self.classes_[value]
        return from_log(value) if self.log_target else value

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Features) -> Floats | None:
        return self._read(X, proba=True).proba

    @available_if(lambda self: hasattr(self.estimator, "decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Features) -> Any:
        return in_class_order(self.estimator.decision_function(self._features(X)), self.seen)

    def score(self, X: Features, y: Any, sample_weight: Any = None) -> float:
        return float(
            (accuracy_score if self.labels else r2_score)(
                y, self.predict(X), sample_weight=sample_weight
            )
        )

    def _features(self, X: Features) -> Features:
        if self.columns is not None:
            X = X[self.columns] if hasattr(X, "columns") else X[:, self.columns]
        return X if self.preprocessor is None else self.preprocessor.transform(X)

    def _read(self, X: Features, proba: bool) -> Output:
        return read(
            self.estimator, self._features(X), self.seen, len(self.labels), proba, False, self.given
        )

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if self.labels:
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        else:
            tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        return tags
