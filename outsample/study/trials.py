"""Running every method on a study's samples, and summing up how far each was from the truth."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from outsample.estimates.tables import entries_of, estimate_rows
from outsample.fitting.accumulator import fit_plan
from outsample.fitting.plan import Plan
from outsample.results.metadata import RunMetadata
from outsample.results.result import records
from outsample.study.design import Study

KEYS = ["model", "method", "metric", "rule"]


@dataclass(frozen=True, eq=False)
class StudyResult:
    about: RunMetadata  # of the first sample's evaluation
    table_rows: int
    trials: pd.DataFrame  # sample, the keys, headline, value, low, high, truth, fits
    summary: (
        pd.DataFrame
    )  # the keys, headline, truth, bias, bias_se, sd, rmse, coverage, fits, samples
    tracking_uri: str | None = None
    run_id: str | None = None

    def to_dict(self) -> dict[str, Any]:
        return {
            "study": records(self.summary),
            "sample_size": self.about.config["study"]["sample_size"],
            "tracking_uri": self.tracking_uri,
            "run_id": self.run_id,
        }


def run_trials(
    study: Study, jobs: int, dask: str | None, on_progress: Callable[[int, int], object]
) -> list[dict[str, Any]]:
    """Each sample's headline estimates, and all of the bootstrap's rules, beside their truth."""

    def estimates(plan: Plan) -> list[dict[str, Any]]:
        entries = entries_of(plan, fit_plan(plan, jobs, dask))
        return [
            row | {"fits": _fits(plan, row)}
            for entry in entries
            for row in estimate_rows(entry, plan.metrics)
            if row["headline"] or entry.method.splits.design == "bootstrap"
        ]

    trials, repeats = [], study.config.study.repeats
    for number in range(repeats):
        plan, on_the_rest = study.sample(number)
        truth = {(row["model"], row["metric"]): row["value"] for row in estimates(on_the_rest)}
        trials += [
            row | {"sample": number, "truth": truth[row["model"], row["metric"]]}
            for row in estimates(plan)
        ]
        on_progress((number + 1) * study.first.fits, repeats * study.first.fits)
    return trials


def _fits(plan: Plan, row: dict[str, Any]) -> int:
    method = plan.methods[row["method"]]
    return (len(method.splits) + len(method.extra or ())) * plan.models[row["model"]].fits


def sum_up(study: Study, rows: Sequence[dict[str, Any]]) -> StudyResult:
    trials = pd.DataFrame(rows)[
        ["sample", *KEYS, "headline", "value", "low", "high", "truth", "fits"]
    ]
    error = trials["value"] - trials["truth"]
    covered = trials["truth"].between(trials["low"], trials["high"]).astype(float)
    measured = trials.assign(
        error=error, square=error**2, covered=covered.where(trials["low"].notna() & error.notna())
    )
    summary = measured.groupby(KEYS, sort=False, as_index=False).agg(
        headline=("headline", "first"),
        truth=("truth", "mean"),
        bias=("error", "mean"),
        bias_se=("error", "sem"),
        sd=("value", "std"),
        rmse=("square", "mean"),
        coverage=("covered", "mean"),
        fits=("fits", "max"),
        samples=("error", "count"),
    )
    summary["rmse"] = np.sqrt(summary["rmse"])
    return StudyResult(study.first.about, len(study.table), trials, summary)
