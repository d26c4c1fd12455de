"""What the estimates need from a stream of scored batches, in memory that stays bounded."""

from collections import Counter

import numpy as np

from outsample.core.arrays import Floats
from outsample.core.limits import MAX_KEPT_PREDICTIONS
from outsample.data.dataset import Dataset
from outsample.fitting.scorers import score_pooled
from outsample.fitting.scoring import ScoredBatch
from outsample.fitting.workspace import Workspace
from outsample.metrics.metric import Metric
from outsample.metrics.ranking import pairs_per_row
from outsample.metrics.segments import Predictions, ratio
from outsample.models.model import Model
from outsample.splits.splits import Splits


def too_many_failed(failed: int, splits: int) -> bool:
    """Past a tenth, the splits that are left are no longer a fair sample."""
    return failed * 10 > splits


def _are_unequal(splits: Splits, dataset: Dataset) -> bool:
    """Whether test sets can differ in their rows or events. Periods in time count equally."""
    if dataset.time is not None or splits.traits.with_replacement or len(splits) == 1:
        return False
    first = splits.first
    sizes = first.test_sizes
    if dataset.weights is not None:
        sizes = np.bincount(first.owner, dataset.weights[first.tested])
    return dataset.group is not None or bool(np.ptp(sizes) > 1)


