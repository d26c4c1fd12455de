"""The evaluation flow."""

from prefect import flow

from outsample.flows import FLOW_NAME
from outsample.job import Job
from outsample.tasks.fit import fit
from outsample.tasks.load import load
from outsample.tasks.resample import resample
from outsample.tasks.score import score
from outsample.tasks.session import session_of
from outsample.tasks.track import publish, register, track


def steps(job: Job) -> None:
    load(job)
    resample(job)
    job.check()
    with session_of(job) as session:
        for method in job.plan.methods:
            fit(job, session, method)
        score(job, session)
        track(job, session)
        if name := job.name_to_register:
            register(job, session, name)
    publish(job)
    job.raise_for_outcome()


def run_flow(job: Job) -> None:
    """Prefect stores a flow's parameters, so the job, with its table and passwords, is none."""

    @flow(name=FLOW_NAME, flow_run_name=lambda: job.config.name, persist_result=False)
    def evaluation() -> None:
        steps(job)

    evaluation()
