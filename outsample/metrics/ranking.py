"""Metrics of how well scores order the rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from outsample.core.arrays import Bools, Floats, Ints, stable_order
from outsample.metrics.segments import Segments, ratio


@dataclass(frozen=True, eq=False)
class _Runs:
    """Runs of equal scores for one class, by segment and then from the lowest score."""

    segments: Segments
    event: Bools  # of each prediction
    order: Ints  # the predictions, sorted
    run: Ints  # of each sorted prediction
    segment: Ints  # this and the next two are of each run
    positives: Floats
    negatives: Floats

    @classmethod
    def of(cls, segments: Segments, label: int) -> Self:
        score = segments.predictions.score
        if score is None:
            score = segments.proba[:, label]
        elif label == 0:
            score = -score
        order = np.argsort(score)
        if segments.count > 1:
            order = order[stable_order(segments.segment[order])]
        score, segment, event = score[order], segments.segment[order], segments.y == label
        new = np.ones(len(score), dtype=bool)
        new[1:] = (score[1:] != score[:-1]) | (segment[1:] != segment[:-1])
        run = np.cumsum(new) - 1
        positives, negatives = (
            np.bincount(run, segments.weighted(side)[order]).astype(float, copy=False)
            for side in (event, ~event)
        )
        return cls(segments, event, order, run, segment[new], positives, negatives)

    def total(self, values: Floats) -> Floats:
        return np.bincount(self.segment, values, self.segments.count).astype(float, copy=False)

    def below(self, values: Floats) -> Floats:
        """For each run, the sum over the lower runs of its segment."""
        totals = self.total(values)
        return np.cumsum(values) - values - (np.cumsum(totals) - totals)[self.segment]

    def from_here(self, values: Floats) -> Floats:
        return self.total(values)[self.segment] - self.below(values)

    def by_prediction(self, if_positive: Floats, if_negative: Floats) -> Floats:
        run = np.empty_like(self.run)
        run[self.order] = self.run
        return np.where(self.event, if_positive[run], if_negative[run])


def _ranked_classes(segments: Segments) -> list[int]:
    """With two classes the area is the same for either; scikit-learn ranks by the second."""
    return [1] if segments.truth.classes == 2 else segments.judged


def _area(runs: _Runs) -> Floats:
    wins = runs.total(runs.positives * (runs.below(runs.negatives) + runs.negatives / 2))
    return ratio(wins, runs.total(runs.positives) * runs.total(runs.negatives))


def roc_auc(segments: Segments) -> Floats:
    """The chance that a positive row outranks a negative one, ties counting a half."""
    areas = [_area(_Runs.of(segments, label)) for label in _ranked_classes(segments)]
    return np.asarray(np.mean(areas, axis=0))


def roc_auc_influence(segments: Segments) -> Floats:
    """DeLong et al. (1988): a row's placement value, less the area, over its class's share."""
    total, rows, labels = np.zeros(len(segments.y)), len(segments.y), _ranked_classes(segments)
    for label in labels:
        runs = _Runs.of(segments, label)
        positives, negatives = runs.total(runs.positives), runs.total(runs.negatives)
        pairs = (_area(runs) * positives * negatives)[runs.segment]
        outranked = runs.below(runs.negatives) + runs.negatives / 2
        outranking = runs.from_here(runs.positives) - runs.positives / 2
        scale = ratio(segments.size, positives * negatives)[runs.segment]
        values, events = [], int(np.count_nonzero(runs.event))
        for wins, count, own in (
            (outranked, positives, events),
            (outranking, negatives, rows - events),
        ):
            # DeLong's variance loses a degree of freedom in each class, not one in all.
            unbiased = np.sqrt(own / max(own - 1, 1) * (rows - 1) / max(rows, 1))
            values.append((wins - ratio(pairs, count[runs.segment])) * scale * unbiased)
        total += runs.by_prediction(*values)
    return total / len(labels)


def _precisions(runs: _Runs) -> tuple[Floats, Floats, Floats]:
    """At each run's threshold: the rows called and the precision. And each segment's average."""
    called = runs.from_here(runs.positives + runs.negatives)
    called = np.where(called > 1e-12 * called.max(initial=0), called, np.inf)  # rows of no weight
    precision = runs.from_here(runs.positives) / called
    # Without negatives there is nothing to rank, and any model would score 1.
    positives = np.where(runs.total(runs.negatives) > 0, runs.total(runs.positives), 0)
    return called, precision, ratio(runs.total(runs.positives * precision), positives)


def average_precision(segments: Segments) -> Floats:
    """The precision at each threshold, weighted by the recall that it adds."""
    averages = [_precisions(_Runs.of(segments, label))[2] for label in segments.judged]
    return np.asarray(np.mean(averages, axis=0))


def average_precision_influence(segments: Segments) -> Floats:
    """The delta method. A row also moves the precision at every threshold that it reaches."""
    total = np.zeros(len(segments.y))
    for label in segments.judged:
        runs = _Runs.of(segments, label)
        called, precision, average = _precisions(runs)
        gain, loss = (runs.positives * each / called for each in (1 - precision, precision))
        scale = ratio(segments.size, runs.total(runs.positives))[runs.segment]
        total += runs.by_prediction(
            (precision - average[runs.segment] + runs.below(gain) + gain) * scale,
            -(runs.below(loss) + loss) * scale,
        )
    return total / len(segments.judged)


def _among_the_top(runs: _Runs, share: float) -> Floats:
    """How much of each run lies in its segment's top share. Rows that tie at the cut share it."""
    size = runs.positives + runs.negatives
    room = share * runs.segments.size[runs.segment] - (runs.from_here(size) - size)
    return np.clip(np.nan_to_num(ratio(room, size)), 0, 1)


def _events_in_the_top(runs: _Runs, share: float) -> Floats:
    """As a share of each segment's rows."""
    return ratio(runs.total(runs.positives * _among_the_top(runs, share)), runs.segments.size)


def precision_at(share: float, segments: Segments) -> Floats:
    return _events_in_the_top(_Runs.of(segments, segments.judged[0]), share) / share


def precision_at_influence(share: float, segments: Segments) -> Floats:
    """A row in the top also pushes one out at the cut, whose risk is that of the rows around it."""
    runs, reach = _Runs.of(segments, segments.judged[0]), max(min(share, 1 - share) / 2, 1e-9)
    more, fewer = (_events_in_the_top(runs, share + step) for step in (reach, -reach))
    at_the_cut, top = ((more - fewer) / (2 * reach))[runs.segment], _among_the_top(runs, share)
    return segments.centred(runs.by_prediction(top * (1 - at_the_cut), -top * at_the_cut)) / share


def lift_at(share: float, segments: Segments) -> Floats:
    return ratio(precision_at(share, segments), segments.mean(segments.y == segments.judged[0]))


def lift_at_influence(share: float, segments: Segments) -> Floats:
    event = (segments.y == segments.judged[0]).astype(float)
    moves = precision_at_influence(share, segments)
    moves -= segments.each(lift_at(share, segments)) * segments.centred(event)
    return ratio(moves, segments.each(segments.mean(event)))


def pairs_per_row(segments: Segments) -> Floats:
    """How much each segment says of a ranking: its pairs of unlike classes, over its rows.

    Where events are rare this is about their number.
    """
    alike = (segments.confusion.actual**2).sum(axis=1)
    return np.nan_to_num(ratio(segments.size**2 - alike, 2 * segments.size))
