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


def run_with_peak(command):
    """The first line that a command prints, and the peak megabytes of it and its children."""
    process, peak = psutil.Popen(command, stdout=subprocess.PIPE, text=True), 0
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(each.memory_info().rss for each in family))
        time.sleep(0.02)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return process.stdout.readline(), peak / 1e6


def rows():
    """(work, seconds, megabytes)."""
    for name, method in METHODS.items():
        began = time.perf_counter()
        _, peak = run_with_peak([sys.executable, "-c", PROGRAM.format(method=repr(method))])
        yield f"Ridge, {name}, 200,000 x 20", time.perf_counter() - began, peak
