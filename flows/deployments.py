"""The Prefect deployment that holds a config's schedule."""

from prefect.client.schemas.actions import DeploymentScheduleCreate
from prefect.deployments.runner import RunnerDeployment
from prefect.schedules import Cron

from outsample.config.schema import Config
from outsample.core.errors import InputError
from outsample.flows import FLOW_NAME
from outsample.tracking.layout import key


def deployment_of(config: Config) -> RunnerDeployment:
    if config.schedule is None:
        raise InputError('there is no schedule to serve. Add one: schedule: {cron: "0 6 * * 1"}')
    try:
        schedule = Cron(config.schedule.cron, timezone=config.schedule.timezone, slug="config")
    except ValueError:
        raise InputError(
            f'schedule.cron: "{config.schedule.cron}" is not a cron expression. Give minute, hour, '
            'day, month and weekday, such as "0 6 * * 1".'
        ) from None
    return RunnerDeployment(
        name=key(config.name),
        flow_name=FLOW_NAME,
        schedules=[DeploymentScheduleCreate.from_schedule(schedule)],
        parameters={},
        # `serve` keeps runs apart itself. A server that restarts forgets who holds a slot, and
        # then cancels every later run. None also removes a limit that is already there.
        concurrency_limit=None,
    )
