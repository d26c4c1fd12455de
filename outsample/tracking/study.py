"""A study in the store: a parent run, and a child for each model and method."""

from dataclasses import replace

import pandas as pd

from outsample.report.markdown import markdown
from outsample.report.study import study_blocks
from outsample.study.trials import StudyResult
from outsample.tracking import layout
from outsample.tracking.recording import Recording, whole_lines
from outsample.tracking.store import store_errors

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
        description = whole_lines(markdown(study_blocks(result)))
        runs.log(runs.parent, tags={layout.DESCRIPTION_TAG: description})
    with record.artifacts(runs.parent) as folder:
        result.summary.to_parquet(folder / "study.parquet")
        result.trials.to_parquet(folder / "trials.parquet")
    with store_errors(runs.store.location):
        runs.end("FINISHED")
    return replace(result, tracking_uri=str(runs.store.location), run_id=runs.parent_id)


def _name(row: pd.Series) -> str:
    return layout.key(row.metric) + ("" if row.headline else f".{row.rule}")
