"""Running a shortcut on a block of splits, and leaving the doubtful ones to real fits."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from outsample.core.arrays import Bools, Floats
from outsample.data.dataset import Dataset
from outsample.models.shortcuts.baseline import baseline
from outsample.models.shortcuts.basis import Basis
from outsample.models.shortcuts.matching import Shortcut
from outsample.models.shortcuts.sufficient import Solved, SufficientStatistics
from outsample.models.shortcuts.ties import clearly_ordered
from outsample.splits.block import SplitBlock

# A probability this close to a cut-off could fall on either side of it in a real fit.
TOO_CLOSE = 1e-7


@dataclass(frozen=True, eq=False)
class Solver:
    """One block's statistics, shared by all the candidates that are solved on it."""

    dataset: Dataset
    basis: Callable[[], Basis]  # built on first need, since the baseline has no use for it
    block: SplitBlock
    asked: SplitBlock

    @cached_property
    def _statistics(self) -> SufficientStatistics:
        return SufficientStatistics(self.basis(), self.block, self.asked)

    def solve(self, shortcut: Shortcut) -> Solved:
        """Splits with a prediction that is not finite, or too close to call, are not safe.

        Too close is near the boundary between two classes, or near another prediction.
        """
        if shortcut.solve is None:
            return baseline(self.block, self.asked, self.dataset)
        with np.errstate(all="ignore"):
            solved = shortcut.solve(self._statistics, shortcut.estimator, shortcut.scaled)
            value, proba, _ = solved.output
            if solved.scores is None:
                return solved
            if proba is None:
                clear = np.isfinite(value)
            elif proba.shape[1] == 2:
                clear = clear_of(0.5, proba[:, 1])
            else:
                top = np.partition(proba, -2, axis=1)
                clear = top[:, -1] - top[:, -2] > TOO_CLOSE
            safe = solved.safe & clearly_ordered(self._statistics, solved.scores)
        if not clear.all():
            safe[self.asked.owner[~clear]] = False
        return solved._replace(safe=safe)


def clear_of(threshold: float, proba: Floats) -> Bools:
    """Which probabilities lie on the same side of the threshold as a real fit's would."""
    return np.asarray(np.abs(proba - threshold) > TOO_CLOSE)
