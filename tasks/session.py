"""What a flow run holds open from its first fit until its result is stored."""

from collections.abc import Iterator
from contextlib import contextmanager

from prefect.runtime import flow_run

from outsample.fitting.accumulator import Accumulator
from outsample.fitting.checkpoints import Checkpoint, claim, work_key
from outsample.fitting.workers import Workers
from outsample.job import Job
from outsample.tasks.progress import Progress
from outsample.tracking.layout import FLOW_RUN_TAG
from outsample.tracking.location import home
from outsample.tracking.recording import Recording, recording
from outsample.tracking.store import StoreError


class Session:
    def __init__(self, workers: Workers, checkpoint: Checkpoint, record: Recording) -> None:
        self.workers, self.checkpoint, self.recording = workers, checkpoint, record
        self.progress = Progress()
        self.tallies: dict[str, dict[str, Accumulator]] = {}


@contextmanager
def session_of(job: Job) -> Iterator[Session]:
    """If the block ends well, the MLflow run is finished and the checkpoints are cleared."""
    key = work_key(job.plan, job.config, str(job.store.location))
    tags = job.config.tracking.tags | {FLOW_RUN_TAG: str(flow_run.id)}
    try:
        with (
            Workers(job.plan, job.jobs, job.dask) as workers,
            claim(home() / "checkpoints", key) as checkpoint,
            recording(job.store, job.plan.about, checkpoint.token, tags) as record,
        ):
            yield Session(workers, checkpoint, record)
            assert job.result
            record.finish(job.result)
            checkpoint.clear()
    except StoreError as error:
        if job.result is None:
            raise
        raise StoreError(
            f"{str(error).rstrip('.')}. The results are kept: the same command stores them "
            "without fitting again."
        ) from None
