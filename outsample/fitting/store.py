"""The store of fits: predictions on disk, so that no run fits what an earlier one has.

An entry is one batch in a NumPy archive, whose checksums show any damage. Nothing is unpickled.
"""

import json
import os
import threading
from collections import Counter
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np

from outsample.core.errors import RunError
from outsample.core.limits import MAX_STORED_BYTES
from outsample.fitting.batches import Batch
from outsample.fitting.fit import Record
from outsample.fitting.fits import Fits
from outsample.fitting.keys import Keys
from outsample.fitting.plan import Plan
from outsample.models.outputs import Output
from outsample.models.shortcuts.solving import clear_of
from outsample.system.files import discard

# What an entry counts for at the least. It bounds their number, which every run has to list.
_SMALLEST_BYTES = 32_768


class FitStore:
    """One run's view of the folder.

    Fits that are surely the same work in any run are shared. The others, of the user's own code
    or with a failure, carry the run's token in their name, and serve only to resume that run.
    """

    def __init__(self, folder: Path, plan: Plan, keys: Keys, token: str, reuse: bool) -> None:
        self._folder, self._plan, self._keys, self._token = folder, plan, keys, token
        self._lock = threading.Lock()
        found = []
        for entry in os.scandir(folder):
            with suppress(FileNotFoundError):  # another run has just removed it
                if entry.is_file():
                    found.append((entry.stat().st_mtime_ns, entry.name, entry.stat().st_size))
        # By name, least recently used first. Entries leave it when this run claims them.
        self._others = {name: max(size, _SMALLEST_BYTES) for _, name, size in sorted(found)}
        self._bytes = sum(self._others.values())
        self._claimed: dict[Batch, str] = {}
        self._reusable = set(self._others) if reuse else set()

    def claim(self, batch: Batch) -> bool:
        """Whether the batch has an entry. If so, it is kept for `load`."""
        if batch.method not in self._plan.with_test:
            return False
        for name in (self._name(batch, shared=False), self._name(batch, shared=True)):
            if name in self._reusable:
                with self._lock:
                    self._others.pop(name, None)
                self._claimed[batch] = name
                return True
        return False

    def load(self, batch: Batch) -> Fits | None:
        """None if the entry has gone, is damaged, or does not settle the model's threshold."""
        file = self._folder / self._claimed.pop(batch)
        try:
            fits = _decode(file.read_bytes(), self._keys.of(batch))
            os.utime(file)
        except Exception:  # a damaged archive can raise nearly anything
            return None
        # A shortcut's rounded probabilities serve any threshold that none of them lies near.
        threshold, proba = self._plan.models[batch.model].threshold, fits.output.proba
        if fits.threshold is not None:
            return fits if fits.threshold == threshold else None
        if threshold is None or proba is None or not fits.rounded:
            return fits
        return fits if clear_of(threshold, proba[:, self._plan.dataset.positive]).all() else None

    def save(self, record: Record) -> None:
        """An entry that the budget has no room for is left out."""
        batch, fits = record.scored.batch, record.fits
        if fits is None or batch.method not in self._plan.with_test:
            return
        shared = self._keys.models[batch.model].self_contained and not fits.errors
        name, content = self._name(batch, shared), _encode(fits, self._keys.of(batch))
        if not self._make_room(name, max(len(content), _SMALLEST_BYTES)):
            return
        draft = self._folder / f"{uuid4().hex}.part"
        try:
            draft.write_bytes(content)
            draft.replace(self._folder / name)
        except OSError as error:
            discard(draft)
            if isinstance(error, PermissionError) and (self._folder / name).exists():
                return  # on Windows, another run is reading the same fits
            raise RunError(
                f"cannot save finished fits in {self._folder}: {error.strerror}. Once that is "
                "mended, the same command goes on from here."
            ) from None

    def finish(self) -> None:
        """Remove what served only to resume this run."""
        for file in self._folder.glob(f"*.{self._token}.npz"):
            discard(file)

    def _name(self, batch: Batch, shared: bool) -> str:
        key = self._keys.of(batch)
        return f"{key}.npz" if shared else f"{key}.{self._token}.npz"

    def _make_room(self, name: str, size: int) -> bool:
        with self._lock:
            self._bytes -= self._others.pop(name, 0)
            while self._others and self._bytes + size > MAX_STORED_BYTES:
                oldest = next(iter(self._others))
                self._bytes -= self._others.pop(oldest)
                self._reusable.discard(oldest)
                discard(self._folder / oldest)
            fits_in = self._bytes + size <= MAX_STORED_BYTES
            if fits_in:
                self._bytes += size
            return fits_in


def _encode(fits: Fits, key: str) -> bytes:
    notes = {
        "key": key,
        "errors": list(fits.errors.items()),
        "tuned": list(fits.tuned.items()),
        "warnings": fits.warnings,
        "rounded": fits.rounded,
        "threshold": fits.threshold,
        "scored": {name: values.tolist() for name, values in fits.scored.items()},
        "outputs": [part is not None for part in fits.output],
    }
    arrays: dict[str, Any] = {
        name: part for name, part in fits.output._asdict().items() if part is not None
    }
    arrays["notes"] = np.frombuffer(json.dumps(notes).encode(), np.uint8)
    np.savez(file := BytesIO(), flags=np.array([fits.exact, fits.separated]), **arrays)
    return file.getvalue()


def _decode(content: bytes, key: str) -> Fits:
    with np.load(BytesIO(content)) as arrays:
        notes = json.loads(arrays["notes"].tobytes())
        if notes["key"] != key:
            raise ValueError("the file holds another batch")
        parts: list[Any] = [
            arrays[name] if given else None
            for name, given in zip(Output._fields, notes["outputs"], strict=True)
        ]
        exact, separated = arrays["flags"]
    return Fits(
        Output(*parts),
        exact,
        separated,
        dict(notes["errors"]),
        {split: (params, value) for split, (params, value) in notes["tuned"]},
        Counter(notes["warnings"]),
        notes["rounded"],
        notes["threshold"],
        {name: np.array(values) for name, values in notes["scored"].items()},
    )
