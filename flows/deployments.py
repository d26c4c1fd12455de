"""The Prefect deployment that runs a config on its schedule."""

from collections.abc import Collection

from prefect.client.orchestration import get_client
from prefect.client.schemas.actions import GlobalConcurrencyLimitUpdate
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
from prefect.deployments.runner import RunnerDeployment
from prefect.schedules import Cron
from prefect.states import Crashed
from prefect.types.entrypoint import EntrypointType

from outsample.config.schema import Config
from outsample.core.errors import InputError
from outsample.flows.scheduled import scheduled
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
    return RunnerDeployment.from_flow(
        scheduled,
        name=key(config.name),
        schedule=schedule,
        parameters={"config": key(config.name)},
        # A run that is due while another is running is cancelled. If it waited, the queue behind
        # a slow run would keep growing, and each run in it would see the same data.
        concurrency_limit=ConcurrencyLimitConfig(
            limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW
        ),
        entrypoint_type=EntrypointType.MODULE_PATH,
    )


def release_dead_runs(names: Collection[str]) -> None:
    """Mark these deployments' unfinished runs as crashed, and free their concurrency slots.

    A run that died together with our own server would otherwise block every later run.
    """
    with get_client(sync_client=True) as client:
        for deployment in client.read_deployments():
            if deployment.name not in names:
                continue
            unfinished = {
                "deployment_id": {"any_": [deployment.id]},
                "state": {"type": {"any_": ["PENDING", "RUNNING", "CANCELLING"]}},
            }
            for run in client.read_flow_runs(
                flow_run_filter=FlowRunFilter.model_validate(unfinished)
            ):
                client.set_flow_run_state(run.id, Crashed(message="Serving stopped."), force=True)
            if limit := deployment.global_concurrency_limit:
                free = GlobalConcurrencyLimitUpdate(active_slots=0)
                client.update_global_concurrency_limit(str(limit.id), free)
