"""From tallies to the Result."""

from collections.abc import Mapping

import pandas as pd

from outsample.estimates.comparisons import compare_models
from outsample.estimates.findings import fitted_findings
from outsample.estimates.ranking import ranked_models
from outsample.estimates.tables import (
    entries_of,
    estimate_rows,
    predictions_table,
    rows_table,
    splits_table,
)
from outsample.fitting.accumulator import Accumulator, fit_plan
from outsample.fitting.plan import Plan
from outsample.fitting.workers import Checkpoint
from outsample.results.result import Result


def summarise(
    plan: Plan,
    tallies: Mapping[str, Mapping[str, Accumulator]],
    checkpoint: Checkpoint | None = None,
) -> Result:
    """`tallies` go by method and model. The best model is scored on the test set here, once."""
    about = plan.about
    entries = entries_of(plan, tallies)
    found = [row for entry in entries for row in estimate_rows(entry, plan.metrics)]
    estimates = pd.DataFrame(found)
    ranking = ranked_models(about, estimates)
    if plan.test is not None and ranking:
        final = plan.for_test_set(plan.whole, plan.test, ranking[:1])
        entries += entries_of(final, fit_plan(final, jobs=1, checkpoint=checkpoint))
        estimates = pd.DataFrame(found + estimate_rows(entries[-1], plan.metrics))
    splits = splits_table(entries, plan.metrics)
    predictions, rows = predictions_table(entries), rows_table(entries)
    comparisons = compare_models(about, estimates, splits, predictions, rows)
    findings = [*plan.findings, *fitted_findings(plan, entries, ranking, comparisons)]
    return Result(
        about,
        estimates,
        splits,
        predictions,
        rows,
        comparisons,
        pd.DataFrame(
            [(each.code, each.column, each.message) for each in findings],
            columns=["code", "column", "message"],
        ),
        plan.digest,
    )
