"""The process that deploys the served configs and starts their runs when they are due."""

import asyncio
from pathlib import Path

from prefect.runner import Runner

from outsample.config.files import read_config
from outsample.flows.deployments import deployment_of
from outsample.flows.scheduled import Served


async def run(served: Served) -> None:
    # Schedules are not paused at shutdown, so that a missed run starts when serving resumes.
    runner = Runner(name="outsample", query_seconds=5, pause_on_shutdown=False, limit=None)
    for path in served.paths.values():
        await runner.aadd_deployment(deployment_of(read_config(Path(path))))
    await runner.start()


if __name__ == "__main__":
    asyncio.run(run(Served.from_environment()))
