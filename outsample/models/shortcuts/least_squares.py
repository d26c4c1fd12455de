"""Linear and ridge regression, from each training set's Gram matrix."""

from typing import Any

import numpy as np

from outsample.models.outputs import Output
from outsample.models.shortcuts.sufficient import Solved, SufficientStatistics, solve


def least_squares(sets: SufficientStatistics, estimator: Any, scaled: bool) -> Solved:
    basis, alpha = sets.basis, getattr(estimator, "alpha", 0)
    systems = sets.gram / sets.size[:, :, None]
    worst = 1e8
    if alpha:
        diagonals = systems.reshape(len(systems), -1)[:, :: basis.width + 1]
        diagonals += sets.penalty(alpha, scaled) / sets.size
    else:
        systems += basis.redundancy
        # LinearRegression drops directions whose singular value is under 1e-6 of the largest.
        # Stay clear of them, in the units that it sees.
        units = sets.units(scaled)[:, 1:]
        spread = units.max(axis=1, initial=0) / units.min(axis=1, initial=np.inf)
        worst = np.minimum(1e7, 1e10 / basis.width / spread)
    right = sets.target_products / sets.size
    coefficients, safe = solve(systems, right[:, :, None], worst)
    value = sets.predict(coefficients.transpose(2, 0, 1))
    value += sets.target_centre.repeat(sets.asked.test_sizes)
    safe &= sets.sound & ~sets.swamped
    return Solved(Output(value[0]), safe, scores=value / sets.target_unit)
