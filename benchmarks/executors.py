"""Our executors beside `joblib.Parallel` and its Dask backend, on the same batches.

    python -m benchmarks.executors

Each figure is the median of 3 new processes. A command pays for the first call; a notebook's later
calls find the workers warm.
"""

import json
import os
import sys
import time
from functools import lru_cache
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from joblib import Parallel, delayed, parallel_config

from benchmarks import cases
from benchmarks.memory import run_with_peak
from outsample.api import run_plan
from outsample.fitting import dask_executor, driver, executors
from outsample.fitting.fit import Fitter
from outsample.system.compute import Compute
from tests import servers
from tests.evaluations import plan_of

TITANIC = "titanic", "Survived", ["PassengerId", "Name", "Ticket", "Cabin"]
WORK = {
    "Titanic, 4 quick models": lambda: plan_of(
        *cases.table(*TITANIC), models=["logistic", "tree", "knn", "naive_bayes"]
    ),
    "Boosting, California": lambda: plan_of(
        *cases.table("california-housing", "median_house_value"), models="boosting"
    ),
    "Ridge, loo, 200,000 x 20": lambda: plan_of(
        *cases.regression(200_000, 20), models="ridge", methods="loo"
    ),
}


class JoblibExecutor:
    """As kind to joblib as we can be: short work stays here, and a worker reads the plan once."""

    findings = ()

    def __init__(self, fitter, on_record, jobs_or_address, isolate=False):
        self.fitter, self.folder, self.client = fitter, TemporaryDirectory(), None
        if isinstance(jobs_or_address, str):
            from distributed import Client

            self.client = Client(jobs_or_address)

    def __exit__(self, *error):
        self.folder.cleanup()
        if self.client:
            self.client.close()

    def map(self, batches):
        began, done = time.monotonic(), 0
        worth = executors.WORTH_WAKING if STARTED else executors.WORTH_STARTING
        while done < len(batches) and not self.client:
            yield self.fitter(batches[done])
            done, seconds = done + 1, time.monotonic() - began
            if seconds > worth / 4 and seconds / done * (len(batches) - done) > worth:
                break
        if rest := batches[done:]:
            STARTED.append(True)
            (file := Path(self.folder.name, "plan")).write_bytes(self.fitter.pack())
            with parallel_config("dask" if self.client else "loky"):
                yield from Parallel(-1)(delayed(fit_from)(file, batch) for batch in rest)


STARTED = []


@lru_cache(maxsize=1)
def fitter_in(file):
    return Fitter.unpack(file.read_bytes())


def fit_from(file, batch):
    return fitter_in(file)(batch)


def time_calls(work, executor, dask=None):
    """Prints the seconds of the first call, and the median of three later ones."""
    if executor == "joblib":
        driver.LocalExecutor = dask_executor.DaskExecutor = JoblibExecutor
    plan, seconds = WORK[work](), []
    for _ in range(4):
        began = time.perf_counter()
        run_plan(plan, Compute(dask=dask))
        seconds.append(time.perf_counter() - began)
    print(json.dumps([seconds[0], median(seconds[1:])]))


def row(work, dask=None):
    cells = []
    for executor in ("ours", "joblib"):
        call = f"import benchmarks.executors as e; e.time_calls{work, executor, dask}"
        runs = [run_with_peak([sys.executable, "-c", call]) for _ in range(3)]
        figures = ([*json.loads(printed), peak] for printed, peak in runs)
        cells.append([median(each) for each in zip(*figures, strict=True)])
    first, later, peak = zip(*cells, strict=True)
    memory = "" if dask else "{:,.0f} / {:,.0f}".format(*peak)
    print(
        f"| {work}{', Dask' if dask else ''} | {_pair(first)} | {_pair(later)} | {memory} |",
        flush=True,
    )


def _pair(seconds):
    return "{:.2f} / {:.2f}".format(*seconds)


if __name__ == "__main__":
    print("| Work, ours / joblib | First call, s | Later calls, s | Peak MB |\n|---|--:|--:|--:|")
    for work in WORK:
        row(work)
    os.environ["PYTHONPATH"] = str(Path(__file__).parents[1])  # Dask's workers import this file
    with TemporaryDirectory() as folder, servers.dask(Path(folder)) as address:
        for work in list(WORK)[:2]:
            row(work, address)
