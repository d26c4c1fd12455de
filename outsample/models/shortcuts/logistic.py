"""Logistic regression for many training sets at once, by Newton's method.

A training set is a vector of row weights. Every set starts from the fit on all rows, and its Newton
step comes from conjugate gradients, preconditioned by the sets' average Hessian. So no set forms a
Hessian of its own, and each iteration is two matrix products. Coefficients are outputs x splits x
features, with one output for two classes.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from outsample.core.arrays import Bools, Floats
from outsample.models.outputs import Output
from outsample.models.shortcuts.sufficient import Imputation, Solved, SufficientStatistics, solve
from outsample.splits.block import SplitBlock

NEWTON_STEPS = 30
GRADIENT_STEPS = 100
# A penalty below this, per row, no longer makes sure that the optimum is well defined.
WEAK_PENALTY = 1e-6


@dataclass(frozen=True, eq=False)
class _Losses:
    """The penalised log loss of each training set."""

    imputation: Imputation
    weights: Floats  # splits x rows
    penalty: Floats  # splits x features
    outcome: Floats  # outputs x 1 x rows, ones and zeros

    def take(self, splits: Bools) -> "_Losses":
        imputation = self.imputation.take(splits)
        return _Losses(imputation, self.weights[splits], self.penalty[splits], self.outcome)

    def log_odds(self, coefficients: Floats) -> Floats:
        columns = self.imputation.columns(coefficients)
        flat = columns.reshape(-1, columns.shape[2]) @ self.imputation.basis.matrix.T
        return flat.reshape(*columns.shape[:2], -1)

    def _pull_back(self, per_row: Floats, coefficients: Floats) -> Floats:
        flat = per_row.reshape(-1, per_row.shape[2]) @ self.imputation.basis.matrix
        sums = self.imputation.features(flat.reshape(*per_row.shape[:2], -1))
        return sums + self.penalty * coefficients

    def gradient(self, coefficients: Floats) -> tuple[Floats, Floats]:
        """The gradient, and the probabilities at which it was taken."""
        proba = self.log_odds(coefficients)
        if len(proba) == 1:
            np.exp(np.negative(proba, out=proba), out=proba)
            np.reciprocal(np.add(proba, 1, out=proba), out=proba)
        else:
            np.exp(np.subtract(proba, proba.max(axis=0), out=proba), out=proba)
            proba /= proba.sum(axis=0)
        residual = proba - self.outcome
        residual *= self.weights
        return self._pull_back(residual, coefficients), proba

    def newton_step(
        self, gradient: Floats, proba: Floats, known: Floats | None
    ) -> tuple[Floats, Bools, Floats | None]:
        """The Hessian's inverse times the gradient, whether it was found, and the preconditioner
        if that is still good enough to be used again."""
        binary = len(proba) == 1
        weighted = self.weights * proba
        curvature = weighted * (1 - proba)
        inverse = self._average_inverse(curvature) if known is None else known

        def times_hessian(direction: Floats) -> Floats:
            change = self.log_odds(direction)
            if not binary:
                change -= np.einsum("jsi,jsi->si", proba, change)
            change *= curvature if binary else weighted
            return self._pull_back(change, direction)

        def precondition(residual: Floats) -> Floats:
            guess = residual @ inverse
            # Adding one vector to every class changes no probability. The optimum sums to zero.
            return guess if binary else guess - guess.mean(axis=0)

        step, residual = np.zeros_like(gradient), gradient.copy()
        direction = precondition(residual)
        size = _dot(residual, direction)
        goal = 1e-4 * size + 1e-26
        steps = 0
        while steps < GRADIENT_STEPS and (going := size > goal).any():
            steps += 1
            product = times_hessian(direction)
            length = np.where(going, size / _dot(direction, product), 0)[:, None]
            step += length * direction
            residual -= length * product
            guess = precondition(residual)
            size, before = _dot(residual, guess), size
            direction = guess + np.where(going, size / before, 0)[:, None] * direction
        return step, size <= goal, inverse if steps <= 4 else None

    def _average_inverse(self, curvature: Floats) -> Floats:
        basis = self.imputation.basis
        features = basis.matrix[:, : basis.width]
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


def _minimise(losses: _Losses, start: Floats, wanted: Bools, weak: bool) -> tuple[Floats, Bools]:
    """Each wanted split's coefficients, and whether they converged."""
    found = np.repeat(start, len(wanted), axis=1)
    converged = np.zeros(len(wanted), dtype=bool)
    if not wanted.any():
        return found, converged
    active, losses, coefficients = np.flatnonzero(wanted), losses.take(wanted), found[:, wanted]
    gradient, proba = losses.gradient(coefficients)
    inverse = None
    for _ in range(NEWTON_STEPS):
        step, exact, inverse = losses.newton_step(gradient, proba, inverse)
        size = np.abs(step).max(axis=(0, 2))
        done = exact & (size < 1e-6)
        found[:, active[done]] = (coefficients - step)[:, done]
        converged[active[done]] = True
        going = ~done & np.isfinite(size)
        if weak:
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
    return found, converged


def _line_search(
    losses: _Losses, start: Floats, step: Floats, gradient: Floats
) -> tuple[Floats, Floats, Floats]:
    """Halve each step that ends far up the other side of its valley."""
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
    basis, weights = sets.basis, sets.block.weights
    if estimator.class_weight == "balanced":
        weights = weights * (sets.size / (basis.classes * sets.class_counts))[:, basis.y]
    outputs = np.arange(basis.classes) if basis.classes > 2 else np.array([1])
    outcome = (outputs[:, None, None] == basis.y).astype(float)
    return _Losses(sets.imputation, weights, sets.penalty(1 / estimator.C, scaled), outcome)


def is_weak(estimator: Any, rows: int) -> bool:
    return bool(WEAK_PENALTY * rows > 1 / estimator.C)


def logistic(sets: SufficientStatistics, estimator: Any, scaled: bool) -> Solved:
    basis, n = sets.basis, sets.block.n
    weak = is_weak(estimator, n)
    key = ("logistic", estimator.C, estimator.class_weight)
    if key not in basis.memo:
        every_row = SplitBlock.of(n, [np.arange(n)], [np.arange(n)])
        whole = _losses(SufficientStatistics(basis, every_row, every_row), estimator, scaled)
        zeros = np.zeros((len(whole.outcome), 1, basis.width))
        basis.memo[key] = _minimise(whole, zeros, np.array([True]), weak)[0]
    losses = _losses(sets, estimator, scaled)
    coefficients, safe = _minimise(losses, basis.memo[key], sets.sound, weak)
    proba = losses.gradient(coefficients)[1]
    if weak and safe.any():
        safe[safe] = _well_defined(losses.take(safe), proba[0, safe])
    log_odds = sets.predict(coefficients)
    if len(log_odds) == 1:
        output = Output.of_log_odds(log_odds[0])
    else:
        output = Output.of_proba(softmax(log_odds.T, axis=1))
    return Solved(output, safe, losses.separates(proba))


def _well_defined(losses: _Losses, proba: Floats) -> Bools:
    """Whether each Hessian is far from singular. If not, the answer depends on the solver."""
    basis = losses.imputation.basis
    roots = (basis.matrix * row[:, None] for row in np.sqrt(losses.weights * proba * (1 - proba)))
    hessians = losses.imputation.gram(np.array([root.T @ root for root in roots]))
    hessians = hessians + losses.penalty[:, :, None] * np.eye(basis.width)
    systems = hessians / len(basis.y) + basis.redundancy
    return solve(systems, np.empty((len(proba), basis.width, 0)), worst=1e5)[1]
