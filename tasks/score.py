"""From fits to estimates, and the gate's verdict on them."""

from outsample.job import Job
from outsample.results.summary import summarise
from outsample.tasks.session import Session
from outsample.tasks.step import step


@step("score")
def score(job: Job, session: Session) -> None:
    job.accept(summarise(job.plan, session.tallies, session.checkpoint), job.reference)
    session.progress.finish()
