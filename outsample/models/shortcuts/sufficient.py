"""The training sets of a block, in terms of the basis. Arrays have one row per split."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from outsample.core.arrays import Array, Bools, Floats, Ints
from outsample.models.outputs import Output
from outsample.models.shortcuts.basis import Basis
from outsample.splits.block import SplitBlock

# Below this share of the table's variance, subtracting sums has lost too many digits.
SMALL_VARIANCE = 1e-6
# Test sets of at least this share of the table are so few that each training set can be summed.
LARGE_TEST_SHARE = 1 / 32
# Held-out targets that outweigh the training set's by more than this leave a trace when subtracted.
SWAMPING = 100


class Solved(NamedTuple):
    output: Output  # for each row that was asked for
    safe: Bools  # for each split; the others are refitted
    separated: Bools | None = None  # whether a linear boundary separates its training classes
    # Outputs x asked rows: what orders the predictions. None if they have a real fit's very bits.
    scores: Floats | None = None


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
    _unit_penalties: dict[bool, Floats] = field(default_factory=dict)

    @cached_property
    def size(self) -> Floats:
        if self._weighted:
            return np.asarray(self.weights.sum(axis=1, keepdims=True))
        return self.block.train_sizes.astype(float)[:, None]

    @cached_property
    def weights(self) -> Floats:
        """Splits x rows: how much each row counts in each training set."""
        own = self.basis.weights
        return self.block.weights if own is None else self.block.weights * own

    @property
    def _weighted(self) -> bool:
        return self.basis.weights is not None

    @cached_property
    def _sums(self) -> Floats:
        """Splits x the basis's powers, summed over each training set."""
        basis, block = self.basis, self.block
        if self._weighted:
            return self.weights @ basis.powers[0]
        if block.trains is not None or not self._large_tests:
            return block.train_sums(*basis.powers)
        # A long table is spared the copy that holds its squares.
        if not basis.classes:  # least squares needs the Gram matrices anyway, and they hold these
            gram = basis.gram - self._held_out_grams
            return np.hstack([gram[:, 0], gram.diagonal(axis1=1, axis2=2)[:, basis.numbers]])
        return np.asarray(basis.power_totals - [basis.sum_powers(each) for each in self._held_out])

    @cached_property
    def _test_rows(self) -> Floats:
        return self.basis.matrix.take(self.block.tested, axis=0)

    @property
    def _held_out(self) -> list[Floats]:
        return np.split(self._test_rows, self.block.bounds[1:-1])

    @cached_property
    def _held_out_grams(self) -> Floats:
        return np.array([part.T @ part for part in self._held_out])

    @cached_property
    def imputation(self) -> Imputation:
        basis = self.basis
        observed = self.size - self._sums[:, basis.width : basis.matrix.shape[1]]
        return Imputation(basis, self._sums[:, basis.gaps] / np.maximum(observed, 1e-9 * self.size))

    def moments(self, sums: Floats) -> tuple[Floats, Floats]:
        """Each feature's mean and variance, from ... x splits x sums of the basis's powers."""
        basis, columns = self.basis, self.basis.matrix.shape[1]
        count = sums[..., :1]
        mean = self.imputation.features(sums[..., :columns]) / count
        square = mean.copy()  # a one or a zero is its own square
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
        """Splits x features: false for a level that the training set lacks, or a constant."""
        seen = self._sums[:, : self.basis.width] != 0
        seen[:, self.basis.numbers] = ~self._constant
        return np.asarray(seen)

    @cached_property
    def sound(self) -> Bools:
        """Whether every number varies, and every class occurs, in the training set."""
        return np.asarray(self.sound_with_penalty & ~self._constant.any(axis=1))

    @cached_property
    def sound_with_penalty(self) -> Bools:
        """The same, but a number may be constant: a penalty gives it the coefficient 0."""
        sound = (self._varies | self._constant).all(axis=1)
        if self.basis.classes:
            sound &= (self.class_counts > 0).all(axis=1)
        return np.asarray(sound)

    @cached_property
    def _varies(self) -> Bools:
        least = np.maximum(SMALL_VARIANCE, self.basis.resolution)
        return np.asarray(self.variance[:, self.basis.numbers] > least)

    @cached_property
    def _constant(self) -> Bools:
        """Splits x numbers: whether the training set holds only zeros, as of a rare flag or count.

        A real fit centres those exactly. Any other constant leaves it some rounding to fit on.
        """
        constant, basis = np.zeros_like(self._varies), self.basis
        for split, j in zip(*np.nonzero(~self._varies), strict=True):
            column = basis.matrix[self.block.train(split), 1 + j]
            constant[split, j] = j >= basis.gaps.stop - 1 and (column == basis.zero[j]).all()
        return constant

    @cached_property
    def class_counts(self) -> Array:
        return self.block.train_counts(self.basis.y, self.basis.classes, self.basis.weights)

    @cached_property
    def _large_tests(self) -> bool:
        """Whether the test sets are so few and so long that a loop over them costs nothing."""
        return len(self.block.tested) >= max(LARGE_TEST_SHARE * self.block.n, 100) * len(self.block)

    @cached_property
    def _subtracts(self) -> bool:
        """Whether sums that involve the target are the table's less the held-out rows'.

        That is the only fast way for many small test sets, and it is right to the last digit or
        two. Otherwise held-out targets never enter a sum.
        """
        block = self.block
        listed = block.trains is not None or self._weighted
        return not listed and len(block.tested) < LARGE_TEST_SHARE * block.n * len(block)

    @cached_property
    def class_moments(self) -> tuple[Floats, Floats]:
        """Classes x splits x features: means and variances within each class."""
        memo, powers = self.basis.memo, self.basis.powers[0]
        sums = []
        for code in range(self.basis.classes):
            member = (self.basis.y == code).astype(float)
            if not self._subtracts:
                sums.append((self.block.weights * member) @ powers)
                continue
            if ("total", code) not in memo:
                memo["total", code] = member @ powers
            sums.append(self.block.train_sums(powers, memo["total", code], member))
        return self.moments(np.array(sums))

    def units(self, scaled: bool) -> Floats:
        """Splits x features: the square of the model's unit, in the basis's units."""
        units = np.ones((len(self.block), self.basis.width))
        numbers = self.basis.numbers
        units[:, numbers] = self.variance[:, numbers] if scaled else self.basis.scale**-2.0
        units[:, numbers][self._constant] = 1
        return units

    def penalty(self, strength: float, scaled: bool) -> Floats:
        """Splits x features: the L2 penalty on each coefficient. The intercept has none."""
        if scaled not in self._unit_penalties:
            self._unit_penalties[scaled] = np.maximum(self.units(scaled), 0)
            self._unit_penalties[scaled][:, 0] = 0
        return strength * self._unit_penalties[scaled]

    @cached_property
    def gram(self) -> Floats:
        """Splits x features x features: the sums of products over each training set."""
        block, matrix = self.block, self.basis.matrix
        if self._weighted:
            roots = (matrix * row[:, None] for row in np.sqrt(self.weights))
            return self.imputation.gram(np.array([root.T @ root for root in roots]))
        if block.trains is not None:
            return self.imputation.gram(grams(matrix, block.trains))
        if len(block.tested) > len(block):
            return self.imputation.gram(self.basis.gram - self._held_out_grams)
        row, gram = (
            self.imputation.features(matrix[block.tested]),
            self.imputation.gram(self.basis.gram),
        )
        gram -= row[:, :, None] * row[:, None, :]
        return gram

    @cached_property
    def target_centre(self) -> Floats:
        """For each split, a typical target. Sums are taken about it, to keep their digits."""
        if self._subtracts:
            return np.full(len(self.block), self.basis.median)
        return self.weights @ self.basis.y / self.size[:, 0]

    @cached_property
    def target_products(self) -> Floats:
        """Splits x features: the sums of each feature times the target less its centre."""
        if self._subtracts:
            return self.imputation.features(self.block.train_sums(*self.basis.products))
        centred = self.basis.y - self.target_centre[:, None]
        centred *= self.weights
        return self.imputation.features(centred @ self.basis.matrix)

    @cached_property
    def _target_deviations(self) -> Floats:
        return self.block.train_sums(*self.basis.deviations)[:, 0]

    @cached_property
    def target_unit(self) -> Floats:
        """For each asked row, the size against which a difference in its prediction is judged."""
        # A large offset leaves fewer digits for the differences.
        unit = self._target_deviations / self.block.train_sizes + 1e-6 * np.abs(self.target_centre)
        return np.where(unit > 0, unit, 1).repeat(self.asked.test_sizes)

    @cached_property
    def swamped(self) -> Bools:
        """Whether held-out targets are so large that subtracting them loses the others' digits."""
        if not self._subtracts:
            return np.zeros(len(self.block), dtype=bool)
        return np.asarray(self.basis.deviations[1] > SWAMPING * self._target_deviations)

    @cached_property
    def asked_features(self) -> Floats:
        """Asked rows x features, each imputed by its own split."""
        own = self.asked is self.block
        rows = self._test_rows if own else self.basis.matrix.take(self.asked.tested, axis=0)
        if not self.imputation.fill.size:
            return rows
        return self.imputation.take(self.asked.owner).features(rows)

    @cached_property
    def _features_by_split(self) -> list[Floats]:
        return np.split(self.asked_features, self.asked.bounds[1:-1])

    def look_alike(self, rows: Ints, others: Ints, splits: Ints) -> Bools:
        """Whether each two rows are the same to a split's model, which ignores unseen levels."""
        differ = self.basis.matrix[rows] != self.basis.matrix[others]
        differ[:, : self.basis.width] &= self.seen[splits]
        return np.asarray(~differ.any(axis=1))

    def predict(self, coefficients: Floats) -> Floats:
        """Outputs x asked rows, from outputs x splits x features.

        Rows that look alike get equal bits. So a level that the training set lacks counts for
        exactly nothing, and BLAS is not used, because it rounds a row by its position.
        """
        coefficients = np.ascontiguousarray(coefficients * self.seen)
        if self.asked is self.block and self._large_tests:
            parts = zip(self._features_by_split, coefficients.swapaxes(0, 1), strict=True)
            return np.concatenate([np.einsum("ip,jp->ji", x, own) for x, own in parts], axis=1)
        if self.asked is self.block:
            own = coefficients.repeat(self.asked.test_sizes, axis=1)
            return np.asarray(np.einsum("ip,jip->ji", self.asked_features, own))
        columns = self.imputation.columns(coefficients)
        every_row = np.einsum("jsp,ip->jsi", columns, self.basis.matrix)
        return np.asarray(every_row.reshape(len(coefficients), -1))


def grams(matrix: Floats, row_sets: Iterable[Ints]) -> Floats:
    parts = (matrix.take(rows, axis=0) for rows in row_sets)
    return np.array([part.T @ part for part in parts])
