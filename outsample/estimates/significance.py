"""Tests of whether two models differ. docs/intervals.md gives their measured level and power."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.special import bdtr

from outsample.core.arrays import Floats
from outsample.estimates.influence import Influence, influence, standard_error
from outsample.estimates.measurements import Measurements
from outsample.estimates.nadeau_bengio import BY_SPLIT, corrected_test
from outsample.estimates.scales import FEWEST_MINORITY_ROWS, MANY_MINORITY_ROWS, StandardError
from outsample.estimates.tested import Tested
from outsample.metrics.catalog import metric_named
from outsample.metrics.confusion import correct
from outsample.metrics.metric import Metric
from outsample.metrics.segments import count_defined, mean_defined

# A model moves in few directions, so that part of an error has heavy tails. Most of all on noise.
# Labels flip row by row, which spreads it wider.
DEGREES_OF_MOVEMENT, DEGREES_OF_FLIPS = 2.5, 10


class Test(NamedTuple):
    error: StandardError  # of the difference
    name: str
    exact_p: float | None = None


@dataclass(frozen=True, eq=False)
class Pairing:
    """The models of a run, set against each other under one method and metric."""

    run: Measurements
    method: str
    metric: Metric

    @classmethod
    def of(cls, run: Measurements, method: str, metric: str) -> Self:
        return cls(run, method, metric_named(metric))

    @property
    def by_split(self) -> bool:
        """Whether per-split values stand in for influence values. A scorer has no others."""
        summary = self.run.methods[self.method]
        named = summary.params.get("interval") in BY_SPLIT and not summary.traits.one_split
        return (named and not self.run.partial) or self.metric.needs == "estimator"

    def test(self, a: str, b: str) -> Test | None:
        """None where no test is known to hold its level."""
        if self.metric.higher is None or not (self._holds_for(a) and self._holds_for(b)):
            return None
        if self.run.share_few_rows(a, b, self.method):
            return None
        if self.by_split and not self.run.partial.isdisjoint((a, b)):
            return None
        if self.by_split:
            paired = self.run.paired(a, b, self.method, self.metric.name)
            error = corrected_test(paired, self.run.tested(a, self.method))
            return Test(error, "periods" if self.run.in_time else "corrected_t") if error else None
        first, second, difference = self._paired(a, b)
        if not self._enough_rows(first):
            return None
        stable = self.run.are_stable(self.method, a, b)
        error = standard_error(difference, first, stable)
        if not error.df >= 1:
            return None
        if first.time is not None:
            return Test(error, "periods")
        if error.se < 1e-12 and self.metric.scale in ("proportion", "area", "correlation"):
            # As when a perfect model meets the baseline. The next unit might go the other way.
            error = replace(error, se=1 / min(first.cells.units, max(first.minority, 1)))
        se = error.se * np.sqrt(1 + self._allowance_for_uneven_classes(first, second))
        error = replace(error, se=se, df=self._degrees_of_freedom(error, first, stable))
        plain = difference.share is None and first.truth.weights is None
        if first.traits.one_split and plain and self.metric.name == "accuracy":
            return Test(error, "mcnemar", _mcnemar(first, second))
        return Test(error, "influence")

    def contrasts(self, models: Sequence[str]) -> Floats:
        """Models x units: each model's influence less the first model's.

        Together they are scaled to the standard errors of those differences.
        """
        parts = [self.moves(model, models[0], self.by_split) for model in models[1:]]
        # Models may have run unequal repeats, or have been scored in fewer periods.
        length = min(len(part) for part, _ in parts)
        values = np.array([np.zeros(length), *(part[:length] for part, _ in parts)])
        squares, wanted = np.sum(values**2), np.nansum([se**2 for _, se in parts])
        return np.asarray(values * np.sqrt(wanted / squares)) if squares and wanted else values

    def moves(self, a: str, b: str | None, by_split: bool) -> tuple[Floats, float]:
        """How each unit or split moves a's figure, less b's if given; and the standard error."""
        run, key = self.run, (a, self.method, self.metric.name)
        tested = run.tested(a, self.method)
        if by_split:
            values = run.by_split(key) if b is None else run.paired(a, b, *key[1:])
            error = corrected_test(values, tested) or StandardError(np.nan)
            values = (values - mean_defined(values)) / max(count_defined(values), 1)
        else:
            if b is None:
                found = influence(self.metric, run.headlines[key].rule, tested)
            elif run.partial and run.both_tested(a, b, self.method)[0].rows < 2:
                return np.zeros(len(self.moves(a, None, False)[0])), np.nan
            else:
                tested, _, found = self._paired(a, b)
            error = standard_error(found, tested, run.are_stable(self.method, a, b or a))
            values = found.between
        return np.where(np.isnan(values), 0, values), error.se

    def _allowance_for_uneven_classes(self, first: Tested, second: Tested) -> float:
        """The share of its variance that is added to a difference in recall, F1 and their like.

        Rows that happen to favour a model also teach it to call the rarer class more often, so the
        same luck counts twice. Accuracy hardly depends on how often that class is called.
        """
        if self.metric.needs != "labels" or self.metric.name == "accuracy":
            return 0
        if first.traits.one_split or first.is_constant or second.is_constant:
            return 0
        if not (first.refitted or second.refitted):
            return 0
        evenness = first.truth.classes * first.minority / first.effective_rows
        return float(np.clip(2 * (1 - evenness), 0, 1))

    def _degrees_of_freedom(self, error: StandardError, tested: Tested, stable: bool) -> float:
        """Few where few units carry the difference, a class is rare, or the models move much."""
        plain = tested.traits.one_split and stable and tested.groups is None
        if self.metric.name == "roc_auc" and plain and tested.minority >= MANY_MINORITY_ROWS:
            return np.inf  # DeLong's own test
        events = np.inf if self.metric.per_row else max(tested.minority - 1, 1)
        carriers, fewest = (
            (1.5 * error.carriers, 4) if tested.groups is None else (error.carriers, 2)
        )
        # Satterthwaite's (1946) sum of the rows' part and the movement's.
        degrees = DEGREES_OF_FLIPS if self.metric.needs == "labels" else DEGREES_OF_MOVEMENT
        inverse = 1 / carriers + error.moving**2 / degrees
        return min(error.df, events, max(1 / inverse, fewest) if inverse else np.inf)

    def _holds_for(self, model: str) -> bool:
        key, tested = (model, self.method, self.metric.name), self.run.tested(model, self.method)
        row = self.run.headlines[key]
        if (
            tested.traits.with_replacement and tested.refitted
        ):  # the bias that withholds an interval would decide
            return bool(not np.isnan(row.low) or self.run.is_fixed(key))
        return not tested.why_not(self.metric, row.rule)

    def _enough_rows(self, tested: Tested) -> bool:
        """A handful of rows in a class makes its metrics' tests too eager."""
        repeated = tested.traits.is_kfold and tested.repeats > 1
        if self.metric.per_row or (repeated and self.metric.needs == "labels"):
            return True
        # One split's rows say little where a model calls hardly any of them positive.
        times = 3 if tested.traits.one_split and self.metric.needs == "labels" else 1
        return tested.minority >= times * FEWEST_MINORITY_ROWS

    def _paired(self, a: str, b: str) -> tuple[Tested, Tested, Influence]:
        """Both models on the splits that both predicted, and the influence of a minus b."""
        rule = self.run.shared_rule(a, b, self.method, self.metric.name)
        first, second = self.run.both_tested(a, b, self.method)
        one, other = (influence(self.metric, rule, each) for each in (first, second))
        difference, keys = one - other, [(model, self.method, self.metric.name) for model in (a, b)]
        whole = [self.run.tested(model, self.method) for model in (a, b)]
        if whole[0].repeats != whole[1].repeats and all(map(self.run.is_complete, keys)):
            # The figures rest on all of each model's repeats. Only the shared ones show w.
            one, other = (influence(self.metric, rule, each) for each in whole)
            difference = replace(difference, between=one.between - other.between)
        return first, second, difference


def _mcnemar(a: Tested, b: Tested) -> float:
    """McNemar's (1947) exact test, on the rows that only one of the models gets right."""
    lead = correct(a.pooled) - correct(b.pooled)
    only_a, only_b = np.count_nonzero(lead > 0), np.count_nonzero(lead < 0)
    return min(1.0, 2 * float(bdtr(min(only_a, only_b), only_a + only_b, 0.5)))
