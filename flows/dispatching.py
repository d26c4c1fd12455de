"""Starting the runs that are due, one at a time for each config.

Prefect's own runner exits when its server is down for a while, and it keeps runs apart with slots
that a restart of the server leaves taken for good.
"""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import FlowRun, StateType
from prefect.client.schemas.responses import SetStateStatus
from prefect.states import Cancelled, Crashed, Pending

from outsample.flows.notes import Ending, settle_ended_runs
from outsample.flows.scheduled import Served
from outsample.flows.served_run import ServedRun
from outsample.system.messages import Message

# `serve` touches its runs this often, so that a `serve` elsewhere can tell them from dead ones.
_SIGN_OF_LIFE = timedelta(seconds=20)
_GIVEN_UP = timedelta(minutes=2)
_SECONDS_BEFORE_A_SKIP_IS_NEWS = 3600


class Dispatcher:
    def __init__(self) -> None:
        self._runs: dict[str, ServedRun] = {}  # by the config's name
        self._known_to_be_slow: set[UUID] = set()

    def collect_ended(self) -> None:
        """This needs no server, so time limits hold during an outage too."""
        self._runs = {name: run for name, run in self._runs.items() if not run.has_ended()}

    def stop_all(self) -> None:
        while self._runs:
            self._runs.popitem()[1].stop(Ending("CRASHED", "serving was stopped."))

    def poll(
        self,
        client: SyncPrefectClient,
        deployments: Mapping[UUID, Served],
        environment: Mapping[str, str],
        in_touch_since: datetime,
    ) -> None:
        settle_ended_runs()
        unfinished = {
            "deployment_id": {"any_": list(deployments)},
            "state": {"type": {"any_": ["PENDING", "RUNNING", "CANCELLING"]}},
        }
        busy = {
            run.deployment_id
            for run in client.read_flow_runs(
                flow_run_filter=FlowRunFilter.model_validate(unfinished)
            )
            if run.deployment_id and self._is_alive(client, run, deployments[run.deployment_id])
        }
        due = client.get_scheduled_flow_runs_for_deployments(list(deployments), datetime.now(UTC))
        for deployment, served in deployments.items():
            times = {
                run.id: run.next_scheduled_start_time or in_touch_since
                for run in due
                if run.deployment_id == deployment
            }
            if not times:
                continue
            *earlier, latest = sorted(times, key=times.__getitem__)
            for run_id in earlier:
                client.set_flow_run_state(run_id, Cancelled(message="A later run stands for it."))
            if ours := self._runs.get(served.name):
                if ours.is_at_work and times[latest] >= in_touch_since:  # else it was missed
                    self._skip(client, latest, ours)
            elif deployment not in busy and _claim(client, latest):
                self._runs[served.name] = ServedRun(served, latest, environment)

    def _is_alive(self, client: SyncPrefectClient, run: FlowRun, served: Served) -> bool:
        """Looks after a run that Prefect takes to be under way."""
        now = datetime.now(UTC)
        silence = now - (run.updated or now)
        ours = self._runs.get(served.name)
        if ours and ours.id == run.id:
            if run.state_type == StateType.CANCELLING and ours.is_at_work:
                self._runs.pop(served.name).stop(Ending("CANCELLED"))
                served.say("cancelled.")
            elif silence > _SIGN_OF_LIFE:
                client.update_flow_run_labels(run.id, {"outsample.alive": now.isoformat()})
        elif silence > _GIVEN_UP:
            cause = "the `serve` that started it has gone."
            client.set_flow_run_state(run.id, Crashed(message=cause), force=True)
            served.say(f"an earlier run is marked as crashed: {cause}")
            served.notifier.report(None, cause)
            return False
        return True

    def _skip(self, client: SyncPrefectClient, run_id: UUID, ours: ServedRun) -> None:
        """If it waited, a slow config would run without a pause, each time on the same data."""
        cause = f"the last run is still at work, after {ours.seconds:,.0f} s."
        client.set_flow_run_state(run_id, Cancelled(message=f"Skipped: {cause}"))
        ours.served.say(f"skipped a run: {cause}")
        if ours.seconds > _SECONDS_BEFORE_A_SKIP_IS_NEWS and ours.id not in self._known_to_be_slow:
            self._known_to_be_slow.add(ours.id)
            title = f"{ours.served.name}: runs are being skipped"
            body = f"{cause.capitalize()} If it hangs, cancel it, and set schedule.timeout."
            ours.served.notifier.tell(Message("warning", title, body))


def _claim(client: SyncPrefectClient, run_id: UUID) -> bool:
    """The server lets only one `serve` move a run to Pending."""
    return client.set_flow_run_state(run_id, Pending()).status == SetStateStatus.ACCEPT
