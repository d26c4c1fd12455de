"""Fit every model on one method's splits."""

from outsample.fitting.accumulator import fit_method
from outsample.fitting.fit import Record
from outsample.job import Job
from outsample.tasks.session import Session
from outsample.tasks.step import step


@step("fit {method}")
def fit(job: Job, session: Session, method: str) -> None:
    def on_record(record: Record) -> None:
        session.recording.series.add(method, record.series())
        job.count(record)
        session.progress.show(job.fits_done, job.plan.fits)

    session.tallies[method] = fit_method(
        job.plan, method, session.workers, session.checkpoint, on_record
    )
