"""From held-out predictions to the Result. Nothing here fits."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import pandas as pd

from outsample.core.finding import Finding
from outsample.estimates.comparisons import compare_models
from outsample.estimates.findings import fitted_findings
from outsample.estimates.measurements import Measurements
from outsample.estimates.ranking import ranked_models
from outsample.estimates.selection import with_selected
from outsample.estimates.tables import (
    estimate_rows,
    predictions_table,
    rows_table,
    splits_table,
    tested_by,
)
from outsample.fitting.accumulator import Accumulator
from outsample.fitting.driver import FitCounts
from outsample.fitting.findings import planned_findings
from outsample.fitting.plan import Plan
from outsample.results.metadata import RunMetadata, describe_plan
from outsample.results.result import Result, measurements_of, named_model


def models_to_test(plan: Plan, held_out: Sequence[Accumulator]) -> list[str]:
    """The gated model, else the first-ranked, and the reference, if they have an estimate.

    The test set has no say in this.
    """
    about = describe_plan(plan)
    ranking, named = ranked_models(_measure(plan, about, held_out)), named_model(about)
    chosen = ranking[:1] if named is None else [named]
    return [model for model in ranking if model in (*chosen, plan.settings.reference)]


def summarise(
    plan: Plan, held_out: Sequence[Accumulator], fits: FitCounts, more: Iterable[Finding] = ()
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
