"""The training sets of a block, in terms of the basis. Arrays have one row per split."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from outsample.core.arrays import Bools, Floats, Ints
from outsample.models.outputs import Output
from outsample.models.shortcuts.basis import Basis
from outsample.splits.block import SplitBlock

# Below this share of the table's variance, subtracting sums has lost too many digits.
SMALL_VARIANCE = 1e-6


class Solved(NamedTuple):
    output: Output  # for each row that was asked for
    safe: Bools  # for each split; the others are refitted
    separated: Bools | None = None  # whether a linear boundary separates its training classes


@dataclass(frozen=True, eq=False)
class Imputation:
    """Moves between the basis's columns and each split's features, whose gaps hold `fill`."""

    basis: Basis
    fill: Floats  # splits x flags

    def features(self, sums: Floats) -> Floats:
        """... x splits x columns, as ... x splits x features."""
        width, gaps = self.basis.width, self.basis.gaps
        if not self.fill.size:
            return sums
        folded = sums[..., :width].copy()
        folded[..., gaps] += sums[..., width:] * self.fill
        return folded

    def columns(self, coefficients: Floats) -> Floats:
        """The reverse, for coefficients."""
        if not self.fill.size:
            return coefficients
        flags = coefficients[..., self.basis.gaps] * self.fill
        return np.concatenate([coefficients, flags], axis=-1)

    def gram(self, grams: Floats) -> Floats:
        """Columns x columns, for each split or for all, as splits x features x features."""
        width, gaps, fill = self.basis.width, self.basis.gaps, self.fill
        folded = np.empty((len(fill), width, width))
        folded[:] = grams[..., :width, :width]
        if fill.size:
            crossed = grams[..., :width, width:] * fill[:, None, :]
            folded[:, :, gaps] += crossed
            folded[:, gaps, :] += crossed.mT
            folded[:, gaps, gaps] += (
                grams[..., width:, width:] * fill[:, None, :] * fill[:, :, None]
            )
        return folded

    def take(self, splits: Ints | Bools) -> "Imputation":
        return Imputation(self.basis, self.fill[splits])


@dataclass(frozen=True, eq=False)
class SufficientStatistics:
    basis: Basis
    block: SplitBlock
    asked: SplitBlock  # its test rows are the ones to predict

    @cached_property
    def size(self) -> Floats:
        return self.block.train_sizes.astype(float)[:, None]

    @cached_property
    def _sums(self) -> Floats:
        return self.block.train_sums(*self.basis.powers)

    @cached_property
    def imputation(self) -> Imputation:
        basis = self.basis
        observed = self.size - self._sums[:, basis.width : basis.matrix.shape[1]]
        return Imputation(basis, self._sums[:, basis.gaps] / np.maximum(observed, 1))

    def moments(self, sums: Floats) -> tuple[Floats, Floats]:
        """Each feature's mean and variance, from ... x splits x sums of the basis's powers."""
        basis, columns = self.basis, self.basis.matrix.shape[1]
        count = sums[..., :1]
        mean = self.imputation.features(sums[..., :columns]) / count
        square = mean.copy()  # as it is for ones and zeros
        square[..., basis.numbers] = sums[..., columns:] / count
        square[..., basis.gaps] += (
            sums[..., basis.width : columns] / count * self.imputation.fill**2
        )
        return mean, square - mean**2

    @cached_property
    def variance(self) -> Floats:
        return self.moments(self._sums)[1]

    @cached_property
    def seen(self) -> Bools:
        """Splits x features: false for a level that the training set lacks."""
        seen = self._sums[:, : self.basis.width] != 0
        seen[:, self.basis.numbers] = True
        return np.asarray(seen)

    @cached_property
    def sound(self) -> Bools:
        """Whether every number varies, and every class occurs, in the training set."""
        least = np.maximum(SMALL_VARIANCE, self.basis.resolution)
        sound = (self.variance[:, self.basis.numbers] > least).all(axis=1)
        if self.basis.classes:
            sound &= (self.class_counts > 0).all(axis=1)
        return np.asarray(sound)

    @cached_property
    def class_counts(self) -> Ints:
        return self.block.train_counts(self.basis.y, self.basis.classes)

    @cached_property
    def class_moments(self) -> tuple[Floats, Floats]:
        """Classes x splits x features: means and variances within each class."""
        memo, powers = self.basis.memo, self.basis.powers[0]
        sums = []
        for label in range(self.basis.classes):
            member = (self.basis.y == label).astype(float)
            if ("total", label) not in memo:
                memo["total", label] = member @ powers
            sums.append(self.block.train_sums(powers, memo["total", label], member))
        return self.moments(np.array(sums))

    def units(self, scaled: bool) -> Floats:
        """Splits x features: the square of the model's unit, in the basis's units."""
        units = np.ones((len(self.block), self.basis.width))
        numbers = self.basis.numbers
        units[:, numbers] = self.variance[:, numbers] if scaled else self.basis.scale**-2.0
        return units

    def penalty(self, strength: float, scaled: bool) -> Floats:
        """Splits x features: the L2 penalty on each coefficient. The intercept has none."""
        penalty = strength * np.maximum(self.units(scaled), 0)
        penalty[:, 0] = 0
        return penalty

    @cached_property
    def gram(self) -> Floats:
        """Splits x features x features: the sums of products over each training set."""
        block, matrix = self.block, self.basis.matrix
        if block.trains is not None:
            return self.imputation.gram(grams(matrix, block.trains))
        if len(block.tested) > len(block):
            held_out = grams(matrix, np.split(block.tested, block.bounds[1:-1]))
            return self.imputation.gram(self.basis.gram - held_out)
        row, gram = (
            self.imputation.features(matrix[block.tested]),
            self.imputation.gram(self.basis.gram),
        )
        gram -= row[:, :, None] * row[:, None, :]
        return gram

    @cached_property
    def target_products(self) -> Floats:
        return self.imputation.features(self.block.train_sums(*self.basis.products))

    @cached_property
    def swamped(self) -> Bools:
        """Whether a held-out target is so large that subtracting it loses the other rows' sums."""
        huge = self.basis.huge_targets[self.block.tested]
        return np.bincount(self.block.owner, huge, len(self.block)) > 0

    @cached_property
    def asked_features(self) -> Floats:
        """Asked rows x features, each imputed by its own split."""
        return self.imputation.take(self.asked.owner).features(self.basis.matrix[self.asked.tested])

    def predict(self, coefficients: Floats) -> Floats:
        """Outputs x asked rows, from outputs x splits x features."""
        if self.asked is self.block:
            own = coefficients.repeat(self.asked.test_sizes, axis=1)
            return np.asarray(np.einsum("ip,jip->ji", self.asked_features, own))
        every_row = self.imputation.columns(coefficients) @ self.basis.matrix.T
        return every_row.reshape(len(coefficients), -1)


