"""A config run with neither Prefect nor MLflow. It writes nothing."""

from dataclasses import replace

from outsample.api import run_plan
from outsample.config.schema import Config
from outsample.core.errors import RunError
from outsample.flows.checking import checked
from outsample.flows.options import Options
from outsample.results.failures import raise_for_failure
from outsample.results.result import Result


def run_untracked(config: Config, options: Options) -> Result:
    plan, gate = checked(config)
    result = run_plan(plan, options.jobs, options.dask, True, options.on_progress)
    if gate:
        result = replace(result, gate=gate.judge(result, None))
    try:
        raise_for_failure(result, registering=False)
    except RunError as error:
        error.result = result
        raise
    return result
