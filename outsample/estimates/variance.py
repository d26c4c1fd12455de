"""How much an estimate varies between samples, as far as one run's splits and rows show."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from outsample.core.arrays import Floats
from outsample.estimates.resampled import resampled, standard_error
from outsample.estimates.scales import UNSTABLE, StandardError
from outsample.fitting.accumulator import Accumulator
from outsample.metrics.catalog import Metric
from outsample.metrics.segments import Segments, count_defined, mean_defined
from outsample.models.outputs import is_stable
from outsample.splits.derived import HALVINGS
from outsample.splits.layout import Layout


class NoInterval(Exception):
    """Says why."""


@dataclass(frozen=True, eq=False)
class VarianceInputs:
    held_out: Accumulator

    @property
    def name(self) -> str:
        """Which standard error serves."""
        if self.held_out.splits.traits.variance_from == "rows":
            return "test_rows"
        return str(getattr(self.held_out.method.config, "interval", "corrected_t"))

    @cached_property
    def tested(self) -> Layout:
        """The rows that any split tests."""
        return self.held_out.dataset.layout.take(np.flatnonzero(self.held_out.tested))

    @cached_property
    def sample(self) -> Segments:
        """The first repeat's predictions, pooled."""
        return self.held_out.truth.segments(self.held_out.first_repeat)

    @cached_property
    def minority(self) -> int:
        """Tested rows of the rarest class."""
        return int(np.bincount(self.tested.y, minlength=self.held_out.truth.classes).min())

    @property
    def grouped(self) -> bool:
        return self.tested.units < self.tested.n

    def spread(self, metric: Metric) -> StandardError:
        stable = is_stable(self.held_out.model.estimator) and not self.held_out.model.candidates
        if self.name == "test_rows":
            fixed = stable or self.held_out.method.config.kind == "test"
            spread = StandardError(self.row_error(metric), widen=1 if fixed else UNSTABLE)
        elif self.name == "conservative_z":
            spread = self._conservative(metric)
        else:
            spread = self._corrected(metric)
            if not stable:
                spread = spread.of_one_repeat()
            if self.grouped and metric.scale == "proportion" and spread.se >= 0:
                # Stratifying hides how much the groups decide the share of each class.
                spread = replace(spread, se=float(np.fmax(spread.se, self.row_error(metric))))
        if np.isnan(spread.se) or self.tested.units < 2:
            raise NoInterval("too few splits or rows define this metric")
        return spread.of_groups(self.tested.units) if self.grouped else spread

    def _corrected(self, metric: Metric) -> StandardError:
        """Nadeau and Bengio (2003): the variance of the mean of splits that overlap."""
        held_out, values = self.held_out, self.held_out.values["test"][metric.name]
        count = count_defined(values)
        ratio = held_out.test_rows.mean() / held_out.train_rows.mean()
        if held_out.splits.traits.is_kfold:
            folds = count / held_out.splits.repeats  # those that define the metric
            ratio = 1 / (folds - 1) if folds >= 2 else np.nan
        return StandardError(standard_error(values) * np.sqrt(1 / max(count, 1) + ratio), count - 1)

    def _conservative(self, metric: Metric) -> StandardError:
        """Nadeau and Bengio (2003): from the differences between disjoint halves of the table."""
        assert self.held_out.extra is not None
        halves = self.held_out.extra.values["test"][metric.name].reshape(2 * HALVINGS, -1)
        means = np.array([mean_defined(half) for half in halves])
        return StandardError(float(np.sqrt(mean_defined((means[::2] - means[1::2]) ** 2) / 2)))

    def losses(self, metric: Metric) -> Floats:
        """Each tested row's mean loss."""
        return self.held_out.row_means(metric.name)[self.held_out.tested > 0]

    def row_error(self, metric: Metric) -> float:
        """The standard error if the tested rows, or else their groups, were independent."""
        if metric.per_row:
            losses = self.losses(metric)
            sums = np.bincount(self.tested.unit, losses - losses.mean())
            return float(np.sqrt(np.sum(sums**2)) / len(losses))
        return standard_error(self._resampled[metric.name])

    @cached_property
    def _resampled(self) -> dict[str, Floats]:
        kept = self.sample.predictions
        metrics = [
            metric
            for metric in self.held_out.metrics
            if (metric.scale in ("proportion", "correlation") and not metric.per_row)
            or (metric.scale == "area" and self.held_out.splits.traits.one_split)
        ]
        return resampled(
            metrics, self.held_out.truth, kept, self.held_out.dataset.layout.unit[kept.row]
        )
