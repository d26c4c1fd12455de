"""From a standard error to a 95% interval that respects the metric's range."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit


@dataclass(frozen=True)
class Spread:
    se: float
    df: float = np.inf

    @property
    def quantile(self) -> float:
        return float(stdtrit(self.df, 0.975))


def wilson(p: float, spread: Spread, most: float) -> tuple[float, float]:
    """Wilson (1927), with as many trials as the standard error implies, up to `most`."""
    p = min(max(p, 0), 1)
    trials = min(most, p * (1 - p) / spread.se**2) if spread.se > 0 and 0 < p < 1 else most
    pull = spread.quantile**2 / trials
    centre, half = p + pull / 2, np.sqrt(pull * p * (1 - p) + pull**2 / 4)
    return max(0.0, min(p, (centre - half) / (1 + pull))), min(
        1.0, max(p, (centre + half) / (1 + pull))
    )


def logarithmic(value: float, spread: Spread) -> tuple[float, float]:
    if value <= 0:
        return np.nan, np.nan
    factor = float(np.exp(min(spread.quantile * spread.se / value, 700)))
    return value / factor, value * factor
