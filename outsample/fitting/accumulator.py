"""The reducer: it keeps what the estimates need from a stream of records, and little else."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from outsample.core.arrays import Floats
from outsample.core.limits import MAX_KEPT_PREDICTIONS
from outsample.fitting.fit import Record
from outsample.fitting.plan import Plan
from outsample.fitting.workers import Checkpoint, Workers
from outsample.fitting.workspace import Workspace
from outsample.metrics.segments import Predictions, ratio
from outsample.splits.splits import Splits


class Accumulator:
    """One model under one method."""

    def __init__(self, space: Workspace, model: str, splits: Splits) -> None:
        count, n = len(splits), len(space.dataset)
        self.name, self.truth, self.splits = model, space.truth, splits
        self.metrics = [
            metric
            for metric in space.metrics
            if metric.needs != "estimator" and space.plan.models[model].gives(metric)
        ]
        self.values = {  # by part, metric and split
            part: {metric.name: np.full(count, np.nan) for metric in space.metrics}
            for part in ("test", "train", "all")
        }
        self.pooled = {metric.name: np.full(splits.repeats, np.nan) for metric in space.metrics}
        self.row_sums = {metric.name: np.zeros(n) for metric in self.metrics if metric.per_row}
        self.tested = np.zeros(n, dtype=np.intp)
        self.train_rows, self.test_rows = np.zeros((2, count), dtype=np.intp)
        self.exact, self.separated = np.zeros((2, count), dtype=bool)
        self.errors: dict[int, str] = {}
        self.tuned: dict[int, tuple[str, float]] = {}
        self.warnings: Counter[str] = Counter()
        self.extra: Accumulator | None = None
        self._kept: list[Predictions] = []
        self._open: list[Predictions] = []  # of a repeat that is not complete yet
        self._repeats_done = 0
        each = len(splits.first.tested) * max(space.classes, 1)
        self.keeps_all = splits.repeats == 1 or each * splits.repeats <= MAX_KEPT_PREDICTIONS

    def add(self, record: Record) -> None:
        scores, splits = record.scores[self.name], slice(record.batch.start, record.batch.stop)
        for part, values in scores.values.items():
            for name in values:
                self.values[part][name][splits] = values[name]
        self.train_rows[splits], self.test_rows[splits] = record.train_rows, record.test_rows
        self.exact[splits], self.separated[splits] = scores.exact, scores.separated
        self.errors.update(scores.errors)
        self.tuned.update(scores.tuned)
        self.warnings.update(scores.warnings)
        self._open.append(scores.held_out)
        complete = int(np.searchsorted(self.splits.starts, splits.stop, side="right")) - 1
        if complete > self._repeats_done:
            self._close_repeats(complete)

    def _close_repeats(self, complete: int) -> None:
        starts, first = self.splits.starts, self._repeats_done
        predictions = Predictions.join(self._open)
        end = np.searchsorted(predictions.split, starts[complete])
        done, self._open = predictions.take(slice(end)), [predictions.take(slice(end, None))]
        segments = self.truth.segments(
            done, self.splits.repeat[done.split] - first, complete - first
        )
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
        self.tested += np.bincount(done.row, minlength=len(self.tested))
        if self.keeps_all:
            self._kept.append(done)
        elif not first:
            self._kept.append(done.take(done.split < starts[1]))
        self._repeats_done = complete

    @property
    def predictions(self) -> Predictions:
        """All held-out predictions, or the first repeat's if all would be too many."""
        self._kept = [Predictions.join(self._kept)]
        return self._kept[0]

    @property
    def first_repeat(self) -> Predictions:
        kept = self.predictions
        return kept.take(slice(np.searchsorted(kept.split, self.splits.starts[1])))

    def row_means(self, metric: str) -> Floats:
        """Each row's mean loss over the splits that test it; NaN if none does."""
        return ratio(self.row_sums[metric], self.tested)


def fit_method(
    plan: Plan,
    label: str,
    workers: Workers,
    checkpoint: Checkpoint | None = None,
    on_record: Callable[[Record], None] | None = None,
) -> dict[str, Accumulator]:
    """Run one method's batches, and tally them by model."""
    method = plan.methods[label]
    tallies = {model: Accumulator(workers.space, model, method.splits) for model in plan.models}
    for model, tally in tallies.items() if method.extra else ():
        assert method.extra
        tally.extra = Accumulator(workers.space, model, method.extra)
    for record in workers.stream(method.batches, checkpoint):
        for model in record.scores:
            tally = tallies[model]
            (tally.extra if record.batch.extra and tally.extra else tally).add(record)
        if on_record:
            on_record(record)
    return tallies


def fit_plan(
    plan: Plan,
    jobs: int | None = -1,
    dask: str | None = None,
    checkpoint: Checkpoint | None = None,
    on_record: Callable[[Record], None] | None = None,
) -> dict[str, dict[str, Accumulator]]:
    """Every method's tallies."""
    with Workers(plan, jobs, dask) as workers:
        return {
            label: fit_method(plan, label, workers, checkpoint, on_record) for label in plan.methods
        }
