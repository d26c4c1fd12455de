"""Plan the splits and the fits."""

from prefect import get_run_logger

from outsample.job import Job
from outsample.tasks.step import step


@step("resample")
def resample(job: Job) -> None:
    for label, method in job.plan.about.methods.items():
        get_run_logger().info("%s: %d splits, %s", label, method.splits, method.fingerprint)
