"""Nadeau and Bengio's (2003) standard errors from per-split values, for those who name them."""

import numpy as np

from outsample.core.arrays import Floats
from outsample.estimates.scales import StandardError
from outsample.estimates.tested import Tested
from outsample.metrics.segments import mean_defined
from outsample.splits.derived import HALVINGS

BY_SPLIT = ("corrected_t", "conservative_z")
# Repeats reuse the same rows, so they add no degrees of freedom beyond those of ten folds.
MOST_DEGREES = 9


def corrected(per_split: Floats, tested: Tested) -> StandardError:
    """For the mean of J splits that overlap: s^2 (1 / J + test rows / training rows)."""
    values = per_split[~np.isnan(per_split)]
    if len(values) < 2:
        return StandardError(np.nan)
    se = values.std(ddof=1) * np.sqrt(1 / len(values) + 1 / tested.train_per_test)
    return StandardError(float(se), len(values) - 1)


def corrected_test(differences: Floats, tested: Tested) -> StandardError | None:
    """s^2 (1 / K + 1 / (K - 1)), where a split tests 1 / K of the rows. Repeats only steady s^2.

    In time it is a plain t test on the periods (Ibragimov and Mueller 2010).
    """
    values, repeats = differences[~np.isnan(differences)], tested.repeat[len(differences) - 1] + 1
    if len(values) < 2 or tested.traits.with_replacement or tested.single_rows:
        return None
    if tested.time is not None:
        factor, df = 1 / len(values), len(values) - 1
    elif tested.traits.partition:
        if (folds := len(values) / repeats) < 2:  # those that define the metric
            return None
        factor, df = 1 / folds + 1 / (folds - 1), folds - 1
    else:
        factor = max(1 / (1 + tested.train_per_test), 1 / len(values)) + 1 / tested.train_per_test
        df = min(len(values) - 1, MOST_DEGREES)
    return StandardError(float(values.std(ddof=1) * np.sqrt(factor)), df)


def conservative(in_halves: Floats) -> StandardError:
    """From the differences between disjoint halves of the table."""
    means = np.array([mean_defined(half) for half in in_halves.reshape(2 * HALVINGS, -1)])
    return StandardError(float(np.sqrt(mean_defined((means[::2] - means[1::2]) ** 2) / 2)))
