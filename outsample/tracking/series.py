"""Each split's value as one point of a series, sent while fitting goes on."""

import threading
from collections import defaultdict
from collections.abc import Mapping
from itertools import repeat
from queue import SimpleQueue

import numpy as np
import pandas as pd

from outsample.core.arrays import Floats, Ints
from outsample.tracking import layout
from outsample.tracking.calls import StoreError, store_errors
from outsample.tracking.runs import Runs

_Name = tuple[str, str, str]  # model, method, metric
_POINTS_PER_CALL = 1000


class SeriesWriter:
    """Points go in step order, so the last stored step says which ones a series already has."""

    def __init__(self, runs: Runs) -> None:
        self._runs = runs
        self._last_step: dict[_Name, int] = {}
        self._queue: SimpleQueue[tuple[_Name, int, Floats] | None] = SimpleQueue()
        self._stopped = False
        self._in_doubt = False
        self._thread = threading.Thread(target=self._stream, daemon=True)
        self._thread.start()

    def add(self, model: str, method: str, first: int, values: Mapping[str, Floats]) -> None:
        """The values of consecutive splits, by metric, from the split numbered `first`."""
        for metric, each in values.items():
            self._queue.put(((model, method, metric), first, each))

    def stop(self) -> None:
        self._stopped = True
        self._queue.put(None)

    def complete(self, splits: pd.DataFrame) -> None:
        """Send what the stream has not, from the Result's table of splits."""
        self.stop()
        self._thread.join()
        if self._in_doubt:
            self._runs.reread()
            self._last_step.clear()
        for name, rows in splits.groupby(["model", "method", "metric"], sort=False, observed=True):
            steps, values = rows["split"].to_numpy(), rows["value"].to_numpy(float)
            if not np.isnan(values).all():
                self._send(name, steps, values)

    def _stream(self) -> None:
        waiting: dict[_Name, list[tuple[int, Floats]]] = defaultdict(list)
        try:
            with store_errors(self._runs.store.location):
                while (item := self._queue.get()) and not self._stopped:
                    name, first, values = item
                    waiting[name].append((first, values))
                    if self._queue.empty():
                        self._flush(waiting)
        except StoreError:
            self._in_doubt = True  # fitting goes on, and `complete` tries again

    def _flush(self, waiting: dict[_Name, list[tuple[int, Floats]]]) -> None:
        for name, parts in list(waiting.items()):
            values = np.concatenate([each for _, each in parts])
            # A metric that no split defines has no series, so none starts with NaN alone.
            if name in self._last_step or not np.isnan(values).all():
                steps = np.concatenate([first + np.arange(len(each)) for first, each in parts])
                self._send(name, steps, values)
                del waiting[name]

    def _send(self, name: _Name, steps: Ints, values: Floats) -> None:
        run, key = self._runs.child(*name[:2]), layout.series_key(name[2])
        if name not in self._last_step:
            begun = key in run.data.metrics
            stored = (
                self._runs.store.client.get_metric_history(run.info.run_id, key) if begun else []
            )
            self._last_step[name] = max((point.step for point in stored), default=-1)
        new = steps > self._last_step[name]
        steps, values = steps[new], values[new]
        for start in range(0, len(steps), _POINTS_PER_CALL):
            part = slice(start, start + _POINTS_PER_CALL)
            self._runs.log(run, zip(repeat(key), values[part].tolist(), steps[part].tolist()))
            self._last_step[name] = int(steps[part][-1])
