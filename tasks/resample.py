"""Plan the splits and the fits."""

from prefect import get_run_logger

from outsample.config.schema import Config
from outsample.data.dataset import Dataset
from outsample.fitting.plan import Plan, make_plan
from outsample.tasks.step import step


@step("resample")
def resample(dataset: Dataset, config: Config) -> Plan:
    plan = make_plan(dataset, config)
    for name, method in plan.with_test.items():
        splits = method.splits
        get_run_logger().info("%s: %d splits, %s", name, len(splits), splits.fingerprint)
    return plan
