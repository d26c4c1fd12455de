"""Naive Bayes and linear discriminant analysis, from moments within each class."""

from typing import Any

import numpy as np
from scipy.special import logsumexp

from outsample.models.outputs import Output
from outsample.models.shortcuts.linear import linear_classifier
from outsample.models.shortcuts.sufficient import (
    SMALL_VARIANCE,
    Solved,
    SufficientStatistics,
)
from outsample.models.shortcuts.systems import solve
from outsample.models.shortcuts.ties import class_scores


def naive_bayes(sets: SufficientStatistics, estimator: Any, scaled: bool) -> Solved:
    mean, variance = sets.class_moments
    safe = sets.sound & (variance[..., sets.basis.numbers] > SMALL_VARIANCE).all(axis=(0, 2))
    units = sets.units(scaled)
    largest = (sets.variance / units).max(axis=1, keepdims=True)
    variance = variance + estimator.var_smoothing * largest * units
    counted = sets.seen.copy()
    counted[:, 0] = False
    constant = np.log(sets.class_counts.T / sets.size.T)
    constant -= (np.log(2 * np.pi * variance / units) * counted).sum(axis=2) / 2
    precision, owner = counted / variance / 2, sets.asked.owner
    joint = constant[:, owner]
    for code, likelihood in enumerate(joint):
        deviation = sets.asked_features - mean[code, owner]
        likelihood -= np.einsum("ip,ip,ip->i", deviation, deviation, precision[code, owner])
    # A level that every class lacks or has adds the same huge term to each, which swamps the rest.
    swamped = np.bincount(owner, joint.max(axis=0) < -1e6, len(safe)) > 0
    proba = np.exp(joint - logsumexp(joint, axis=0)).T
    safe &= ~swamped & (largest[:, 0] > 0)
    return Solved(Output.of_proba(proba), safe, scores=class_scores(joint))


def lda(sets: SufficientStatistics, estimator: Any, scaled: bool) -> Solved:
    basis = sets.basis
    means = np.nan_to_num(sets.class_moments[0]).transpose(1, 0, 2)  # splits x classes x features
    priors = sets.class_counts / sets.size
    within = sets.gram / sets.size[:, :, None] - (means * priors[:, :, None]).mT @ means
    # The intercept's column has no variance within a class, which would make the system singular.
    # Nor has the sum of a column's one-hot levels; `redundancy` settles that.
    within[:, 0, 0] = 1
    centre = priors[:, None, :] @ means
    offsets = means - centre
    solution, safe = solve(within + basis.redundancy, offsets.mT, worst=1e6)
    between = offsets @ solution
    coefficients = solution.transpose(2, 0, 1).copy()
    intercepts = np.log(priors) - np.diagonal(between, axis1=1, axis2=2) / 2
    coefficients[:, :, 0] += (intercepts - (centre @ solution)[:, 0]).T

    # scikit-learn drops a direction in which the class means spread under 1e-4 of their most.
    # A split with a direction near that limit is refitted.
    safe &= sets.sound
    roots = np.sqrt(priors[:, :, None] * priors[:, None, :])
    spread = np.linalg.eigvalsh(np.where(safe[:, None, None], between * roots, 0))
    share = spread / spread[:, -1:]
    safe &= ((share > 1e-7) | (share < 1e-14)).all(axis=1)

    if basis.classes == 2:
        coefficients = coefficients[1:] - coefficients[:1]
    return linear_classifier(sets, coefficients, safe)
