"""outsample beside its peers: both on all cores and warmed up, medians, answers checked equal.

python -m benchmarks.speed [common] [others] [tracked] [memory]
"""

import sys
import time
import warnings
from statistics import median

import numpy as np

from benchmarks import cases, memory, tracked


def measure(case):
    """Our seconds and the peer's, taken in turns: 5 of each, or 3 if the peer is slow."""
    ours, theirs = case.ours(), case.theirs()
    if theirs is not None:
        np.testing.assert_allclose(ours, theirs, rtol=1e-6, atol=1e-6, err_msg=case.work)
    case.ours()  # by now any worker process has started
    turns = []
    while len(turns) < (3 if turns and turns[0][1] > 2 else 5):
        turns.append([_seconds(case.ours), _seconds(case.theirs)])
    return [median(side) for side in zip(*turns, strict=True)]


def _seconds(run):
    began = time.perf_counter()
    run()
    return time.perf_counter() - began


def _ratios(rows):
    print("\n| Work | Peer | Ours, s | Peer, s | Times faster |\n|---|---|--:|--:|--:|")
    for work, peer, ours, theirs in rows:
        figures = f"{ours:.3g} | {theirs:.3g} | {theirs / ours:.3g}"
        print(f"| {work} | {peer} | {figures} |", flush=True)


def main(parts):
    if not cases.DATA.is_dir():
        print("Skipped: the shared tables are not beside this checkout.")
        return
    warnings.simplefilter("ignore")
    for part in (each for each in ("common", "others") if each in parts):
        _ratios((c.work, c.peer, *measure(c)) for c in getattr(cases, part)())
    if "tracked" in parts:
        _ratios(tracked.rows())
    if "memory" in parts:
        print("\n| Work | Seconds | Peak MB |\n|---|--:|--:|")
        for work, seconds, megabytes in memory.rows():
            print(f"| {work} | {seconds:.1f} | {megabytes:.0f} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or ["common", "others", "tracked", "memory"])
