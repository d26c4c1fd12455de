"""A gate: bounds on one estimate, and how it has to stand to a reference run or a rival."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace

from outsample.config.schema import Config, GateConfig
from outsample.core.errors import InputError, suggest
from outsample.core.text import count
from outsample.estimates.selection import SELECTED
from outsample.metrics.catalog import ALIASES, family_of, metric_named
from outsample.results.contest import contest, rows_scored, too_few_rows
from outsample.results.metadata import RunMetadata
from outsample.results.result import Result, chosen_model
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
        model = self.config.model or result.chosen
        return Verdict(*self._check(result, model, reference), model, self.method)

    def _check(
        self, result: Result, model: str | None, reference: Reference | None
    ) -> tuple[Outcome, str]:
        # With no model ranked, the cause is sought in the first that could have been judged.
        meant = model or chosen_model(result.about, list(result.about.models))
        if meant and (few := too_few_rows(result, meant, rows_scored(result, meant, self.method))):
            return "failed", f"whether {meant} passes is undecided: {few}."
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
        if (rival := self.config.beats) in result.about.models:
            assert rival
            won, reason = contest(
                result, model, rival, self.method, self.metric, self.config.margin
            )
            if not won:
                return "failed", reason
            said += f", and {reason.removesuffix('.')}"
        elif rival and self.config.max_drop is None:
            return "not checked", f"{said}. There is no {rival} to beat yet."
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


def make_gate(config: GateConfig, about: RunMetadata, absent: Collection[str] = ()) -> Gate:
    """`absent` names the models that wait for a first promotion."""
    metric = _metric(config.metric, about)
    for key in ("model", "beats"):
        name = getattr(config, key)
        if name is not None and name not in about.models and (key == "model" or name not in absent):
            raise InputError(f'gate.{key}: no model "{name}". {suggest(name, about.models)}')
    if config.beats and metric_named(metric).higher is None:
        raise InputError(f"gate.beats: {metric} has no test between models. Set gate.metric.")
    if [config.beats] == list(about.models):
        raise InputError(f"gate.beats: there is no other model to set against {config.beats}.")
    method = config.method or default_method(about, "gate")
    held_out = [name for name, each in about.methods.items() if each.traits.holds_out]
    if method not in held_out:
        hint = suggest(method, held_out)
        raise InputError(f'gate.method: no method "{method}" that holds rows out. {hint}')
    judged_method(about, "gate")
    return Gate(config, metric, method, about.methods[method].kind)


def _metric(name: str | None, about: RunMetadata) -> str:
    """An alias will do, and so will `cost` for the only metric of that family."""
    if name is None:
        return next(iter(about.metrics))
    matches = [each for each in about.metrics if ALIASES.get(name, name) in (each, family_of(each))]
    if len(matches) != 1:
        raise InputError(
            f'gate.metric: this run does not compute "{name}". Add it to `metrics`, or choose '
            f"from: {', '.join(about.metrics)}."
        )
    return matches[0]


def gate_of(config: Config, about: RunMetadata, absent: Collection[str] = ()) -> Gate | None:
    """Raises whatever is wrong with what the config asks to be done with the result."""
    gate = make_gate(config.gate, about, absent) if config.gate else None
    if config.tracking.register_as:
        judged_method(about, "tracking.register")
        named = config.gate and config.gate.model
        if not any(about.models[name].is_refitted for name in ([named] if named else about.models)):
            raise InputError(
                "tracking.register: a frozen model or a column cannot be registered. "
                "Add or gate a model that is fitted here."
            )
    metric = metric_named(gate.metric if gate else next(iter(about.metrics)))
    if config.tracking.promote and (metric.higher is None or metric.needs == "estimator"):
        raise InputError(
            f"tracking.promote: {metric.name} has no test on new rows. Put another metric first."
        )
    return gate


def default_method(about: RunMetadata, key: str) -> str:
    """The test set if there is one, else the method that ranks."""
    tests = (name for name, each in about.methods.items() if each.kind == "test")
    return next(tests, judged_method(about, key))


def judged_method(about: RunMetadata, key: str) -> str:
    """The method that ranks the models. The config's `key` cannot do without one."""
    if (method := ranking_method(about.methods)) is None:
        raise InputError(f"{key}: `apparent` is never ranked. Add a method such as kfold.")
    return method


def _exceeds(value: float, limit: float) -> bool:
    """A score of exactly 0.8 meets a floor of 0.8, whichever way its sum was rounded."""
    return value > limit and not math.isclose(value, limit, rel_tol=1e-9, abs_tol=1e-12)
