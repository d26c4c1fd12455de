"""The whole tracked command, from start to exit, against flows written by hand."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from outsample.system import telemetry
from outsample.system.children import python_module

DATA = Path(__file__).parents[2] / "shared" / "data"
MTCARS = {
    "data": {"path": str(DATA / "mtcars.csv"), "target": "am", "features": ["mpg", "cyl", "disp"]},
    "models": {"glm": {"kind": "logistic", "params": {"C": float("inf")}}},
    "methods": {"loo": {"kind": "loo"}, "boot": {"kind": "bootstrap", "repeats": 500}},
    "metrics": ["accuracy"],
}
CALIFORNIA = [DATA / "california-housing.csv", "--target", "median_house_value"]


def rows(repeats=3):
    """(work, peer, our seconds, the peer's seconds, the ratio to reach), on stores that exist."""
    telemetry.switch_off()
    with TemporaryDirectory() as folder:
        Path(folder, "mtcars.yaml").write_text(json.dumps(MTCARS).replace("Infinity", ".inf"))
        run = python_module(
            "outsample.cli", "run", "--json", "--refit"
        )  # or later turns would fit nothing
        peer = [sys.executable, Path(__file__).with_name("peer_flows.py")]
        commands = {
            "ours": [*run, "mtcars.yaml"],
            "by_hand": [*peer, "by_hand", DATA / "mtcars.csv"],
            "per_split": [*peer, "per_split", DATA / "mtcars.csv"],
            "california": [*run, *CALIFORNIA, "--model", "ridge", "--method", "loo"],
        }
        for name in ("ours", "by_hand"):  # these make the databases
            _timed(commands[name], folder)
        # In turns, so that a slow spell of the machine falls on all alike.
        turns = [
            {name: _timed(each, folder) for name, each in commands.items()} for _ in range(repeats)
        ]
    seconds = {name: median(turn[name][0] for turn in turns) for name in commands}
    _check_answers({name: printed for name, (_, printed) in turns[0].items()})
    work, ours = "Whole tracked command: mtcars, loo + 500 bootstrap rounds", seconds["ours"]
    return [
        (work, "A Prefect task and an MLflow child run per split", ours, seconds["per_split"]),
        (work, "A flow with one cross_validate and one log_batch", ours, seconds["by_hand"]),
        (
            "Whole tracked command: ridge loo on California housing, 20,640 splits logged",
            "Our own mtcars command",
            seconds["california"],
            ours,
        ),
    ]


def _timed(command, folder):
    settings = {k: v for k, v in os.environ.items() if not k.endswith(("_URL", "_URI"))}
    settings["PREFECT_HOME"] = str(Path(folder, "prefect"))
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=settings, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return time.perf_counter() - start, done.stdout


def _check_answers(printed):
    estimates = json.loads(printed["ours"])["estimates"]
    ours = next(row["value"] for row in estimates if row["method"] == "loo" and row["headline"])
    for peer in ("by_hand", "per_split"):
        if abs(float(printed[peer]) - ours) > 1e-9:
            raise RuntimeError(f"leave-one-out accuracy: ours is {ours}, {peer} {printed[peer]}")


if __name__ == "__main__":
    for work, peer, ours, theirs in rows():
        print(f"{work}\n  {ours:.1f} s; {peer}: {theirs:.1f} s; {theirs / ours:.2f}x")
