"""One real fit on one split."""

from collections.abc import Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import config_context
from sklearn.preprocessing import FunctionTransformer

from outsample.core.arrays import Array, Features, Floats, Ints
from outsample.core.errors import InputError
from outsample.data.dataset import Dataset, take_rows
from outsample.models.boosters import copy_keeping_frozen, fit_with_validation, prepare
from outsample.models.boosting import ROWS_TO_STOP_EARLY, sized
from outsample.models.class_codes import code_order, with_codes
from outsample.models.encoding import NATIVE_FORMS, FeatureTable
from outsample.models.fallback import first_accepted
from outsample.models.feeding import Encoding, Feed, Fit, Target
from outsample.models.fitted import FittedModel
from outsample.models.inner import OFF, splitters_in_time, with_gap
from outsample.models.model import Model
from outsample.models.outputs import Output, classes_of, read, unchecked
from outsample.models.panel import group_reader
from outsample.models.parts import Part, copy_built_in
from outsample.models.preprocess import Ordinal, Preprocessor, Scaling, SparseScaling, learn
from outsample.models.traits import traits
from outsample.splits.derived import inner_folds, validation_split
from outsample.splits.rolling import Extent

LIBRARY_SHARE = 0.2  # of the training rows, for LightGBM, XGBoost or CatBoost to stop early on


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
    alone: bool = False  # whether its fits may use every core
    _matrices: dict[bool, tuple[Features, Features]] = field(default_factory=dict, init=False)
    _ordinals: dict[int, Ordinal] = field(default_factory=dict, init=False)

    @cached_property
    def _scaling(self) -> Scaling | SparseScaling:
        return learn(self.table.encoded.take(self.rows), self._weights(self.rows))

    def _weights(self, rows: Ints) -> Floats | None:
        return None if self.dataset.weights is None else self.dataset.weights[rows]

    def sources(self, encoding: Encoding) -> Ints:
        """For each column of an encoding, the table's column that it is made from."""
        if encoding == "one_hot" and isinstance(self._scaling, Scaling):
            return np.array([i for i, _ in self._scaling.terms(self.table.columns)], np.intp)
        if encoding == "ordinal":
            return np.array([*self.table.columns.numbers, *self.table.columns.levels])
        return np.arange(self.dataset.X.shape[1])

    def features(self, model: Model) -> tuple[Features, Features]:
        """Those of the training rows and of the asked rows."""
        if not model.preprocess:
            encode = partial(self.encode, model, model.feeds[0].encoding)
            return encode(self.rows), encode(self.asked)
        if model.takes_sparse not in self._matrices:
            self._matrices[model.takes_sparse] = (
                self.encode(model, "one_hot", self.rows),
                self.encode(model, "one_hot", self.asked),
            )
        train, asked = self._matrices[model.takes_sparse]
        if model.built_in and getattr(model.estimator, "copy_X", True):
            return train, asked
        return train.copy(), asked.copy()  # the estimator may write to what it is given

    def encode(self, model: Model, encoding: Encoding, rows: Ints) -> Features:
        if encoding == "one_hot":
            return self._scaling.apply(self.table.encoded.take(rows), model.takes_sparse)
        if encoding == "ordinal":
            return self._ordinal(model).apply(self.table.encoded.take(rows))
        if encoding in NATIVE_FORMS:
            return take_rows(self.table.converted(encoding), rows)
        if encoding == "group" and self.dataset.groups is not None:
            return self.dataset.groups[rows, None]
        X = take_rows(self.dataset.X, rows)
        if encoding == "original" and self.dataset.origin:
            return self.dataset.origin.restore(X)
        return np.asarray(X)[:, self.rows] if model.pairwise else X

    def fit(self, model: Model, X: Features) -> Fit:
        """Fit on X, the training rows' features."""
        first = model.feeds[0]
        if len(model.feeds) == 1:
            return self._fit(model, first, X)

        def attempt(feed: Feed) -> Fit:
            features = X if feed == first else self.encode(model, feed.encoding, self.rows)
            fit = self._fit(model, feed, features)
            return fit._replace(output=self._try_predicting(model, fit))

        return first_accepted(model.feeds, attempt, partial(self._takes_half, model))

    def _takes_half(self, model: Model) -> bool:
        """Whether either half of the rows works in the first form. Gaps may be what it refuses."""
        if self.table.rows_with_gaps.any():
            return False
        feed = model.feeds[0]
        for rows in (self.rows[::2], self.rows[1::2]):
            half = replace(self, rows=rows)
            with suppress(Exception):
                fit = half._fit(model, feed, half.encode(model, feed.encoding, rows))
                half.read(model, fit, half.encode(model, feed.encoding, rows[:2]))
                return True
        return False

    def unfitted(self, model: Model) -> Any:
        """A copy of the estimator, with any inner splits of its own made for these rows."""
        # The plan's estimator is a clone that is never fitted, and copying it is quicker.
        if model.holds_boosters:
            estimator = copy_keeping_frozen(model.estimator)
        else:
            estimator = (copy_built_in if model.built_in else deepcopy)(model.estimator)
        if splitting := self._inner_splitting(model):
            estimator.set_params(**splitting)
        return estimator

    def _fit(self, model: Model, feed: Feed, X: Features) -> Fit:
        if model.holds_boosters and model.validates:
            return self._fit_validated(model, feed, X, self._validation(LIBRARY_SHARE), {})
        if not model.by_size and not model.validates:
            return self._fit_rows(model, feed, X, {})
        split = None
        if model.validates and len(self.rows) >= ROWS_TO_STOP_EARLY:
            with suppress(InputError):  # one group, or one moment in time
                split = self._validation(model.estimator.validation_fraction)
        params = self._sized(model, validated=split is not None)
        if feed.encoding == "ordinal" and model.estimator.categorical_features is not None:
            params["categorical_features"] = self._ordinal(model).categorical
        if split:
            fit = self._fit_validated(model, feed, X, split, params)
            if self.dataset.time is None:
                return fit
            # The latest rows matter most, so they are trained on once the rounds are known.
            params["max_iter"] = fit.estimator.n_iter_
        if model.validates:
            params["early_stopping"] = False
        return self._fit_rows(model, feed, X, params)

    def _sized(self, model: Model, validated: bool) -> dict[str, Any]:
        params = sized(len(self.rows), len(self.dataset.classes), validated)
        return {name: value for name, value in params.items() if name in model.by_size}

    def _ordinal(self, model: Model) -> Ordinal:
        most = self._sized(model, True).get("max_bins", model.estimator.max_bins)
        if most not in self._ordinals:
            self._ordinals[most] = Ordinal.learn(self.table.encoded.take(self.rows), most)
        return self._ordinals[most]

    def _validation(self, share: float) -> tuple[Ints, Ints]:
        if share >= 1:  # scikit-learn also takes a number of rows
            share /= len(self.rows)
        return validation_split(self.dataset.layout.take(self.rows), share, self.seed, self.gap)

    def _fit_validated(
        self,
        model: Model,
        feed: Feed,
        X: Features,
        split: tuple[Ints, Ints],
        params: Mapping[str, Any],
    ) -> Fit:
        train, valid = split
        inner = replace(self, rows=self.rows[train], asked=self.rows[valid])
        return inner._fit_rows(model, feed, take_rows(X, train), params, take_rows(X, valid))

    def _fit_rows(
        self,
        model: Model,
        feed: Feed,
        X: Features,
        params: Mapping[str, Any],
        X_valid: Features | None = None,
    ) -> Fit:
        """With `X_valid`, the features of the asked rows, it stops early on those."""
        estimator = self.unfitted(model)
        for name, value in params.items():
            setattr(estimator, name, value)
        if feed.encoding == "ordinal":
            X = np.where(np.isnan(X).all(axis=0), 0, X)  # an empty column cannot be binned
        if feed.encoding == "group":
            estimator.phases = self.dataset.phases
        y, seen, given = self._target(feed.target)
        if feed.target == "series":
            index = X.index if isinstance(X, pd.DataFrame) else None
            y = pd.Series(y, index, name=self.dataset.target)
        elif feed.target != "labels" and model.names_classes:
            params = estimator.get_params()
            naming = {name: params[name] for name in model.names_classes}
            estimator.set_params(**with_codes(naming, [self.dataset.classes[k] for k in seen]))
        if len(seen) == 2 and len(self.dataset.classes) > 2:
            for part in Part.of(estimator).walk():
                if needed := traits(part.estimator).inputs.on_two_classes:
                    part.estimator.set_params(**needed(part.estimator))
        if model.holds_boosters:
            prepare(estimator, X if feed.encoding == "filled" else None, self.alone)
        # The plan has checked its parameters, and preprocessing leaves only finite numbers.
        finite = model.built_in and model.preprocess
        with config_context(assume_finite=finite or None, skip_parameter_validation=True):
            X, options = unchecked(estimator, X) if finite else (X, {})
            library = traits(estimator).inputs.library
            if library and feed.encoding == "coded" and (levels := self.table.columns.levels):
                options = library.mark_codes(estimator, [i in levels for i in range(X.shape[1])])
            if (weights := self._weights(self.rows)) is not None:
                options |= dict.fromkeys(model.weight_options, weights)
            if X_valid is None:
                estimator.fit(X, y, **options)
            else:
                y_valid = self.dataset.y[self.asked]
                y_valid = given[y_valid] if self.dataset.classes else y_valid
                fit_with_validation(
                    estimator, X, y, (X_valid, y_valid, self._weights(self.asked)), **options
                )
        may_reorder = model.holds_boosters or not model.built_in
        if may_reorder and len(seen) and hasattr(estimator, "classes_"):
            seen = classes_of(np.asarray(estimator.classes_), given)
        return Fit(estimator, feed.encoding, seen, given)

    def _target(self, target: Target) -> tuple[Array, Ints, Array]:
        """The training rows' y, with `Fit.seen` and `Fit.given`."""
        y, classes = self.dataset.y[self.rows], self.dataset.classes
        if not classes:
            return y, np.arange(0), np.arange(0)
        present = np.bincount(y, minlength=len(classes)) > 0
        if target in ("labels", "series"):
            by_class = np.array(classes)
            order = np.argsort(by_class)
            seen = order[present[order]]
        else:
            order = np.array(code_order(self.dataset) if target == "codes" else range(len(classes)))
            seen = order[present[order]]
            by_class = np.full(len(classes), -1)
            by_class[seen] = np.arange(len(seen))
        return by_class[y], seen, by_class

    def _inner_splitting(self, model: Model) -> dict[str, Any]:
        params: dict[str, Any] = {}
        if self.gap and self.dataset.time is not None and not model.built_in:
            for name, splitter in splitters_in_time(model.estimator).items():
                params[name] = with_gap(splitter, self.dataset.time[self.rows], self.gap)
        if not model.own_splitting:
            return params
        layout = self.dataset.layout.take(self.rows)
        if layout.groups is None and layout.time is None and not self.bootstrap:
            return params
        for name in model.own_splitting:
            if (own_name := name.rpartition("__")[2]) in OFF:
                params[name] = OFF[own_name]
            else:
                folds = inner_folds(layout, self.seed, self.gap)
                params[name] = [(folds.train(i), folds.test(i)) for i in range(len(folds))]
        return params

    def _try_predicting(self, model: Model, fit: Fit) -> Output | None:
        """The asked rows' predictions. Some code refuses a form of the table only at this point.

        It raises if the estimator cannot predict at all, or cannot predict rows with gaps that
        preprocessing would fill. Failing on other rows is no refusal, and has to fail the split.
        """

        def predict(rows: Ints) -> Output:
            return self.read(model, fit, self.encode(model, fit.encoding, rows))

        try:
            output = predict(self.asked)
        except Exception:
            output = None
            predict(self.rows[:2])
        if fit.encoding != "one_hot" and model.feeds[-1].encoding == "one_hot":
            gaps = self.table.rows_with_gaps
            # Training rows stand in, so that splits decide alike wherever the gaps fall.
            if not gaps[self.asked].any() and gaps[self.rows].any():
                predict(self.rows[gaps[self.rows]])
            elif output is None and gaps[self.asked].any():
                predict(self.asked[gaps[self.asked]])
        return output

    def predict(self, model: Model, fit: Fit, X: Features) -> Output:
        """Predict from X, the asked rows' features."""
        if fit.output is not None:
            return fit.output
        if fit.encoding != model.feeds[0].encoding:
            X = self.encode(model, fit.encoding, self.asked)
        return self.read(model, fit, X)

    def read(self, model: Model, fit: Fit, X: Features) -> Output:
        classes = len(self.dataset.classes)
        output = read(
            fit.estimator, X, fit.seen, classes, model.has_proba, model.has_score, fit.given
        )
        if not all(part is None or np.isfinite(part).all() for part in output[:2]):
            raise ValueError("the model predicted NaN or infinity")
        return output

    def separates(self, fit: Fit, X: Features) -> bool:
        """Whether a logistic model puts every training row on the right side."""
        estimator = fit.estimator
        if traits(estimator).shortcut != "logistic":
            return False
        if not sparse.issparse(X):
            X = np.asarray(X, dtype=float)
        scores = np.asarray(X @ estimator.coef_.T + estimator.intercept_)
        called = scores.argmax(1) if scores.shape[1] > 1 else (scores[:, 0] > 0).astype(np.intp)
        return bool((fit.seen[called] == self.dataset.y[self.rows]).all())

    def as_fitted(self, model: Model, fit: Fit, threshold: float | None) -> FittedModel:
        return FittedModel(
            fit.estimator,
            self._preprocessor(model, fit.encoding),
            self.dataset.classes,
            fit.seen,
            self.dataset.positive,
            threshold,
            fit.given,
            self._own_columns(model),
            model.view.log_target,
        )

    def _own_columns(self, model: Model) -> list[Any] | None:
        if model.view.columns is None:
            return None
        X = self.dataset.X
        return list(X.columns if isinstance(X, pd.DataFrame) else model.view.columns)

    def _preprocessor(self, model: Model, encoding: Encoding) -> Any:
        """What `encode` does, for rows that are not the table's."""
        dataset = self.dataset
        if encoding == "one_hot":
            return Preprocessor(model.takes_sparse).adopt(
                dataset.X, self.table.columns, self._scaling
            )
        if encoding == "ordinal":
            return Preprocessor().adopt(dataset.X, self.table.columns, self._ordinal(model))
        if encoding in NATIVE_FORMS:
            return FunctionTransformer(self.table.converter(encoding))
        if encoding == "group":
            return FunctionTransformer(group_reader(dataset, (self.asked, self.rows)))
        if encoding == "original" and dataset.origin:
            return FunctionTransformer(dataset.origin.restore)
        return None
