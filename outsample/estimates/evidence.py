"""How much an estimate varies between samples, as far as one run's splits and rows show."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from outsample.arrays import Floats
from outsample.estimates.resampled import resampled_deviations
from outsample.estimates.scales import Spread
from outsample.fitting.tally import Tally
from outsample.metrics.catalog import Metric
from outsample.metrics.sample import Sample, mean_defined
from outsample.splits.derived import HALVINGS
from outsample.splits.layout import Layout


@dataclass(frozen=True, eq=False)
class Evidence:
    tally: Tally
    layout: Layout

    @cached_property
    def tested(self) -> Layout:
        """The rows that any split tests."""
        return self.layout.take(np.flatnonzero(self.tally.tested))

    @cached_property
    def sample(self) -> Sample:
        """The first repeat's predictions, pooled."""
        return self.tally.truth.sample(self.tally.first_repeat)

    @cached_property
    def class_rows(self) -> Floats:
        """Tested rows by class."""
        return np.bincount(self.tested.y, minlength=self.tally.truth.classes).astype(float)

    def per_split(self, metric: Metric) -> Floats:
        values = self.tally.values["test"][metric.name]
        return values[~np.isnan(values)]

    def folds(self, metric: Metric) -> float:
        """How many splits of a repeat define the metric."""
        return len(self.per_split(metric)) / self.tally.splits.repeats

    def corrected(self, metric: Metric) -> Spread | None:
        """Nadeau and Bengio (2003): the variance of the splits' mean, allowing for their overlap."""
        values, tally = self.per_split(metric), self.tally
        ratio = tally.test_rows.mean() / tally.train_rows.mean()
        if tally.splits.design == "folds":
            if self.folds(metric) < 2:
                return None
            ratio = 1 / (self.folds(metric) - 1)
        if len(values) < 2:
            return None
        return Spread(
            float(np.sqrt(values.var(ddof=1) * (1 / len(values) + ratio))), len(values) - 1
        )

    def conservative(self, metric: Metric) -> Spread | None:
        """Nadeau and Bengio (2003): from the differences between disjoint halves of the table."""
        assert self.tally.extra is not None
        halves = self.tally.extra.values["test"][metric.name].reshape(2 * HALVINGS, -1)
        means = np.array([mean_defined(half) for half in halves])
        variance = mean_defined((means[::2] - means[1::2]) ** 2) / 2
        return None if np.isnan(variance) else Spread(float(np.sqrt(variance)))

    def by_rows(self, metric: Metric) -> Spread | None:
        """From the tested rows as if they were independent, or their groups if there are any."""
        units = self.tested.units
        if units < 2:
            return None
        if metric.per_row:
            losses = self.tally.row_means(metric.name)[self.tally.tested > 0]
            sums = np.bincount(self.tested.unit, losses - losses.mean())
            se = np.sqrt(units / (units - 1) * np.sum(sums**2)) / len(losses)
        else:
            kept = self.sample.predictions
            values = resampled_deviations(
                metric, self.tally.truth, kept, self.layout.unit[kept.row]
            )
            values = values[~np.isnan(values)]
            se = values.std(ddof=1) if len(values) > 1 else np.nan
        return None if np.isnan(se) else Spread(float(se), units - 1)

    def kurtosis(self, metric: Metric) -> float:
        """Of the units' losses: how much a few of them weigh."""
        losses = self.tally.row_means(metric.name)[self.tally.tested > 0]
        sums = np.bincount(self.tested.unit, losses - losses.mean())
        return float(np.mean((sums / sums.std()) ** 4)) if sums.any() else 1.0
