"""From a standard error to 95% bounds that respect a metric's range."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import gammaincinv, stdtrit

Bounds = tuple[float, float]

# Test rows do not show how a model changes with its training rows. Linear ones hardly do.
UNSTABLE = 1.2
FEWEST_MINORITY_ROWS = 5


@dataclass(frozen=True)
class StandardError:
    se: float
    df: float = np.inf
    widen: float = 1  # for variation that the standard error does not see

    @property
    def quantile(self) -> float:
        return self.widen * float(stdtrit(self.df, 0.975))

    def of_one_repeat(self) -> "StandardError":
        """Where rows decide the error more than splits do, repeats add no degrees of freedom."""
        return replace(self, df=min(self.df, 9)) if np.isfinite(self.df) else self

    def of_groups(self, groups: int) -> "StandardError":
        """A few groups show too little of how groups differ."""
        return StandardError(self.se, min(self.df, groups - 1), self.widen * (1 + 3 / groups))


def wilson(p: float, spread: StandardError, most: float) -> Bounds:
    """Wilson (1927), with as many trials as the standard error implies, up to `most`.

    With one or two misses or hits, the near bound is Poisson's, since Wilson's falls short there
    (Brown, Cai and DasGupta 2001).
    """
    p = min(max(p, 0), 1)
    trials = min(most, p * (1 - p) / spread.se**2) if spread.se > 0 and 0 < p < 1 else most
    pull = spread.quantile**2 / trials

    def lower(p: float) -> float:
        bound = (p + pull / 2 - np.sqrt(pull * p * (1 - p) + pull**2 / 4)) / (1 + pull)
        if 0 < p * trials < 2.5:
            bound = min(bound, gammaincinv(p * trials, 0.05) / trials)
        return float(min(max(bound, 0), p))

    return lower(p), 1 - lower(1 - p)


def logarithmic(value: float, relative: StandardError) -> Bounds:
    """For a positive value whose standard error is given as a share of it."""
    factor = float(np.exp(min(relative.quantile * relative.se, 700)))
    return value / factor, value * factor
