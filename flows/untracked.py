"""A config run with neither Prefect nor MLflow. It stores nothing."""

from outsample.api import run_plan
from outsample.config.schema import Config
from outsample.flows.checking import checked
from outsample.flows.notifying import Notifier
from outsample.flows.options import Options
from outsample.flows.tracked import keeping_results
from outsample.results.failures import raise_for_failure
from outsample.results.result import Result


def run_untracked(config: Config, options: Options) -> Result:
    return Notifier.of(config).around(lambda: _run(config, options))


def _run(config: Config, options: Options) -> Result:
    plan, gate = checked(config, options.store)
    with keeping_results() as keep:
        keep(result := run_plan(plan, options.compute, options.on_progress))
        if gate:
            keep(result := gate.applied_to(result, None))
        options.on_scored(result)
        raise_for_failure(result, registering=False)
    return result
