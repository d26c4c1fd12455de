"""A study in the store: a parent run, and a child for each model and method."""

from dataclasses import replace

import pandas as pd

from outsample.report.markdown import description
from outsample.report.study import study_blocks
from outsample.study.trials import StudyResult
from outsample.tracking import layout
from outsample.tracking.calls import store_errors
from outsample.tracking.descriptions import whole_lines
from outsample.tracking.recording import Recording

_MEASURES = ("bias", "sd", "rmse", "coverage", "fits")


def write_study(record: Recording, result: StudyResult) -> StudyResult:
    runs = record.runs
    with store_errors(runs.store.location):
        for pair, rows in result.summary.groupby(["model", "method"], sort=False):
            points = [
                (f"study/{_name(row)}.{measure}", float(getattr(row, measure)), 0)
                for row in rows.itertuples()
                for measure in _MEASURES
                if pd.notna(getattr(row, measure))
            ]
            runs.log(runs.child(*pair), points)
        text = whole_lines(description(study_blocks(result)))
        runs.log(runs.parent, tags={layout.DESCRIPTION_TAG: text})
    with record.artifacts(runs.parent) as folder:
        result.summary.to_parquet(folder / "study.parquet")
        result.trials.to_parquet(folder / "trials.parquet")
    with store_errors(runs.store.location):
        runs.end("FINISHED")
    return replace(result, tracking_uri=str(runs.store.location), run_id=runs.parent_id)


def _name(row: pd.Series) -> str:
    return layout.key(row.metric) + ("" if row.headline else f".{row.rule}")
