"""Solving many small linear systems, and knowing which solutions to trust."""

from functools import cache

import numpy as np

from outsample.core.arrays import Bools, Floats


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
