"""`search: race`: candidates are fitted stage by stage, and those that cannot win are dropped."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from scipy.special import stdtrit

from outsample.core.arrays import Floats
from outsample.core.errors import InputError, one_line
from outsample.fitting.batches import Batch, Choice, Heat
from outsample.fitting.scoring import ScoredBatch
from outsample.fitting.search import best_candidate
from outsample.fitting.workspace import Workspace
from outsample.metrics.segments import Predictions
from outsample.models.model import Model

# Nothing is dropped on fewer tested rows than this, or on fewer of the rarer of two classes.
FEWEST_ROWS, FEWEST_EVENTS = 50, 10
# A candidate is dropped once it is this sure not to beat the leader by a margin that matters. That
# is a share of the standard error of the figure on all rows.
SURE, MARGIN = 0.9, 0.25


@dataclass(eq=False)
class _Field:
    """The candidates that are left for one choice, with their record on each inner test set."""

    values: dict[int, list[float]]
    influences: dict[int, list[Floats]]  # of each unit on the candidate's merit
    errors: list[str] = field(default_factory=list)
    sizes: dict[int, tuple[int, float]] = field(default_factory=dict)  # rows and events, by stage
    open: bool = True  # a candidate that is left alone needs no more fits

    def drop(self, candidate: int) -> None:
        del self.values[candidate], self.influences[candidate]


class Race:
    """One model's choices for some consecutive outer splits."""

    def __init__(self, space: Workspace, model: Model, outer: range, extra: bool) -> None:
        self.model, self.outer, self._space, self._stage = model, outer, space, 0
        self.extra, self._metric, self._error = extra, space.plan.metrics[0], ""
        try:
            self._heats = space.heats(outer, extra)
        except InputError as error:
            self._error = one_line(error)
            return
        everyone = range(len(model.candidates))
        self._fields = [
            _Field({each: [] for each in everyone}, {each: [] for each in everyone})
            for _ in range(self._heats.choices)
        ]

    def next_stage(self) -> list[Batch]:
        """Its batches; none once the race is over. The last stage's must all have been added."""
        if self._error or self._stage == len(self._heats.stages):
            return []
        if self._stage:
            for each in self._fields:
                self._drop_the_beaten(each)
                each.open = len(each.values) > 1
        self._stage += 1
        return [batch for i in self._heats.stages[self._stage - 1] for batch in self._batches(i)]

    def add(self, scored: ScoredBatch) -> None:
        heat, tested = scored.batch.heat, scored.held_out
        assert heat
        for choice in self._heats.informs[heat.split]:
            standing = self._fields[choice]
            fair = self._heats.tested_for[tested.row] != choice
            for place, candidate in enumerate(heat.candidates):
                if candidate not in standing.values or not standing.open:
                    continue
                if place in scored.errors:  # as in a nested search, one failure puts it out
                    standing.errors.append(scored.errors[place])
                    standing.drop(candidate)
                else:
                    self._record(standing, candidate, tested.take(fair & (tested.split == place)))

    def choices(self) -> list[Choice]:
        """One for each outer split."""
        if self._error:
            return [Choice(None, error=self._error)] * len(self.outer)
        found = [best_candidate(self._metric, each.values, each.errors) for each in self._fields]
        return [found[choice] for choice in self._heats.choice]

    def _batches(self, split: int) -> Iterator[Batch]:
        fields = [self._fields[choice] for choice in self._heats.informs[split]]
        wanted = {each for field in fields if field.open for each in field.values}
        together: dict[object, list[int]] = {}
        for number in sorted(wanted):
            place = self.model.candidates[number].place
            # Quick candidates share their preprocessing, and those on one path their fit.
            key = None if self.model.quick else ("path", place.path) if place else number
            together.setdefault(key, []).append(number)
        name, method, outer = self.model.name, self._space.method.name, self.outer
        for numbers in together.values():
            heat = Heat(self.extra, split, tuple(numbers))
            yield Batch(name, method, True, outer.start, outer.stop, len(numbers), False, heat)

    def _record(self, standing: _Field, candidate: int, predictions: Predictions) -> None:
        metric, segments = self._metric, self._space.truth.segments(predictions)
        value = float(metric.compute(segments)[0])
        unit = np.unique(self._space.dataset.layout.unit[predictions.row], return_inverse=True)[1]
        moves = np.zeros(unit.max() + 1)
        if not np.isnan(value):
            moves = np.bincount(unit, np.nan_to_num(metric.influence(segments))) / len(predictions)
            if metric.higher is None:
                moves *= np.sign(value - metric.ideal)
        standing.values[candidate].append(value)
        standing.influences[candidate].append(moves.astype(np.float32))
        two = segments.truth.classes == 2
        events = np.bincount(segments.y, minlength=2).min() if two else np.inf
        standing.sizes[self._stage] = len(predictions), events

    def _drop_the_beaten(self, standing: _Field) -> None:
        metric, leader = self._metric, best_candidate(self._metric, standing.values, []).candidate
        rows, events = np.sum([(0, 0), *standing.sizes.values()], axis=0)
        if leader is None or rows < FEWEST_ROWS or events < FEWEST_EVENTS:
            return
        ahead = np.concatenate(standing.influences[leader]) / len(standing.values[leader])
        if len(ahead) < 3:
            return
        margin = MARGIN * np.linalg.norm(ahead) * np.sqrt(rows / len(self._space.dataset))
        quantile, best = stdtrit(len(ahead) - 1, SURE), np.mean(standing.values[leader])
        for candidate, values in list(standing.values.items()):
            gap = metric.merit(best) - metric.merit(np.mean(values))  # NaN drops nobody
            own = np.concatenate(standing.influences[candidate]) / len(values)
            # Equal predictions prove nothing: the two may part on the next rows.
            if gap > 0 and gap + margin > quantile * np.linalg.norm(ahead - own):
                standing.drop(candidate)
