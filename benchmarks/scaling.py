"""Time and memory as the table grows: `python -m benchmarks.scaling california-housing.csv`.

Each size is measured in a process of its own, after the imports and one small warm-up run.
"""

import argparse
import multiprocessing
import resource
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

TARGET = "median_house_value"


def longer(table: pd.DataFrame, times: int) -> pd.DataFrame:
    """The rows over again, with noise in one column so that none is a copy."""
    rows = pd.concat([table] * times, ignore_index=True)
    noise = np.random.default_rng(0).normal(0, 0.01, len(rows))
    return rows.assign(median_income=(rows["median_income"] + noise).round(4))


def wide(columns: int) -> pd.DataFrame:
    numbers = np.random.default_rng(0).normal(size=(200, columns)).round(4)
    return pd.DataFrame(numbers, columns=[TARGET, *(f"x{i}" for i in range(1, columns))])


def measure(path: Path, warm_up: Path) -> tuple[float, float, float]:
    """CPU seconds to load and to plan and fit, and the megabytes that both add to the peak."""
    from outsample.api import run_plan
    from outsample.config.schema import Config
    from outsample.data.loading import load
    from outsample.fitting.planning import make_plan
    from outsample.system.compute import Compute

    for each in (warm_up, path):
        config = Config.parse(
            {
                "data": {"path": str(each), "target": TARGET},
                "models": ["ridge"],
                "methods": {"kind": "kfold", "folds": 10, "repeats": 1},
            }
        )
        memory, start = _peak_megabytes(), time.process_time()
        dataset = load(config)
        loaded = time.process_time()
        run_plan(make_plan(dataset, config), Compute(1))
    return loaded - start, time.process_time() - loaded, _peak_megabytes() - memory


def _peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1e6 if sys.platform == "darwin" else 1e3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, help="California housing, as a CSV file")
    housing = pd.read_csv(parser.parse_args().table)
    tables = {f"California housing x {n}": longer(housing, n) for n in (1, 3, 10)}
    tables |= {f"Noise, {n:,} columns": wide(n) for n in (1_000, 10_000)}

    print("| Table | Cells | Load | Plan and fit | Added memory |\n|---|---|---|---|---|")
    # Forked from a small server, a process does not inherit this one's peak memory.
    processes = multiprocessing.get_context("forkserver")
    with TemporaryDirectory() as folder:
        path, warm_up = Path(folder, "table.csv"), Path(folder, "small.csv")
        housing.head(200).to_csv(warm_up, index=False)
        for name, table in tables.items():
            table.to_csv(path, index=False)
            with processes.Pool(1) as pool:
                loading, fitting, memory = pool.apply(measure, (path, warm_up))
            print(
                f"| {name} | {table.size:,} | {loading:.2f} s | {fitting:.2f} s | {memory:.0f} MB |"
            )


if __name__ == "__main__":
    main()
