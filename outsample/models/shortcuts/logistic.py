"""Logistic regression for many training sets at once, by Newton's method.

A training set is a vector of row weights. Every set starts from the fit on all rows, and its Newton
step comes from conjugate gradients, preconditioned by the sets' average Hessian. So no set forms a
Hessian of its own, and each iteration is two matrix products. Coefficients are outputs x splits x
features, with one output for two classes.

The start and the preconditioner have seen the held-out labels, so each set is solved until only
rounding is left of them. The gradient alone decides where the optimum is. Products with the Hessian
just lead there, and can be taken in single precision.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from outsample.core.arrays import Array, Bools, Floats
from outsample.models.penalty import logistic_penalty
from outsample.models.shortcuts.linear import linear_classifier
from outsample.models.shortcuts.sufficient import Imputation, Solved, SufficientStatistics
from outsample.models.shortcuts.systems import solve
from outsample.splits.block import SplitBlock

NEWTON_STEPS = 30
GRADIENT_STEPS = 100
# A penalty below this, per row, no longer makes sure that the optimum is well defined.
WEAK_PENALTY = 1e-6
# The error that may be left in a coefficient: of a split, and of the start that all splits share.
TOLERANCE, START_TOLERANCE = 1e-13, 1e-3
# The least and the most that one Newton step's relative error is allowed to be.
FORCING = (1e-5, 0.1)


@dataclass(frozen=True, eq=False)
class _Losses:
    """The penalised log loss of each training set."""

    imputation: Imputation
    weights: Floats  # splits x rows
    penalty: Floats  # splits x features
    outcome: Floats  # outputs x 1 x rows, ones and zeros
    weak: bool  # whether the penalty is too weak to make the problem well conditioned

    def take(self, splits: Bools) -> "_Losses":
        if splits.all():
            return self
        imputation = self.imputation.take(splits)
        weights, penalty = self.weights[splits], self.penalty[splits]
        return _Losses(imputation, weights, penalty, self.outcome, self.weak)

    def _log_odds(self, coefficients: Floats, matrix: Array) -> Array:
        columns = self.imputation.columns(coefficients).astype(matrix.dtype, copy=False)
        flat = columns.reshape(-1, columns.shape[2]) @ matrix.T
        return np.asarray(flat.reshape(*columns.shape[:2], -1))

    def _pull_back(self, per_row: Array, coefficients: Floats, matrix: Array) -> Floats:
        flat = per_row.reshape(-1, per_row.shape[2]) @ matrix
        sums = self.imputation.features(flat.reshape(*per_row.shape[:2], -1))
        if self.weak:
            # Redundant directions hold only rounding, which a weak penalty would magnify.
            sums = sums - sums @ self.imputation.basis.redundancy
        return sums + self.penalty * coefficients

    def gradient(self, coefficients: Floats) -> tuple[Floats, Floats]:
        """The gradient, and the probabilities at which it was taken."""
        matrix = self.imputation.basis.matrix
        if len(coefficients) == 1:
            proba = self._log_odds(-coefficients, matrix)
            np.exp(proba, out=proba)
            np.reciprocal(np.add(proba, 1, out=proba), out=proba)
        else:
            proba = self._log_odds(coefficients, matrix)
            np.exp(np.subtract(proba, proba.max(axis=0), out=proba), out=proba)
            proba /= proba.sum(axis=0)
        residual = proba - self.outcome
        residual *= self.weights
        return self._pull_back(residual, coefficients, matrix), proba

    def newton_step(
        self, gradient: Floats, proba: Array, known: Floats | None, tolerance: float
    ) -> tuple[Floats, Floats, Floats | None]:
        """The Hessian's inverse times the gradient, the relative error of that, and the
        preconditioner if it is still good enough to be used again."""
        binary, basis = len(proba) == 1, self.imputation.basis
        matrix = basis.matrix if self.weak else basis.single_precision
        proba = proba.astype(matrix.dtype)
        if not self.weak:
            proba += 1e-15  # tinier numbers underflow in the products, which is slow
        weighted = np.multiply(self.weights, proba, dtype=matrix.dtype)
        curvature = weighted * (1 - proba)
        inverse = self._average_inverse(curvature, matrix) if known is None else known

        def times_hessian(direction: Floats) -> Floats:
            change = self._log_odds(direction, matrix)
            if not binary:
                change -= np.einsum("jsi,jsi->si", proba, change)
            change *= curvature if binary else weighted
            return self._pull_back(change, direction, matrix)

        def precondition(residual: Floats) -> Floats:
            guess = residual @ inverse
            # Adding one vector to every class changes no probability. The optimum sums to zero.
            return guess if binary else guess - guess.mean(axis=0)

        # Newton's method squares the error at best, so a step need be no more accurate than that,
        # nor than the tolerance asks (Dembo, Eisenstat and Steihaug, 1982).
        direction = precondition(gradient)
        reach = np.abs(direction).max(axis=(0, 2)) + 1e-100
        forcing = np.clip(np.maximum(reach, tolerance / reach / 10), *FORCING)
        step, residual = np.zeros_like(gradient), gradient / reach[:, None]
        direction /= reach[:, None]
        size = _dot(residual, direction)
        first = np.abs(size) + 1e-100
        steps = 0
        while steps < GRADIENT_STEPS and (going := size > forcing**2 * first).any():
            steps += 1
            product = times_hessian(direction)
            length = np.where(going, size / _dot(direction, product), 0)[:, None]
            step += length * direction
            residual -= length * product
            guess = precondition(residual)
            size, before = _dot(residual, guess), size
            direction = guess + np.where(going, size / before, 0)[:, None] * direction
        error = np.maximum(np.sqrt(np.abs(size) / first), FORCING[0] / 10)
        # A new preconditioner costs about this many steps, and near the optimum is no better.
        price = max(2, basis.width / (3 * len(reach)))
        good = steps <= price or reach.max() < 0.03
        return step * reach[:, None], error, inverse if good else None

    def _average_inverse(self, curvature: Array, matrix: Array) -> Floats:
        features = matrix[:, : self.imputation.basis.width]
        roots = (features * row[:, None] for row in np.sqrt(curvature.mean(axis=1)))
        floor = np.maximum(self.penalty.mean(axis=0), 1e-9 * len(features))
        return np.linalg.inv(np.array([root.T @ root for root in roots]) + np.diag(floor))

    def separates(self, proba: Floats) -> Bools:
        if len(proba) == 1:
            right = (proba[0] > 0.5) == (self.outcome[0] == 1)
        else:
            right = np.einsum("jsi,ji->si", proba, self.outcome[:, 0]) > 0.5
        return np.asarray((right | (self.weights == 0)).all(axis=1))


def _dot(a: Floats, b: Floats) -> Floats:
    return np.asarray(np.einsum("jsp,jsp->s", a, b))


def _minimise(
    losses: _Losses, start: Floats, wanted: Bools, tolerance: float
) -> tuple[Floats, Bools, Bools]:
    """Each wanted split's coefficients, whether they converged, and whether they separate."""
    found = np.repeat(start, len(wanted), axis=1)
    converged, separated = np.zeros((2, len(wanted)), dtype=bool)
    if not wanted.any():
        return found, converged, separated
    active, losses, coefficients = np.flatnonzero(wanted), losses.take(wanted), found[:, wanted]
    gradient, proba = losses.gradient(coefficients)
    inverse = None
    for _ in range(NEWTON_STEPS):
        step, error, inverse = losses.newton_step(gradient, proba, inverse, tolerance)
        size = np.abs(step).max(axis=(0, 2))
        done = (error <= FORCING[1]) & (size * np.maximum(error, size) < tolerance)
        if done.any():
            found[:, active[done]] = (coefficients - step)[:, done]
            converged[active[done]] = True
            separated[active[done]] = losses.separates(proba)[done]
        going = ~done & np.isfinite(size)
        if losses.weak:
            going &= ~losses.separates(proba)  # there is no optimum to find
        if not going.any():
            break
        if not going.all():
            active, losses = active[going], losses.take(going)
            coefficients, step, gradient = (
                coefficients[:, going],
                step[:, going],
                gradient[:, going],
            )
        coefficients, gradient, proba = _line_search(losses, coefficients, step, gradient)
    return found, converged, separated


