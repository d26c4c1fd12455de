"""One matrix from which every split's preprocessed features follow.

A split's standardising only rescales a penalty or a distance, and its mean imputation is linear
in the columns and their missing flags. So no split needs a matrix of its own. The matrix is
centred and scaled by the whole table, which only keeps the arithmetic accurate: every solver
undoes it with the split's own moments.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from outsample.core.arrays import Array, Bools, Floats
from outsample.models.encoding import Encoded
from outsample.models.preprocess import Scaling

# The matrix is filled this many rows at a time, so that the work stays in the processor's cache.
CHUNK_ROWS = 2_000


@dataclass(frozen=True, eq=False)
class Basis:
    """`matrix` has `width` features (a one, numbers, one-hot levels), then the missing flags."""

    matrix: Floats
    width: int
    numbers: slice
    gaps: slice  # the numbers that have flags
    scale: Floats  # of the number columns, in the table's units
    zero: Floats  # what a 0 in each of them has become
    resolution: Floats  # the variance below which their values are mostly rounding
    y: Array
    classes: int
    weights: Floats | None  # of the rows
    memo: dict[Any, Any] = field(default_factory=dict)  # what solvers derive from the table alone

    @classmethod
    def of(cls, table: Encoded, y: Array, classes: int, weights: Floats | None = None) -> "Basis":
        whole = Scaling.learn(table)
        # A column that never varies tells no model anything. The first rows settle most columns.
        varies = _varies(table.numbers[:100])
        varies[~varies] = _varies(table.numbers[:, ~varies])
        has_gaps = np.isnan(np.einsum("ip->p", table.numbers))
        order = np.r_[np.flatnonzero(varies & has_gaps), np.flatnonzero(varies & ~has_gaps)]
        flags, levels = np.count_nonzero(varies & has_gaps), 1 + len(order)
        width, numbers, gaps = levels + int(table.starts[-1]), slice(1, levels), slice(1, 1 + flags)
        matrix = np.zeros((len(y), width + flags))
        matrix[:, 0] = 1
        mean, scale = whole.mean[order], whole.scale[order]
        columns = slice(None) if np.array_equal(order, np.arange(len(varies))) else order
        for start in range(0, len(y), CHUNK_ROWS):
            rows = slice(start, start + CHUNK_ROWS)
            centred = table.numbers[rows][:, columns] - mean
            np.divide(centred, scale, out=matrix[rows, numbers])
        matrix[:, width:] = missing = np.isnan(matrix[:, gaps])
        matrix[:, gaps][missing] = 0
        np.put_along_axis(matrix, levels + table.codes, 1, axis=1)
        resolution = (100 * len(y) * np.finfo(float).eps * mean / scale) ** 2
        return cls(
            matrix, width, numbers, gaps, scale, -mean / scale, resolution, y, classes, weights
        )

    @cached_property
    def powers(self) -> tuple[Floats, Floats]:
        """The matrix beside its numbers' squares, and their totals."""
        return _with_total(np.hstack([self.matrix, self.matrix[:, self.numbers] ** 2]))

    def sum_powers(self, rows: Floats) -> Floats:
        """The totals of `powers` over some rows of the matrix."""
        squares = np.einsum("ip,ip->p", rows, rows)[self.numbers]
        return np.concatenate([np.einsum("ip->p", rows), squares])

    @cached_property
    def power_totals(self) -> Floats:
        return self.sum_powers(self.matrix)

    @cached_property
    def products(self) -> tuple[Floats, Floats]:
        """The matrix times a numeric target less its median, and their totals."""
        return _with_total(self.matrix * (self.y - self.median)[:, None])

    @cached_property
    def median(self) -> float:
        return float(np.median(self.y))

    @cached_property
    def deviations(self) -> tuple[Floats, Floats]:
        """A column of the targets' distances from their median, and its total."""
        return _with_total(np.abs(self.y - self.median)[:, None])

    @cached_property
    def interchangeable(self) -> Bools:
        """The rows that another row of their class mirrors.

        Leaving out either gives the same training set, up to the order of its rows and the names
        of its levels. Rows are compared by a weighted sum, in which columns with the same sums in
        each class have the same weight.
        """
        marks = np.random.default_rng(0).uniform(1, 2, self.classes)[self.y]
        weights = np.cos(1 + marks @ self.matrix)
        sums = self.matrix @ weights + marks
        order = np.argsort(sums)
        close = np.diff(sums[order]) < 1e-11
        found = np.zeros(len(sums), dtype=bool)
        found[order[:-1][close]] = found[order[1:][close]] = True
        return found

    @cached_property
    def single_precision(self) -> Array:
        return self.matrix.astype(np.float32)

    @cached_property
    def gram(self) -> Floats:
        return self.matrix.T @ self.matrix

    @cached_property
    def redundancy(self) -> Floats:
        """The projector onto combinations of features that are zero in every row.

        One-hot levels and the intercept make one. Adding this to a singular system settles
        coefficients that no prediction depends on.
        """
        whole = np.delete(np.arange(self.width), self.gaps)
        _, values, vectors = np.linalg.svd(np.linalg.qr(self.matrix[:, whole], mode="r"))
        null = vectors[np.count_nonzero(values > 1e-12 * values[0]) :]
        projector = np.zeros((self.width, self.width))
        projector[np.ix_(whole, whole)] = null.T @ null
        return projector


def _varies(numbers: Floats) -> Bools:
    return np.asarray(np.fmin.reduce(numbers, axis=0) < np.fmax.reduce(numbers, axis=0))


def _with_total(values: Floats) -> tuple[Floats, Floats]:
    return values, values.sum(axis=0)
