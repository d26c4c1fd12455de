"""The figures of an evaluation, by name, and how each metric's are written."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import pandas as pd

from outsample.core.text import number_format
from outsample.estimates.ranking import ranking_metric
from outsample.estimates.selection import SELECTED
from outsample.metrics.catalog import metric_named
from outsample.report.blocks import Number
from outsample.report.chart import GREY, PALETTE, colours, labels
from outsample.results.result import Result
from outsample.splits.summary import MethodSummary, ranking_method

# The winner's luck is worth telling from this share of its interval's width.
LUCK_THAT_MATTERS = 0.05


class Scores:
    """Rows of `estimates` as named tuples. An evaluation has few, and each is read many times."""

    def __init__(self, result: Result) -> None:
        self._result = result
        self.about = about = result.about
        self.rows: list[Any] = list(result.estimates.itertuples(index=False))
        self.headline = {(r.model, r.method, r.metric): r for r in self.rows if r.headline}
        self.ranking = result.ranking
        self.models = list(dict.fromkeys([*self.ranking, *about.models]))
        self.method = ranking_method(about.methods) or next(iter(about.methods))
        self.metric = ranking_metric(result.measurements, self.method)
        self.formats = {
            name: metric_format(name, [r.value for r in self.headline.values() if r.metric == name])
            for name in about.metrics
        }

    @property
    def baseline(self) -> str | None:
        return next((m for m in self.ranking if self.about.models[m].kind == "baseline"), None)

    @property
    def leader(self) -> str | None:
        """The first-ranked model, not counting a baseline unless there is nothing else."""
        real = (m for m in self.ranking if self.about.models[m].kind != "baseline")
        return next(real, self.baseline)

    @cached_property
    def comparisons(self) -> dict[tuple[str, str, str], Any]:
        """On the metric that ranks, by method, better-ranked model and other model."""
        table = self._result.comparisons
        pairs = table[table["metric"] == self.metric].itertuples()
        return {(pair.method, pair.model, pair.other): pair for pair in pairs}

    @cached_property
    def corrected(self) -> dict[str, Any]:
        """The first-ranked model's rows without its luck, by metric; none if that is slight."""
        rows = {r.metric: r for r in self.rows if (r.rule, r.method) == (SELECTED, self.method)}
        if (row := rows.get(self.metric)) is None:
            return {}
        value, show = (
            self.headline[row.model, row.method, row.metric].value,
            self.formats[row.metric],
        )
        slight = abs(row.value - value) < LUCK_THAT_MATTERS * (row.high - row.low)
        return {} if slight or show(row.value) == show(value) else rows

    def is_tie(self, pair: Any) -> bool:
        """A frozen model with too few new rows for a test is equal only by chance."""
        partial = any(self.about.models[name].partial for name in (pair.model, pair.other))
        if partial and pd.isna(pair.p_value):
            return False
        value = self.headline[pair.model, pair.method, pair.metric].value
        return bool(abs(pair.difference) <= 1e-9 * abs(value))

    def splits_run(self, model: str, method: str) -> int:
        summary = self.about.methods[method]
        return self._result.splits_run(model, method) if is_auto(summary) else summary.splits

    def repeats_run(self, method: str) -> list[int]:
        """By each model, if they may differ."""
        models = self.models_under(method) if is_auto(self.about.methods[method]) else []
        return [self._result.repeats_run(model, method) for model in models]

    @property
    def reference(self) -> str | None:
        """The model that the config names as such."""
        name: str | None = self.about.config.get("reference")
        return name

    def under_rule(self, rule: str, model: str) -> list[Any]:
        """The model's rows of that rule, under the method that ranks."""
        return [r for r in self.rows if (r.rule, r.model, r.method) == (rule, model, self.method)]

    @property
    def contenders(self) -> list[str]:
        """The models whose curves are drawn: the best few, and the baseline only if it is best."""
        return [m for m in self.models if m != self.baseline or m == self.models[0]][: len(PALETTE)]

    @cached_property
    def labels(self) -> dict[str, str]:
        """Short names that tell all models apart, also in a chart that shows only some."""
        return dict(zip(self.models, labels(self.models), strict=True))

    @cached_property
    def colours(self) -> dict[str, str]:
        others = [model for model in self.models if model != self.baseline]
        return dict.fromkeys(self.models, GREY) | colours(others)

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """Every model and method: the method that ranks comes first, and in each the best model."""
        methods = dict.fromkeys([self.method, *self.about.methods])
        return [(model, method) for method in methods for model in self.models_under(method)]

    def methods_of(self, kind: str) -> list[str]:
        return [name for name, method in self.about.methods.items() if method.kind == kind]

    def tests_single_rows(self, method: str) -> bool:
        return self.about.methods[method].traits.leaves_one_out and not self.about.data.groups

    def models_under(self, method: str) -> list[str]:
        """Best first. In runs of 0.1.0, only the best was scored on the test set."""
        return [model for model in self.models if (model, method, self.metric) in self.headline]

    def figure(self, row: Any) -> Number:
        """An estimate, its interval, and the splits that it rests on if those are not all."""
        show, total = self.formats[row.metric], self.splits_run(row.model, row.method)
        remarks = interval_text(row.low, row.high, show)
        if pd.notna(row.value) and row.splits < total:
            remarks += (f"{row.splits:,} of {total:,} splits",)
        return Number(show(row.value), remarks)


def is_auto(method: MethodSummary) -> bool:
    """Whether each model ran as many repeats as it needed."""
    return method.params.get("repeats") == "auto"


def interval_text(low: Any, high: Any, show: Callable[[float], str]) -> tuple[str, ...]:
    """As a figure's remarks: none if there is no interval."""
    return (f"{show(low)} to {show(high)}",) if pd.notna(low) else ()


def metric_format(name: str, values: list[float]) -> Callable[[float], str]:
    metric = metric_named(name)
    if metric.higher is None:  # 1 is no ceiling here, so a value near it needs no more digits
        return lambda value: number_format(values, has_unit=False)(round(value, 3))
    return number_format(values, metric.has_unit)
