"""`inspect: coefficients`: a linear model's, in the table's units and against reference levels."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import ndtri, stdtrit
from sklearn.linear_model import LinearRegression

from outsample.core.arrays import Floats
from outsample.data.dataset import Dataset
from outsample.models.encoding import Encoded
from outsample.models.fitted import FittedModel
from outsample.models.kinds import without_standard_target
from outsample.models.model import Model
from outsample.models.preprocess import Scaling

INTERCEPT = "(intercept)"


class Coefficient(NamedTuple):
    """A row of the table `coefficients`."""

    model: str
    term: str
    value: float
    low: float
    high: float
    odds_ratio: float
    reference: str | None  # the level that this one is set against
    note: str | None  # why there is no interval
    feature: str | None  # the table's column
    sd: float  # of the term over the rows; times this, values can be set against each other


class _Term(NamedTuple):
    name: str
    feature: str | None = None
    reference: str | None = None
    sd: float = np.nan


def coefficients(model: Model, fitted: FittedModel, dataset: Dataset) -> Iterator[Coefficient]:
    """With more than two classes, each class has its terms, and those add up to 0 over classes."""
    dataset = model.view.of(dataset)
    scaling, columns = fitted.preprocessor.scaling_, fitted.preprocessor.columns_
    encoded, terms = columns.encode(dataset.X), scaling.terms(columns)
    described, contrasts = _in_the_tables_terms(terms, scaling, encoded, dataset.features)
    weights = _weights(fitted, dataset)
    values, halves = weights @ contrasts.T, np.full(len(described), np.nan)
    if not (note := _why_no_interval(model, dataset, encoded, len(weights))):
        halves, note = _half_widths(fitted, dataset, scaling.apply(encoded), terms, contrasts)
    binary = len(dataset.classes) == 2
    for k, own in enumerate(values):
        prefix = f"{dataset.classes[fitted.seen[k]]}: " if len(values) > 1 else ""
        for (name, feature, reference, sd), value, half in zip(described, own, halves, strict=True):
            odds = np.exp(min(value, 700)) if binary and feature is not None else np.nan
            figures = value, value - half, value + half, odds
            yield Coefficient(model.name, prefix + name, *figures, reference, note, feature, sd)


def _weights(fitted: FittedModel, dataset: Dataset) -> Floats:
    """Outputs x (the intercept, then each preprocessed column). Of two classes, the positive's."""
    estimator, inner = fitted.estimator, without_standard_target(fitted.estimator)
    slopes = np.atleast_2d(inner.coef_)
    weights = np.column_stack([np.broadcast_to(inner.intercept_, len(slopes)), slopes])
    if inner is not estimator:
        weights *= estimator.transformer_.scale_
        weights[:, 0] += estimator.transformer_.mean_
    return -weights if len(dataset.classes) == 2 and fitted.seen[1] != dataset.positive else weights


def _in_the_tables_terms(
    terms: list[tuple[int, Any]], scaling: Scaling, encoded: Encoded, features: list[str]
) -> tuple[list[_Term], Any]:
    """The terms to report, and the matrix from the model's weights to theirs.

    As in R, a column's first level is its reference.
    """
    mean, scale = scaling.mean[scaling.observed], scaling.scale[scaling.observed]
    contrasts = sparse.lil_array((1 + len(terms), 1 + len(terms)))
    contrasts[0, 0] = 1
    one_hot = scaling.column[encoded.codes]
    shares = np.bincount(one_hot[one_hot >= 0]) / len(one_hot)
    described, first = [_Term(INTERCEPT)], dict[int, int]()
    for j, (column, level) in sorted(enumerate(terms, 1), key=lambda each: each[1][0]):
        row, feature = len(described), features[column]
        if j <= len(scale):
            contrasts[row, j], contrasts[0, j] = 1 / scale[j - 1], -mean[j - 1] / scale[j - 1]
            described.append(_Term(feature, feature, sd=scale[j - 1]))
        elif first.setdefault(column, j) == j:
            contrasts[0, j] = 1
        else:
            contrasts[row, j], contrasts[row, first[column]] = 1, -1
            reference, share = str(terms[first[column] - 1][1]), shares[j - 1 - len(scale)]
            sd = np.sqrt(share * (1 - share))
            described.append(_Term(f"{feature} = {level}", feature, reference, sd))
    return described, contrasts.tocsr()[: len(described)]


def _why_no_interval(model: Model, dataset: Dataset, encoded: Encoded, outputs: int) -> str | None:
    """The table's reasons come first, since no other model would then give one."""
    estimator = model.estimator
    if dataset.groups is not None or dataset.time is not None:
        return "No interval: rows that share a group or a series are not independent."
    if dataset.weights is not None or outputs > 1:
        return "No interval: it needs no weights and at most two classes."
    if np.isnan(encoded.numbers).any():
        return "No interval: gaps were filled with means, which biases the coefficients."
    if model.candidates or not (model.unpenalised or isinstance(estimator, LinearRegression)):
        plain = "params: {C: .inf}" if dataset.classes else "kind: linear"
        return f"No interval: a penalty or a search biases the coefficients. Try {plain}."
    changed = getattr(estimator, "class_weight", None) or getattr(estimator, "positive", False)
    if changed or not estimator.fit_intercept:
        return "No interval: it needs an intercept, no class weights and no bounds."
    return None


def _half_widths(
    fitted: FittedModel, dataset: Dataset, X: Floats, terms: list[tuple[int, Any]], contrasts: Any
) -> tuple[Floats, str | None]:
    """Those of R's `lm`, and Wald's as from `confint.default` on a `glm`."""
    # Without each column's first level, the rest are what the terms are made from.
    kept = [0]
    for j, (column, level) in enumerate(terms, 1):
        if level is None or (j > 1 and terms[j - 2][0] == column):
            kept.append(j)
    design, left = np.column_stack([np.ones(len(X)), X])[:, kept], len(X) - len(kept)
    if dataset.classes:
        proba = fitted.estimator.predict_proba(X)[:, 1]
        design, factor = design * np.sqrt(proba * (1 - proba))[:, None], ndtri(0.975)
    else:
        residuals = dataset.y - fitted.estimator.predict(X)
        factor = stdtrit(left, 0.975) * np.sqrt(residuals @ residuals / max(left, 1))
    sizes, axes = np.linalg.eigh(design.T @ design)
    if left < 1 or sizes[0] < 1e-8 * max(sizes[-1], 1):
        note = "No interval: columns repeat each other, or separate the classes."
        return np.full(contrasts.shape[0], np.nan), note
    return factor * np.linalg.norm(contrasts[:, kept] @ (axes / np.sqrt(sizes)), axis=1), None