class Accumulator:
    """One model under one method. Batches come in the order of their splits."""

    def __init__(self, space: Workspace, model: Model, extra: bool = False) -> None:
        self.model, self.method = model, space.method
        self.dataset, self.truth = space.dataset, space.truth
        self.splits = splits = self.method.splits_of(extra)
        count, n = len(splits), len(space.dataset)
        self.metrics = [m for m in space.metrics if m.needs != "estimator" and model.gives(m)]
        self.values = {  # by part, metric and split
            part: {metric.name: np.full(count, np.nan) for metric in space.metrics}
            for part in ("test", "train", "all")
        }
        self.pooled = {metric.name: np.full(splits.repeats, np.nan) for metric in space.metrics}
        self.row_sums = {metric.name: np.zeros(n) for metric in self.metrics if metric.per_row}
        # Each split's weight in the mean of a ranking metric, unless they count equally.
        ranks = any(metric.needs == "ranking" for metric in self.metrics)
        self.pairs = np.zeros(count) if ranks and _are_unequal(splits, space.dataset) else None
        self.tested = np.zeros(n, dtype=np.intp)
        self.train_rows, self.test_rows = np.zeros((2, count), dtype=np.intp)
        self.exact, self.separated = np.zeros((2, count), dtype=bool)
        self.errors: dict[int, str] = {}
        self.tuned: dict[int, tuple[str, float]] = {}
        self.warnings: Counter[str] = Counter()
        self.importance: dict[int, Floats] = {}
        self.repeats_done = 0
        # The same for the method's extra splits, if it has any.
        self.extra = Accumulator(space, model, True) if self.method.extra and not extra else None
        self._scorers = space.scorers
        self._kept: list[Predictions] = []
        self._open: list[Predictions] = []  # of a repeat that is not complete yet
        each = len(splits.first.tested) * max(space.classes, 1)
        self.keeps_all = splits.repeats == 1 or each * splits.repeats <= MAX_KEPT_PREDICTIONS

    @property
    def failed(self) -> bool:
        """Whether so many fits raised that there is no estimate."""
        return too_many_failed(len(self.errors), len(self.ran))

    @property
    def ran(self) -> Splits:
        """The repeats that are complete."""
        if self.repeats_done == self.splits.repeats:
            return self.splits
        return self.splits.head(self.repeats_done)

    @property
    def predictions(self) -> Predictions:
        """All held-out predictions, or the first repeat's if all would be too many."""
        self._kept = [Predictions.join(self._kept)]
        return self._kept[0]

    def row_means(self, metric: str) -> Floats:
        """Each row's mean loss over the splits that test it; NaN if none does."""
        return ratio(self.row_sums.get(metric, np.nan), self.tested)

    def mean_over_rows(self, metric: str) -> float:
        """Of those that were tested. NaN if the loss of any is undefined."""
        means = self.row_means(metric)
        return np.nan if np.isnan(means[self.tested > 0]).any() else self.truth.mean(means)

    def add(self, scored: ScoredBatch) -> None:
        if scored.batch.extra and self.extra:
            self.extra.add(scored)
            return
        splits = slice(scored.batch.start, scored.batch.stop)
        for part, values in scored.values.items():
            for name in values:
                self.values[part][name][splits] = values[name]
        self.train_rows[splits], self.test_rows[splits] = scored.train_rows, scored.test_rows
        self.exact[splits], self.separated[splits] = scored.exact, scored.separated
        self.errors.update(scored.errors)
        self.tuned.update(scored.tuned)
        self.importance.update(scored.importance)
        self.warnings.update(scored.warnings)
        self._open.append(scored.held_out)
        complete = int(np.searchsorted(self.splits.starts, splits.stop, side="right")) - 1
        if complete > self.repeats_done:
            self._close_repeats(complete)

    def close(self) -> None:
        """No more batches come. From here on it describes only the repeats that ran."""
        if self.repeats_done < self.splits.repeats:
            self.splits = self.ran
            ran = slice(len(self.splits))
            for values in self.values.values():
                values.update({name: each[ran] for name, each in values.items()})
            self.pooled = {name: each[: self.repeats_done] for name, each in self.pooled.items()}
            self.train_rows, self.test_rows = self.train_rows[ran], self.test_rows[ran]
            self.exact, self.separated = self.exact[ran], self.separated[ran]
            self.pairs = None if self.pairs is None else self.pairs[ran]
        if (self.test_rows == 1).any() and not self.splits.traits.with_replacement:
            for scorer in self._scorers:
                self._pool_if_needed(scorer)

    def _close_repeats(self, complete: int) -> None:
        starts, first = self.splits.starts, self.repeats_done
        predictions = Predictions.join(self._open)
        end = np.searchsorted(predictions.split, starts[complete])
        done, self._open = predictions.take(slice(end)), [predictions.take(slice(end, None))]
        repeat = self.splits.repeat[done.split] - first
        segments = self.truth.segments(done, repeat, complete - first)
        one_split_each = starts[complete] - starts[first] == complete - first
        for metric in self.metrics:
            self.pooled[metric.name][first:complete] = (
                self.values["test"][metric.name][starts[first] : starts[complete]]
                if one_split_each
                else metric.compute(segments)
            )
            if metric.per_row:
                losses = metric.per_row(segments)
                self.row_sums[metric.name] += np.bincount(done.row, losses, len(self.tested))
        if self.pairs is not None:
            start, stop = starts[first], starts[complete]
            by_split = self.truth.segments(done, done.split - start, stop - start)
            self.pairs[start:stop] = pairs_per_row(by_split)
        self.tested += np.bincount(done.row, minlength=len(self.tested))
        if self.keeps_all:
            self._kept.append(done)
        elif not first:
            self._kept.append(done.take(done.split < starts[1]))
        self.repeats_done = complete

    def _pool_if_needed(self, scorer: Metric) -> None:
        """A scorer's value on one row means something only if the scorer is a mean over rows.

        Then the splits' values add up to the pooled one. Otherwise only the pooled one stands.
        A scorer that cannot be pooled keeps its values on single rows only if it has them all.
        """
        kept, by_split = self.predictions, self.values["test"][scorer.name]
        parts = [kept]
        if len(self.splits) > self.splits.repeats:
            repeat = self.splits.repeat[kept.split]
            parts = [kept.take(repeat == each) for each in np.unique(repeat)]
        pooled = np.array(
            [score_pooled(scorer, self.dataset, part) for part in parts if len(part) > 1]
        )
        if len(pooled) and not np.isnan(pooled).any():
            by_rows = [by_split[part.split].mean() for part in parts if len(part) > 1]
            if not np.allclose(pooled, by_rows, rtol=1e-9, atol=1e-12):
                by_split[:], self.pooled[scorer.name][:] = np.nan, pooled.mean()
        elif np.isnan(by_split[kept.split][self.test_rows[kept.split] == 1]).any():
            by_split[self.test_rows == 1] = np.nan
