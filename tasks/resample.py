"""Plan the splits and the fits."""

from collections.abc import Callable

from prefect import get_run_logger

from outsample.data.dataset import Dataset
from outsample.fitting.plan import Plan
from outsample.tasks.step import step


@step("resample")
def resample(dataset: Dataset, make_plan: Callable[[Dataset], Plan]) -> Plan:
    plan = make_plan(dataset)
    for name, method in plan.with_test.items():
        splits = method.splits
        get_run_logger().info("%s: %d splits, %s", name, len(splits), splits.fingerprint)
    return plan
