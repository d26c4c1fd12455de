"""Read the table."""

from prefect import get_run_logger

from outsample.job import Job
from outsample.tasks.step import step


@step("load")
def load(job: Job) -> None:
    data = job.dataset
    get_run_logger().info("%s: %d rows, %d features", data.source, len(data), len(data.features))
