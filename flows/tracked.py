"""The tracked evaluation, from Python or the command line."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from outsample.core.errors import RunError
from outsample.flows.server import prefect_server
from outsample.job import Job

if TYPE_CHECKING:
    import pandas as pd

    from outsample.config.schema import Config
    from outsample.results.result import Result


def evaluate(
    config: "Config | Mapping[str, Any] | str | Path",
    frame: "pd.DataFrame | None" = None,
    *,
    store: str | Path | None = None,
    jobs: int = -1,
    dask: str | None = None,
) -> "Result":
    """Run a config as a Prefect flow, or as a subflow inside one, and store the result in MLflow.

    `frame` takes the place of the config's table. If the gate, a model or the store fails after
    fitting, the RunError that is raised has the result as its `result`.
    """
    from outsample.config.files import read_config
    from outsample.config.schema import Config

    if isinstance(config, str | Path):
        config = read_config(Path(config))
    elif not isinstance(config, Config):
        config = Config.parse(config)
    job = Job(config, frame, store, jobs, dask)
    try:
        run_tracked(job)
    except RunError as error:
        error.result = job.result
        raise
    assert job.result
    return job.result


def run_tracked(job: Job) -> None:
    with prefect_server() as connect:
        job.check()
        from outsample.flows.evaluation import run_flow

        connect()
        run_flow(job)
