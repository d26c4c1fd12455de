"""What a flow run holds open from its first fit until its result is stored."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from prefect.runtime import flow_run

from outsample.config.schema import Config
from outsample.fitting.driver import Driver
from outsample.fitting.keys import Keys
from outsample.fitting.plan import Plan
from outsample.fitting.scoring import ScoredBatch
from outsample.fitting.store import FitStore
from outsample.results.environment import current_environment
from outsample.results.metadata import RunMetadata
from outsample.system.compute import Compute
from outsample.tasks.progress import Progress
from outsample.tracking.calls import StoreError
from outsample.tracking.layout import FLOW_RUN_TAG, FOLDER_TAG
from outsample.tracking.location import home
from outsample.tracking.recording import Recording, recording
from outsample.tracking.resuming import claim, work_key
from outsample.tracking.store import Store


@contextmanager
def open_run(
    plan: Plan,
    about: RunMetadata,
    config: Config,
    store: Store,
    compute: Compute,
    reuse: bool,
    on_progress: Callable[[int, int], object],
) -> Iterator[tuple[Driver, Recording]]:
    """Unless the block ends well, the same command takes this run up again."""
    keys, total, folder = Keys(plan), plan.fits, home() / "fits"
    tags = config.tracking.tags | {
        FLOW_RUN_TAG: str(flow_run.id),
        FOLDER_TAG: _from_here(config.folder),
    }
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)  # predictions can give labels away

    def on_batch(scored: ScoredBatch, done: int) -> None:
        batch = scored.batch
        if batch.method in about.methods and not batch.extra:  # users never see the others
            values = scored.values["test"]
            asked = {name: values[name] for name in about.metrics if name in values}
            record.series.add(batch.model, batch.method, batch.start, asked)
        on_progress(done, total)
        progress.show(done, total)

    with claim(folder / "unfinished", work_key(plan, keys, str(store.location)), reuse) as run:
        fits = FitStore(folder, plan, keys, run.token, reuse)
        with (
            Driver(plan, compute, fits, on_batch) as driver,
            recording(
                store, about, run.token, tags, current_environment(about, config.folder)
            ) as record,
        ):
            progress = Progress()
            yield driver, record
        run.finish()
        fits.finish()
    progress.finish()


def _from_here(folder: Path) -> str:
    """A folder within the project is named so that the project can move."""
    folder, here = folder.resolve(), Path.cwd().resolve()
    return (folder.relative_to(here) if folder.is_relative_to(here) else folder).as_posix()


@contextmanager
def fits_are_kept() -> Iterator[None]:
    """If the tracking store fails in the block, say that the fits need not be made again."""
    try:
        yield
    except StoreError as error:
        raise StoreError(
            f"{str(error).rstrip('.')}. The results are kept: the same command stores them "
            "without fitting again."
        ) from None