def _line_search(
    losses: _Losses, start: Floats, step: Floats, gradient: Floats
) -> tuple[Floats, Floats, Floats]:
    """Halve each step that overshoots, so that the loss rises steeply where it ends."""
    descent = _dot(gradient, step)
    gradient, proba = losses.gradient(start - step)
    for _ in range(20):
        if not (over := -_dot(gradient, step) > descent / 2).any():
            break
        step[:, over] /= 2
        descent[over] /= 2
        gradient[:, over], proba[:, over] = losses.take(over).gradient((start - step)[:, over])
    return start - step, gradient, proba


def _losses(sets: SufficientStatistics, estimator: Any, scaled: bool) -> _Losses:
    basis, weights = sets.basis, sets.weights
    if estimator.class_weight == "balanced":
        weights = weights * (sets.size / (basis.classes * sets.class_counts))[:, basis.y]
    outputs = np.arange(basis.classes) if basis.classes > 2 else np.array([1])
    outcome = (outputs[:, None, None] == basis.y).astype(float)
    penalty = sets.penalty(logistic_penalty(estimator), scaled)
    return _Losses(sets.imputation, weights, penalty, outcome, is_weak(estimator, sets.block.n))


def is_weak(estimator: Any, rows: float) -> bool:
    return bool(WEAK_PENALTY * rows > logistic_penalty(estimator))


def logistic(sets: SufficientStatistics, estimator: Any, scaled: bool) -> Solved:
    basis, n = sets.basis, sets.block.n
    key = ("logistic", logistic_penalty(estimator), estimator.class_weight)
    if key not in basis.memo:
        every_row = SplitBlock.of(n, [np.arange(n)], [np.arange(n)])
        whole = _losses(SufficientStatistics(basis, every_row, every_row), estimator, scaled)
        zeros = np.zeros((len(whole.outcome), 1, basis.width))
        basis.memo[key] = _minimise(whole, zeros, np.array([True]), START_TOLERANCE)[0]
    losses = _losses(sets, estimator, scaled)
    sound = sets.sound if losses.weak else sets.sound_with_penalty
    coefficients, safe, separated = _minimise(losses, basis.memo[key], sound, TOLERANCE)
    if losses.weak and safe.any():
        proba = losses.gradient(coefficients)[1]
        safe[safe] = _well_defined(losses.take(safe), proba[0, safe])
    return linear_classifier(sets, coefficients, safe, separated)


def _well_defined(losses: _Losses, proba: Floats) -> Bools:
    """Whether each Hessian is far from singular. If not, the answer depends on the solver."""
    basis = losses.imputation.basis
    roots = (basis.matrix * row[:, None] for row in np.sqrt(losses.weights * proba * (1 - proba)))
    hessians = losses.imputation.gram(np.array([root.T @ root for root in roots]))
    hessians = hessians + losses.penalty[:, :, None] * np.eye(basis.width)
    systems = hessians / len(basis.y) + basis.redundancy
    return solve(systems, np.empty((len(proba), basis.width, 0)), worst=1e5)[1]
