"""The study flow."""

from uuid import uuid4

from prefect import flow
from prefect.runtime import flow_run

from outsample.study.job import StudyJob
from outsample.tasks.load import load
from outsample.tasks.study import sample_and_fit, track_study
from outsample.tracking import layout
from outsample.tracking.recording import recording
from outsample.tracking.store import store_errors


def run_study_flow(job: StudyJob) -> None:
    @flow(name="outsample-study", flow_run_name=lambda: job.config.name, persist_result=False)
    def study() -> None:
        load(job)
        tags = {**job.config.tracking.tags, layout.FLOW_RUN_TAG: str(flow_run.id)}
        with recording(job.store, job.study.first.about, uuid4().hex, tags) as record:
            with store_errors(job.store.location):
                record.runs.log(record.runs.parent, tags={layout.ROLE_TAG: layout.STUDY})
            sample_and_fit(job)
            track_study(job, record)

    study()
