"""Finished batches on disk, so that the same command goes on where a killed one stopped."""

import os
import pickle
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import uuid4

import cloudpickle
from filelock import FileLock, Timeout

from outsample.config.describing import describe
from outsample.config.schema import Config
from outsample.core.errors import RunError
from outsample.system.provenance import code_digest

if TYPE_CHECKING:
    from outsample.fitting.batches import Batch
    from outsample.fitting.fit import Record
    from outsample.fitting.plan import Plan

_DAYS_KEPT = 30


@dataclass(frozen=True)
class Checkpoint:
    folder: Path

    @property
    def token(self) -> str:
        """Names this evaluation in the store, from before its run exists until it has finished."""
        return self.folder.suffix.removeprefix(".")

    def load(self, batch: "Batch") -> "Record | None":
        """A batch whose file is missing or damaged is fitted again."""
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            record: Record = pickle.loads((self.folder / batch.key).read_bytes())
            return record
        return None

    def save(self, record: "Record") -> None:
        draft = self.folder / f"{uuid4().hex}.part"
        try:
            with draft.open("wb") as file:
                pickle.dump(record, file, pickle.HIGHEST_PROTOCOL)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(self.folder / record.batch.key)
        except OSError as error:
            draft.unlink(missing_ok=True)
            raise RunError(
                f"cannot save finished fits in {self.folder.parent}: {error.strerror}. Once that "
                "is mended, the same command goes on from here."
            ) from None

    def clear(self) -> None:
        """The rename is one step, so a kill cannot leave part of a finished run to be resumed."""
        with FileLock(self.folder.parent.with_suffix(".lock")):
            over = self.folder.rename(self.folder.with_name(f"{uuid4().hex}.over"))
            shutil.rmtree(over, ignore_errors=True)


def work_key(plan: "Plan", config: Config, store: str) -> str:
    """Equal for two runs only if one's batches and MLflow run are right for the other."""
    params = [describe(model.estimator.get_params()) for model in plan.models.values()]
    # A repr names functions by their address, which differs between processes.
    about = re.sub(r" at 0x[0-9a-fA-F]+", "", repr([asdict(plan.about), params]))
    digest = sha256(f"{store} {plan.digest} {about} {code_digest()}".encode())
    given = [*(model.kind for model in config.models.values()), *config.metrics]
    # Objects given from Python may be defined in no file.
    digest.update(cloudpickle.dumps([each for each in given if not isinstance(each, str)]))
    return digest.hexdigest()[:24]


@contextmanager
def claim(root: Path, key: str) -> Iterator[Checkpoint]:
    """Hold what an unfinished run of this work left, unless a live one holds it; else a new one."""
    root.mkdir(parents=True, exist_ok=True, mode=0o700)  # whoever can write a pickle can run code
    with FileLock(root.with_suffix(".lock")):
        _prune(root)
        folder, lock = _first_free(root, key)
    try:
        yield Checkpoint(folder)
    finally:
        lock.release()


def _first_free(root: Path, key: str) -> tuple[Path, FileLock]:
    left = sorted(root.glob(f"{key}.*"))
    while True:
        folder = left.pop() if left else root / f"{key}.{uuid4().hex}"
        lock = FileLock(folder / "lock", thread_local=False)
        with suppress(Timeout):
            lock.acquire(blocking=False)
            return folder, lock


def _prune(root: Path) -> None:
    """A run that is never repeated as it was would keep its batches for ever."""
    for folder in root.iterdir():
        if folder.suffix == ".over" or time.time() - folder.stat().st_mtime > _DAYS_KEPT * 86_400:
            shutil.rmtree(folder, ignore_errors=True)
