"""Store the result in MLflow, register a model, and show the outcome in Prefect."""

from dataclasses import replace

from prefect.artifacts import create_link_artifact, create_markdown_artifact

from outsample.fitting.plan import Plan
from outsample.models.fitted import FittedModel
from outsample.report.markdown import leaderboard
from outsample.results.result import Result
from outsample.tasks.step import step
from outsample.tracking.contents import gate_tags, replay_files
from outsample.tracking.links import run_link
from outsample.tracking.recording import Recording


@step("track")
def track(record: Recording, plan: Plan, result: Result) -> Result:
    result = record.write(result, replay_files(plan), gate_tags(result.gate))
    return replace(result, link=run_link(result, record.runs.parent.info.experiment_id))


@step("register")
def register(record: Recording, plan: Plan, result: Result, model: FittedModel, name: str) -> str:
    from outsample.tracking.registry import register_model

    return register_model(record.runs, model, plan.whole, result, name)


def publish(result: Result) -> None:
    """Show the outcome on the Prefect run's page."""
    create_markdown_artifact(leaderboard(result), description="Leaderboard")
    if result.link:
        link_text = f"[Open in MLflow]({result.link})"
        create_link_artifact(result.link, "Open in MLflow", description=link_text)
