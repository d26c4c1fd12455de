"""The joint normal law of several models' errors: for many comparisons, and for a lucky winner."""

from functools import lru_cache

import numpy as np
from scipy.special import ndtr

from outsample.core.arrays import Floats, Ints

DRAWS = 4096
# A pair whose difference varies this many times less than another's is a pair of near-copies to it.
NEAR_COPY = 3


@lru_cache(maxsize=4)
def _normal(count: int) -> Floats:
    return np.random.default_rng(0).standard_normal((count, DRAWS))


def draw_errors(influences: Floats) -> Floats:
    """Models x draws, with the covariance of these models x units."""
    covariance = influences @ influences.T
    # By way of correlations, or beside a wild model the others would be lost in rounding.
    scale = np.sqrt(covariance.diagonal())[:, None]
    divisor = np.where(scale > 0, scale, 1)
    variances, axes = np.linalg.eigh(covariance / divisor / divisor.T)
    # The symmetric root does not depend on the signs that the solver gives its eigenvectors.
    root = (axes * np.sqrt(np.maximum(variances, 0))) @ axes.T
    return np.asarray((scale * root) @ _normal(len(root)))


def independent_tests(errors: Floats, pairs: Ints) -> Floats:
    """For each pair of models: how many independent tests its family of pairs is worth.

    That many have the same 95% point as the family's largest statistic (Hothorn, Bretz and Westfall
    2008). Near-copies add nothing: their tests against a third model move together, and their
    tests against each other do not count against pairs that differ far more.
    """
    covariance = errors @ errors.T / DRAWS
    a, b = pairs.T
    spread = np.sqrt(np.maximum(covariance[a, a] + covariance[b, b] - 2 * covariance[a, b], 0))
    order = np.argsort(-spread, kind="stable")
    family = np.searchsorted(-spread[order], -spread / NEAR_COPY, side="right")
    worth, largest, alone = np.ones(len(pairs)), np.zeros(DRAWS), np.nan
    for size, pair in enumerate(order[spread[order] > 0], 1):
        np.maximum(largest, np.abs(errors[a[pair]] - errors[b[pair]]) / spread[pair], out=largest)
        if size == 1:  # measured on the same draws, so that copies come to exactly one test
            alone = _log_acceptance(largest)
        elif size in family:
            worth[family == size] = np.clip(alone / _log_acceptance(largest), 1, size)
    return worth


def _log_acceptance(statistics: Floats) -> float:
    """The log of the chance that one normal statistic stays under their 95% point."""
    rank = int(0.95 * DRAWS)
    return float(np.log1p(-2 * ndtr(-np.partition(statistics, rank)[rank])))
