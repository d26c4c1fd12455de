"""The study's own steps."""

from outsample.study.job import StudyJob
from outsample.tasks.step import step
from outsample.tracking.recording import Recording
from outsample.tracking.study import write_study


@step("sample and fit")
def sample_and_fit(job: StudyJob) -> None:
    job.run_untracked()


@step("track")
def track_study(job: StudyJob, record: Recording) -> None:
    assert job.outcome
    job.outcome = write_study(record, job.outcome)
