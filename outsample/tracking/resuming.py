"""Marks of unfinished runs, so that the same command goes on where a killed one stopped."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from hashlib import sha256
from pathlib import Path
from uuid import uuid4

from filelock import FileLock, Timeout

from outsample.fitting.keys import Keys
from outsample.fitting.plan import Plan
from outsample.results.metadata import describe_plan
from outsample.system.files import discard
from outsample.system.provenance import code_digest

_DAYS_KEPT = 30


@dataclass(frozen=True)
class Unfinished:
    mark: Path  # an empty file, named WORK.TOKEN.run

    @property
    def token(self) -> str:
        """Names this evaluation in the store, from before its run exists until it has finished."""
        return self.mark.name.split(".")[1]

    def finish(self) -> None:
        self.mark.unlink(missing_ok=True)


def work_key(plan: Plan, keys: Keys, store: str) -> str:
    """Equal for two runs only if one's fits and MLflow run are right for the other."""
    # A repr names functions by their address, which differs between processes.
    about = re.sub(r" at 0x[0-9a-fA-F]+", "", repr(asdict(describe_plan(plan))))
    models = [each.digest for each in keys.models.values()]
    text = f"{store} {plan.digest} {about} {models} {code_digest()}"
    return sha256(text.encode()).hexdigest()[:24]


@contextmanager
def claim(folder: Path, work: str, resume: bool) -> Iterator[Unfinished]:
    """Hold an unfinished run of this work, unless a live process holds it; else a new one."""
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        _prune(folder)
        mark, lock = _first_free(folder, work, resume)
        mark.touch()
    try:
        yield Unfinished(mark)
    finally:
        lock.release()
        if not mark.exists():
            discard(mark.with_suffix(".lock"))


def _first_free(folder: Path, work: str, resume: bool) -> tuple[Path, FileLock]:
    left = sorted(folder.glob(f"{work}.*.run"), key=_last_used) if resume else []
    while True:
        is_new = not left
        mark = folder / f"{work}.{uuid4().hex}.run" if is_new else left.pop()
        lock = FileLock(mark.with_suffix(".lock"), thread_local=False)
        with suppress(Timeout):
            lock.acquire(blocking=False)
            if is_new or mark.exists():  # else its run has finished in the meantime
                return mark, lock
            lock.release()


def _prune(folder: Path) -> None:
    for file in folder.iterdir():
        if time.time() - _last_used(file) > _DAYS_KEPT * 86_400:
            discard(file)


def _last_used(file: Path) -> float:
    with suppress(FileNotFoundError):
        return file.stat().st_mtime
    return 0
