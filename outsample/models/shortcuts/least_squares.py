"""Linear and ridge regression, from each training set's Gram matrix."""

from typing import Any

import numpy as np

from outsample.models.outputs import Output
from outsample.models.shortcuts.sufficient import Solved, SufficientStatistics
from outsample.models.shortcuts.systems import solve

# A penalty above this, per row, keeps a system far from singular, so it need not be checked.
FIRM_PENALTY = 1e-5


def least_squares(sets: SufficientStatistics, estimator: Any, scaled: bool) -> Solved:
    basis, alpha = sets.basis, getattr(estimator, "alpha", 0)
    systems = sets.gram / sets.size[:, :, None]
    worst, well_posed = 1e8, False
    if alpha:
        diagonals = systems.reshape(len(systems), -1)[:, :: basis.width + 1]
        penalty = sets.penalty(alpha, scaled) / sets.size
        diagonals += penalty
        well_posed = penalty[:, 1:].min(initial=np.inf) > FIRM_PENALTY
    else:
        systems += basis.redundancy
        # LinearRegression drops directions whose singular value is under 1e-6 of the largest.
        # Stay clear of them, in the units that it sees.
        units = sets.units(scaled)[:, 1:]
        spread = units.max(axis=1, initial=0) / units.min(axis=1, initial=np.inf)
        worst = np.minimum(1e7, 1e10 / basis.width / spread)
    right = sets.target_products / sets.size
    if well_posed:
        coefficients = np.asarray(np.linalg.solve(systems, right[:, :, None]), float)
        safe = sets.sound_with_penalty & ~sets.swamped
    else:
        coefficients, safe = solve(systems, right[:, :, None], worst)
        safe &= sets.sound & ~sets.swamped
    value = sets.predict(coefficients.transpose(2, 0, 1))
    value += sets.target_centre.repeat(sets.asked.test_sizes)
    return Solved(Output(value[0]), safe, scores=value / sets.target_unit)
