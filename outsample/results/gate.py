"""A gate: bounds on one estimate, and on how far it may fall from a reference run's."""

import math
from dataclasses import dataclass, replace

from outsample.config.schema import Config, GateConfig
from outsample.core.errors import InputError, suggest
from outsample.core.text import count
from outsample.estimates.selection import SELECTED
from outsample.metrics.catalog import metric_named
from outsample.results.metadata import RunMetadata
from outsample.results.result import Result
from outsample.results.verdict import Outcome, Verdict
from outsample.splits.summary import ranking_method


@dataclass(frozen=True)
class Reference:
    run_id: str
    value: float


@dataclass(frozen=True)
class Gate:
    """A gate's config, checked against a plan."""

    config: GateConfig
    metric: str
    method: str
    method_kind: str

    def broken_bound(self, value: float) -> str | None:
        floor, ceiling = self.config.at_least, self.config.at_most
        if floor is not None and _exceeds(floor, value):
            return f"below the floor of {floor:g}"
        if ceiling is not None and _exceeds(value, ceiling):
            return f"above the ceiling of {ceiling:g}"
        return None

    def applied_to(self, result: Result, reference: Reference | None) -> Result:
        return replace(result, gate=self.judge(result, reference))

    def judge(self, result: Result, reference: Reference | None) -> Verdict:
        model = self.config.model or result.best
        return Verdict(*self._check(result, model, reference), model, self.method)

    def _check(
        self, result: Result, model: str | None, reference: Reference | None
    ) -> tuple[Outcome, str]:
        if model is None:
            return "failed", f"no model has an estimate of {self.metric}."
        row = result.measurements.headlines.get((model, self.method, self.metric))
        if row is None:
            return "failed", f"{model} has no estimate of {self.metric} under {self.method}."
        if failed := result.failed_splits(model):
            return (
                "failed",
                f"{model} failed on {count(failed, 'split')}, so its figure is partial.",
            )
        lacking = result.measurements.splits_run(row[:3]) - row.splits
        if lacking and metric_named(self.metric).needs == "estimator":
            splits = count(lacking, "split")
            return "failed", f"the scorer {self.metric} has no value for {model} on {splits}."
        said = f"{self.metric} of {model} under {self.method} is {row.value:.6g}"
        corrected = result.measurements.under_rule(SELECTED).get((model, self.method, self.metric))
        # A model that the gate names was not picked by its figure.
        if self.config.model is None and corrected and corrected.value != row.value:
            row = corrected
            said += f", or {row.value:.6g} without the luck of being ranked first"
        if bound := self.broken_bound(row.value):
            return "failed", f"{said}, {bound}."
        if self.config.max_drop is None:
            return "passed", f"{said}."
        if reference is None:
            if self.config.at_least is not None or self.config.at_most is not None:
                said += ", which is within its bounds"
            return "not checked", f"{said}. There is no reference run to measure max_drop from."
        merit = metric_named(self.metric).merit
        drop = merit(reference.value) - merit(row.value)
        against = f"{said}, against {reference.value:.6g} in run {reference.run_id}"
        if _exceeds(drop, self.config.max_drop):
            limit = f"worse by {drop:.3g}, and max_drop is {self.config.max_drop:g}"
            return "failed", f"{against}: {limit}."
        return "passed", f"{against}."


def make_gate(config: GateConfig, about: RunMetadata) -> Gate:
    metric = config.metric or next(iter(about.metrics))
    if metric not in about.metrics:
        raise InputError(
            f'gate.metric: this run does not compute "{metric}". Add it to `metrics`, or choose '
            f"from: {', '.join(about.metrics)}."
        )
    if config.model is not None and config.model not in about.models:
        hint = suggest(config.model, about.models)
        raise InputError(f'gate.model: no model "{config.model}". {hint}')
    ranks = judged_method(about, "gate")
    held_out = [name for name, each in about.methods.items() if each.traits.holds_out]
    tests = (name for name, each in about.methods.items() if each.kind == "test")
    method = config.method or next(tests, ranks)
    if method not in held_out:
        hint = suggest(method, held_out)
        raise InputError(f'gate.method: no method "{method}" that holds rows out. {hint}')
    return Gate(config, metric, method, about.methods[method].kind)


def gate_of(config: Config, about: RunMetadata) -> Gate | None:
    """Raises whatever is wrong with what the config asks to be done with the result."""
    if config.tracking.register_as:
        judged_method(about, "tracking.register")
    return make_gate(config.gate, about) if config.gate else None


def judged_method(about: RunMetadata, key: str) -> str:
    """The method that ranks the models. The config's `key` cannot do without one."""
    if (method := ranking_method(about.methods)) is None:
        raise InputError(f"{key}: `apparent` is never ranked. Add a method such as kfold.")
    return method


def _exceeds(value: float, limit: float) -> bool:
    """A score of exactly 0.8 meets a floor of 0.8, whichever way its sum was rounded."""
    return value > limit and not math.isclose(value, limit, rel_tol=1e-9, abs_tol=1e-12)
