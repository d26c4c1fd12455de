"""Peak memory of a whole process, workers included, on a long table."""

import subprocess
import sys
import time
from contextlib import suppress

import psutil

PROGRAM = """
import numpy as np, outsample
rng = np.random.default_rng(0)
X = rng.normal(size=(200_000, 20))
result = outsample.evaluate("ridge", X, X.sum(axis=1) + rng.normal(size=len(X)), method={method})
assert result.estimates["value"].notna().all()
"""
METHODS = {"loo": "loo", "1,000 bootstrap rounds": {"kind": "bootstrap", "repeats": 1000}}


def rows():
    """(work, seconds, megabytes)."""
    for name, method in METHODS.items():
        began, peak = time.perf_counter(), 0
        process = psutil.Popen([sys.executable, "-c", PROGRAM.format(method=repr(method))])
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
            time.sleep(0.02)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, name)
        yield f"Ridge, {name}, 200,000 x 20", time.perf_counter() - began, peak / 1e6
