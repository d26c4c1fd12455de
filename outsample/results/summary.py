"""From held-out predictions to the Result. Nothing here fits."""

from collections.abc import Iterable, Sequence

import pandas as pd

from outsample.core.finding import Finding
from outsample.estimates.comparisons import compare_models
from outsample.estimates.findings import fitted_findings
from outsample.estimates.measurements import Measurements
from outsample.estimates.ranking import ranked_models
from outsample.estimates.tables import estimate_rows, predictions_table, rows_table, splits_table
from outsample.fitting.accumulator import Accumulator
from outsample.fitting.driver import FitCounts
from outsample.fitting.findings import planned_findings
from outsample.fitting.plan import Plan
from outsample.results.metadata import RunMetadata, describe_plan
from outsample.results.result import Result, measurements_of, named_model


def models_to_test(plan: Plan, held_out: Sequence[Accumulator]) -> list[str]:
    """The gated model, else the best, if it has an estimate. The test set has no say in this."""
    about = describe_plan(plan)
    ranking, named = ranked_models(_measure(plan, about, held_out)), named_model(about)
    return ranking[:1] if named is None else [model for model in ranking if model == named]


def summarise(
    plan: Plan, held_out: Sequence[Accumulator], fits: FitCounts, more: Iterable[Finding] = ()
) -> Result:
    about = describe_plan(plan)
    run = _measure(plan, about, held_out)
    comparisons = compare_models(run)
    findings = [
        *planned_findings(plan),
        *fitted_findings(plan, held_out, ranked_models(run), comparisons),
        *more,
    ]
    return Result(
        about,
        run.estimates,
        run.splits,
        run.predictions,
        run.rows,
        comparisons,
        pd.DataFrame(
            [(each.code, each.column, each.message) for each in findings],
            columns=["code", "column", "message"],
        ),
        plan.digest,
        fits=fits,
    )


def _measure(plan: Plan, about: RunMetadata, held_out: Sequence[Accumulator]) -> Measurements:
    return measurements_of(
        about,
        pd.DataFrame([row for each in held_out for row in estimate_rows(each, plan.metrics)]),
        splits_table(held_out, plan.metrics),
        predictions_table(held_out),
        rows_table(held_out),
    )