def grams(matrix: Floats, row_sets: Iterable[Ints]) -> Floats:
    parts = (matrix.take(rows, axis=0) for rows in row_sets)
    return np.array([part.T @ part for part in parts])


def solve(systems: Floats, right: Floats, worst: float) -> tuple[Floats, Bools]:
    """Solve a stack of systems whose entries are about 1, and say which were well posed.

    Random right-hand sides show the size of each inverse at no extra factorisation. A singular
    system, or a test row of leverage near 1, makes it exceed `worst`.
    """
    count, width, _ = systems.shape
    given, right = right, np.empty((count, width, right.shape[2] + 3))
    right[:, :, :-3], right[:, :, -3:] = given, _probes(width)
    regular = np.ones(count, dtype=bool)
    try:
        solution = np.linalg.solve(systems, right)
    except np.linalg.LinAlgError:
        regular = np.abs(np.linalg.slogdet(systems).sign) == 1
        solution = np.linalg.solve(np.where(regular[:, None, None], systems, np.eye(width)), right)
    found, probed = solution[:, :, :-3], solution[:, :, -3:]
    return np.asarray(found, float), regular & (np.abs(probed).max(axis=(1, 2)) < worst)


@cache
def _probes(width: int) -> Floats:
    return np.random.default_rng(0).standard_normal((width, 3))
