"""The parent and child runs of one evaluation. Each step can safely be repeated."""

import getpass
import threading
from collections.abc import Iterable, Mapping
from contextlib import suppress

import mlflow
from mlflow.entities import Metric, Param, Run, RunTag

from outsample.config.describing import describe
from outsample.core.errors import InputError
from outsample.results.metadata import RunMetadata
from outsample.tracking import layout
from outsample.tracking.store import Store


class Runs:
    """Takes up the runs that carry this token, or starts them. Use it inside `store_errors`."""

    def __init__(
        self, store: Store, about: RunMetadata, token: str, tags: Mapping[str, str]
    ) -> None:
        self.store = store
        self.about = about
        self._tags = {layout.key(name): value for name, value in describe(tags).items()}
        self._tags[layout.FORMAT_TAG] = layout.FORMAT
        with suppress(KeyError, OSError):  # a container's user may have no name
            self._tags["mlflow.user"] = getpass.getuser()
        self._experiment = store.experiment_id(about.name, create=True)
        self._lock = threading.Lock()
        self._ended = False
        found = next(store.search(self._experiment, f"tags.`{layout.TOKEN_TAG}` = '{token}'"), None)
        ours = {layout.ROLE_TAG: layout.EVALUATION, layout.TOKEN_TAG: token}
        self.resumed = found is not None
        self.parent = found or self._create(about.name, ours | _caller_tags(store))
        self._children: dict[tuple[str, str], Run] = {}
        if found:
            self.reread()
            for run in [found, *self._children.values()]:
                store.client.update_run(run.info.run_id, status="RUNNING")
                self.log(run, tags=self._tags)  # a resumed run belongs to a new flow run

    @property
    def parent_id(self) -> str:
        return str(self.parent.info.run_id)

    def reread(self) -> None:
        """Read the children again: a call that seemed to fail may have created one."""
        self._children = {
            (run.data.tags[layout.MODEL_TAG], run.data.tags[layout.METHOD_TAG]): run
            for run in self.store.children(self.parent)
        }

    def child(self, model: str, method: str) -> Run:
        with self._lock:
            if (model, method) not in self._children:
                if self._ended:
                    raise RuntimeError("the evaluation has ended")
                tags = {
                    layout.ROLE_TAG: layout.ESTIMATE,
                    layout.PARENT_TAG: self.parent_id,
                    layout.MODEL_TAG: model,
                    layout.METHOD_TAG: method,
                }
                # MLflow's "Evaluation runs" page takes its first columns and its chart from the
                # newest run. That should be the parent, and not a child's last split.
                start = self.parent.info.start_time - 1
                self._children[model, method] = self._create(f"{model} / {method}", tags, start)
            return self._children[model, method]

    def log(
        self,
        run: Run,
        points: Iterable[tuple[str, float, int]] = (),
        params: Mapping[str, str] | None = None,
        tags: Mapping[str, str] | None = None,
    ) -> None:
        """Points are (key, value, step). MLflow drops one sent twice if its time is the same."""
        time = run.info.start_time
        self.store.client.log_batch(
            run.info.run_id,
            [Metric(key, value, time, step) for key, value, step in points],
            [Param(*item) for item in (params or {}).items() if item[0] not in run.data.params],
            [RunTag(*item) for item in (tags or {}).items()],
        )

    def end(self, status: str, failed: Iterable[tuple[str, str]] = ()) -> None:
        """The parent is marked FINISHED last, because readers then rely on all its children."""
        with self._lock:
            self._ended = True
        statuses = dict.fromkeys(self._children, status) | dict.fromkeys(failed, "FAILED")
        ends = [(self._children[pair], each) for pair, each in statuses.items()]
        ends.insert(len(ends) if status == "FINISHED" else 0, (self.parent, status))
        for run, each in ends:
            self.store.client.set_terminated(run.info.run_id, each)

    def _create(self, name: str, tags: Mapping[str, str], start: int | None = None) -> Run:
        return self.store.client.create_run(
            self._experiment,
            start,
            tags=self._tags | dict(tags),
            run_name=name[: layout.LONGEST_NAME],
        )


def _caller_tags(store: Store) -> dict[str, str]:
    """Inside the user's own active run, ours is nested in it if both are in one store."""
    if (caller := mlflow.active_run()) is None:
        return {}
    tags = {layout.CALLER_TAG: caller.info.run_id}
    with suppress(InputError):
        tags[layout.PARENT_TAG] = store.run(caller.info.run_id).info.run_id
    return tags
