"""A gate: bounds on one estimate, and on how far it may fall from a reference run's."""

import math
from dataclasses import dataclass

from outsample.config.schema import GateConfig
from outsample.core.errors import InputError, RunError, suggest
from outsample.estimates.ranking import ranking_method
from outsample.metrics.catalog import metric_named
from outsample.results.metadata import RunMetadata
from outsample.results.result import Result, own_rows


class GateError(RunError):
    """The run finished, and its estimate did not pass the gate."""

    exit_code = 3


@dataclass(frozen=True)
class Reference:
    run_id: str
    value: float


@dataclass(frozen=True)
class Verdict:
    passed: bool
    reason: str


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

    def judge(self, result: Result, reference: Reference | None) -> Verdict:
        model = self.config.model or result.best
        value = headlines(result, model, self.method).get(self.metric, math.nan)
        if math.isnan(value):
            return Verdict(False, f"{model or 'every model'} has no estimate of {self.metric}.")
        said = f"{self.metric} of {model} under {self.method} is {value:.6g}"
        if bound := self.broken_bound(value):
            return Verdict(False, f"{said}, {bound}.")
        if self.config.max_drop is None:
            return Verdict(True, f"{said}.")
        if reference is None:
            return Verdict(True, f"{said}, with no reference run to check max_drop against.")
        merit = metric_named(self.metric).merit
        drop = merit(reference.value) - merit(value)
        against = f"{said}, against {reference.value:.6g} in run {reference.run_id}"
        if _exceeds(drop, self.config.max_drop):
            limit = f"worse by {drop:.3g}, and max_drop is {self.config.max_drop:g}"
            return Verdict(False, f"{against}: {limit}.")
        return Verdict(True, f"{against}.")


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
    method = judged_method(about, "gate")
    return Gate(config, metric, method, about.methods[method].kind)


def judged_method(about: RunMetadata, key: str) -> str:
    """The method whose estimates a gate or a registered model goes by."""
    if (method := ranking_method(about)) is None:
        raise InputError(f"{key}: `apparent` is never ranked. Add a method such as kfold.")
    return method


def headlines(result: Result, model: str | None, method: str) -> dict[str, float]:
    rows = own_rows(result.estimates, model or "", method).query("headline")
    return dict(zip(rows["metric"], rows["value"], strict=True))


def _exceeds(value: float, limit: float) -> bool:
    """A score of exactly 0.8 meets a floor of 0.8, whichever way its sum was rounded."""
    return value > limit and not math.isclose(value, limit, rel_tol=1e-9, abs_tol=1e-12)
