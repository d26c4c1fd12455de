"""From held-out predictions to the Result. Nothing here fits."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import pandas as pd

from outsample.core.finding import Finding
from outsample.estimates.comparisons import compare_models
from outsample.estimates.curves import calibration_curve, decision_curve
from outsample.estimates.findings import fitted_findings
from outsample.estimates.measurements import Measurements
from outsample.estimates.ranking import ranked_models
from outsample.estimates.selection import with_selected
from outsample.estimates.subgroups import subgroups
from outsample.estimates.tables import (
    estimate_rows,
    predictions_table,
    rows_table,
    splits_table,
    tested_by,
)
from outsample.estimates.weak_subgroups import subgroup_findings
from outsample.fitting.accumulator import Accumulator
from outsample.fitting.driver import FitCounts
from outsample.fitting.findings import planned_findings
from outsample.fitting.plan import Plan
from outsample.metrics.catalog import family_of
from outsample.results.metadata import RunMetadata, describe_plan
from outsample.results.result import Result, chosen_model, measurements_of


def summarise(
    plan: Plan,
    held_out: Sequence[Accumulator],
    fits: FitCounts,
    more: Iterable[Finding] = (),
    inspected: Mapping[str, pd.DataFrame] | None = None,
) -> Result:
    about, digest = describe_plan(plan), plan.digest  # before the tables, as it needs memory too
    about = _as_run(about, held_out)
    run = _measure(plan, about, held_out)
    comparisons = compare_models(run)
    findings = [
        *planned_findings(plan),
        *fitted_findings(plan, held_out, ranked_models(run), comparisons),
        *more,
    ]
    tables = dict(inspected or {})
    if plan.settings.by:
        tables["subgroups"] = subgroups(plan, held_out, run)
        findings += subgroup_findings(
            tables["subgroups"], run, chosen_model(about, ranked_models(run))
        )
    if any(family_of(metric.name) == "net_benefit" for metric in plan.metrics):
        tables["decision_curve"] = decision_curve(run)
    if len(plan.dataset.classes) == 2 and any(metric.higher is None for metric in plan.metrics):
        tables["calibration_curve"] = calibration_curve(run)
    return Result(
        about,
        with_selected(run),
        run.splits,
        run.predictions,
        run.rows,
        comparisons,
        pd.DataFrame(
            [(each.code, each.column, each.message) for each in findings],
            columns=["code", "column", "message"],
        ),
        digest,
        fits=fits,
        analyses=tables,
    )


def _as_run(about: RunMetadata, held_out: Sequence[Accumulator]) -> RunMetadata:
    """With the most repeats that any model ran, in place of the plan's upper bound."""
    methods = dict(about.methods)
    for each in sorted(held_out, key=lambda each: len(each.splits)):
        name, splits = each.method.name, each.splits
        methods[name] = replace(methods[name], splits=len(splits), repeats=splits.repeats)
    return replace(about, methods=methods)


def _measure(plan: Plan, about: RunMetadata, held_out: Sequence[Accumulator]) -> Measurements:
    tested = {(each.model.name, each.method.name): tested_by(each) for each in held_out}
    estimates = [
        row
        for each, its_rows in zip(held_out, tested.values(), strict=True)
        for row in estimate_rows(each, its_rows, plan.metrics)
    ]
    run = measurements_of(
        about,
        pd.DataFrame(estimates),
        splits_table(held_out, plan.metrics),
        predictions_table(held_out),
        rows_table(held_out),
    )
    return replace(run, known=tested)
