"""Running every method on a study's samples, and summing up how far each was from the truth."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from outsample.estimates.repeats import fit_methods
from outsample.estimates.tables import estimate_rows, tested_by
from outsample.fitting.driver import Driver
from outsample.fitting.plan import Plan
from outsample.results.metadata import RunMetadata
from outsample.results.result import records
from outsample.study.design import Study
from outsample.system.compute import Compute

KEYS = ["model", "method", "metric", "rule"]


@dataclass(frozen=True, eq=False)
class StudyResult:
    about: RunMetadata  # of the first sample's evaluation
    table_rows: int
    trials: pd.DataFrame  # sample, the keys, headline, value, low, high, truth, fits
    # The keys, headline, truth, bias, bias_se, sd, rmse, coverage, fits and samples.
    summary: pd.DataFrame
    tracking_uri: str | None = None
    run_id: str | None = None

    def to_dict(self) -> dict[str, Any]:
        return {
            "study": records(self.summary),
            "sample_size": self.about.config["study"]["sample_size"],
            "tracking_uri": self.tracking_uri,
            "run_id": self.run_id,
        }


def run_study(
    study: Study, compute: Compute, on_progress: Callable[[int, int], object]
) -> StudyResult:
    trials, repeats = [], study.config.study.repeats
    for number in range(repeats):
        trials += [row | {"sample": number} for row in _trial(study.sample(number), compute)]
        on_progress((number + 1) * study.first.fits, repeats * study.first.fits)
    return _sum_up(study, trials)


def _trial(plan: Plan, compute: Compute) -> list[dict[str, Any]]:
    """One sample's headline estimates, and all of the bootstrap's rules, beside their truth."""
    assert plan.test
    with Driver(plan, compute) as driver:
        held_out = fit_methods(driver)
    on_the_sample, on_the_rest = held_out[: -len(plan.models)], held_out[-len(plan.models) :]
    truth = {
        (row["model"], row["metric"]): row["value"]
        for each in on_the_rest
        for row in estimate_rows(each, tested_by(each), plan.metrics)
        if row["headline"]
    }
    return [
        row
        | {
            "fits": each.method.fits(each.model, each.splits),
            "truth": truth[row["model"], row["metric"]],
        }
        for each in on_the_sample
        for row in estimate_rows(each, tested_by(each), plan.metrics)
        if row["headline"] or each.splits.traits.with_replacement
    ]


def _sum_up(study: Study, rows: Sequence[dict[str, Any]]) -> StudyResult:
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
    return StudyResult(study.about, len(study.table), trials, summary)
