"""What a metric declares. Estimates, intervals and reports read nothing else of it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from outsample.core.arrays import Floats
from outsample.metrics import confusion
from outsample.metrics.segments import Counts, Segments, Truth, ratio

# expectations: probabilities for classes, and else values.
Needs = Literal["labels", "ranking", "probabilities", "values", "expectations", "estimator"]
# The form of a metric's interval; see outsample.estimates.scales.
Scale = Literal[
    "proportion", "area", "correlation", "probability_loss", "error", "explained", "real", "mean"
]
PerSegments = Callable[[Segments], Floats]


@dataclass(frozen=True)
class Metric:
    name: str
    needs: Needs
    higher: bool | None  # whether higher is better; None if it is best near `ideal`
    range: tuple[float, float]
    scale: Scale | None
    of_segments: PerSegments | None = None  # by default, the mean of `per_row`
    per_row: PerSegments | None = None
    of_influence: PerSegments | None = None  # by default, `per_row` less its mean
    from_mean: Callable[[Any, Truth], Any] = lambda mean, truth: mean  # from the mean of `per_row`
    per_row_is_loss: bool = True
    no_information: Callable[[Segments], float] | None = None  # by default, from permutations
    fractions: Callable[[Counts], confusion.Fractions] | None = None  # if it is a mean of shares
    headline: Literal["pooled", "mean"] = "pooled"
    rows_for_mean: int = 1  # the mean over splits is left out if test sets are smaller
    ideal: float = np.nan
    error: str = ""  # if it is 1 - an error over a reference's error: that error's name
    fixed_for_baseline: bool = False  # whether a constant prediction's value is known in advance
    scorer: Any = None
    source: str | None = None  # the module:function that a scorer was imported from
    two_classes: bool = False  # whether it is undefined for more
    no_negative_target: bool = False
    share_of_rows: float = 1  # that it is a proportion of
    largest_step: float = 0  # the most that one row can add to a mean, where that is bounded

    @property
    def has_unit(self) -> bool:
        """Whether its size depends on the table's units, so that fixed decimals would not do."""
        is_amount = self.scale in ("error", "mean") and self.higher is False
        return is_amount or self.needs == "estimator"

    def fits(self, classes: int) -> bool:
        """Whether it is defined for a target with that many classes, or for a number with 0."""
        if not classes:
            return self.needs in ("values", "expectations", "estimator")
        return self.needs != "values" and (classes == 2 or not self.two_classes)

    def compute(self, segments: Segments) -> Floats:
        """The value on each segment; NaN where it is undefined."""
        if self.of_segments:
            return self.of_segments(segments)
        assert self.per_row
        return np.asarray(self.from_mean(segments.mean(self.per_row(segments)), segments.truth))

    def influence(self, segments: Segments) -> Floats:
        """A value for each prediction, such that its segment's figure moves as their mean does.

        They add up to 0 in each segment. Every interval and test is made from them.
        """
        if self.of_influence:
            moves = self.of_influence(segments)
        else:
            assert self.per_row
            moves = segments.centred(self.per_row(segments))
        if segments.weights is None:
            return moves
        return segments.weighted(moves) * segments.each(ratio(segments.rows, segments.size))

    def ceiling(self, truth: Truth) -> float:
        """The top of its range. For two classes, Brier's score counts only one of them."""
        return 1 if self.name == "brier" and truth.classes == 2 else self.range[1]

    def merit(self, value: Any) -> Any:
        """The value, turned so that larger is better."""
        if self.higher is None:
            return -abs(value - self.ideal)
        return value if self.higher else -value
