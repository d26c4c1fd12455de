"""Store the result in MLflow, and register the best model."""

from prefect.artifacts import create_link_artifact, create_markdown_artifact

from outsample.job import Job
from outsample.report.markdown import leaderboard
from outsample.tasks.session import Session
from outsample.tasks.step import step
from outsample.tracking.contents import gate_tags, replay_files
from outsample.tracking.links import run_link


@step("track")
def track(job: Job, session: Session) -> None:
    assert job.result
    job.result = session.recording.write(job.result, replay_files(job.plan), gate_tags(job.verdict))
    job.link = run_link(job.result, session.recording.runs.parent.info.experiment_id)


@step("register")
def register(job: Job, session: Session, name: str) -> None:
    from outsample.tracking.registry import register_best

    assert job.result
    version = register_best(session.recording.runs, job.plan, job.result, name)
    job.registered = f"models:/{name}/{version}"


def publish(job: Job) -> None:
    """Show the outcome on the Prefect run's page."""
    assert job.result and job.link
    create_markdown_artifact(leaderboard(job.result), description="Leaderboard")
    create_link_artifact(job.link, "Open in MLflow", description=f"[Open in MLflow]({job.link})")
