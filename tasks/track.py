"""Store the result in MLflow, register a model, and show the outcome in Prefect."""

from prefect import get_run_logger
from prefect.artifacts import create_link_artifact, create_markdown_artifact

from outsample.fitting.plan import Plan
from outsample.models.fitted import FittedModel
from outsample.report.markdown import leaderboard
from outsample.results.gate import Gate
from outsample.results.result import Result
from outsample.tasks.step import step
from outsample.tracking.contents import replay_files
from outsample.tracking.recording import Recording


@step("track")
def track(record: Recording, plan: Plan, result: Result) -> Result:
    return record.write(result, replay_files(plan, result.about))


@step("register")
def register(record: Recording, plan: Plan, result: Result, model: FittedModel, name: str) -> str:
    from outsample.tracking.registry import register_model

    return register_model(record.runs, model, plan.whole, result, name)


@step("promote")
def promote(
    record: Recording, result: Result, gate: Gate | None, rival: str | None, beaten: str | None
) -> Result:
    """`rival` is the incumbent's name in the result, and `beaten` its version."""
    from outsample.tracking.promotion import promoted

    result = promoted(record.runs.store, result, gate, rival, beaten)
    record.write_promotion(result)
    get_run_logger().info("%s", result.promotion)
    return result


def publish(result: Result) -> None:
    """Show the outcome on the Prefect run's page."""
    create_markdown_artifact(leaderboard(result), description="Leaderboard")
    if result.link:
        link_text = f"[Open in MLflow]({result.link})"
        create_link_artifact(result.link, "Open in MLflow", description=link_text)
