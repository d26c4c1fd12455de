"""Coverage and width of every interval that is shown, and level and power of every test.

    python -m benchmarks.coverage FOLDER [NAME]

It takes about half an hour of one core. Each setting's trials are kept in FOLDER/NAME, and every
NAME in FOLDER is reported, side by side. The ensembles' predictions and the truths are kept too,
so a changed interval is judged under a new NAME without fitting them again.

The worst of many cells is partly unlucky, so each cell that misses its limit is measured again on
fresh data sets. Those trials are kept in FOLDER/NAME/fresh.
"""

import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
from joblib import Parallel, delayed

from benchmarks.simulation import remembering
from benchmarks.trials import SETTINGS
from benchmarks.worlds import UNSEEN

COLUMNS = ["kind", "method", "metric", "value", "low", "high", "truth"]
# A share from fewer data sets than this says too little. The interval was withheld in the others.
FEWEST_SHOWN = 100
CELL = ["name", "method", "metric", "setting"]
# The data sets of a recheck. No setting's own reach these numbers.
FRESH = range(1000, 2000)


def _keep_trials(setting, numbers, file, folder):
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        with remembering(folder / f"{setting}.pickle"):
            rows = [row for number in numbers for row in setting.trial(number)]
        pd.DataFrame(rows, columns=COLUMNS).to_parquet(file)


def measure(setting, folder, name):
    _keep_trials(setting, range(setting.data_sets), folder / name / f"{setting}.parquet", folder)


def read(folder):
    return pd.concat(
        pd.read_parquet(file).assign(name=file.parent.name, setting=file.stem)
        for file in sorted(folder.glob("*/*.parquet"))
    ).reset_index(drop=True)


def coverage(trials):
    """Width is the mean half-width over the 95th percentile of the error, so 1 is the least."""
    shown = trials.dropna(subset=["low", "truth"])
    by = shown.assign(
        covers=100 * shown["truth"].between(shown["low"] - 1e-12, shown["high"] + 1e-12),
        half=(shown["high"] - shown["low"]) / 2,
        error=(shown["value"] - shown["truth"]).abs(),
    ).groupby(CELL)
    cells = pd.DataFrame(
        {
            "coverage": by["covers"].mean(),
            "width": by["half"].mean() / by["error"].quantile(0.95),
            "shown": by.size(),
        }
    )
    return cells[cells["shown"] >= FEWEST_SHOWN].reset_index()


def told_apart(trials):
    """In %. A pair without a test is not told apart."""
    by = trials.assign(told=100 * trials["value"].fillna(0)).groupby(CELL)
    return by["told"].agg(told="mean", data_sets="size").reset_index()


def best_power(trials):
    """In %, for a test that knew how much each difference varies between data sets."""
    difference = (trials["low"] + trials["high"]) / 2
    spread = difference.groupby([trials[key] for key in CELL]).transform("std")
    return told_apart(trials.assign(value=difference.abs() > 1.96 * spread))


def judged(trials):
    """Each cell's coverage or level in %, and whether it misses its limit."""
    covers = coverage(trials[trials["kind"] == "interval"])
    covers = covers.rename(columns={"coverage": "figure", "shown": "data_sets"})
    # k-fold's limit of 91% is for light tails, and allows two standard errors.
    default = covers["method"].eq("kfold") & ~covers["setting"].str.startswith("heavy tails")
    lowest = (91 - 2 * (91 * 9 / covers["data_sets"]) ** 0.5).where(default, 88)
    covers = covers.assign(kind="interval", misses=covers["figure"] < lowest)
    level = told_apart(trials[trials["kind"] == "level"]).rename(columns={"told": "figure"})
    highest = 7 + level["method"].eq("rolling") + 2 * level["setting"].str.contains("one site")
    level = level.assign(kind="level", misses=level["figure"] > highest)
    return pd.concat([covers, level]).set_index(["kind", *CELL])[["figure", "data_sets", "misses"]]


def recheck(trials, folder, settings=SETTINGS, numbers=FRESH):
    """The cells that miss their limits, beside their figures on fresh data sets."""
    missed, fresh = judged(trials).query("misses"), []
    by_name = {str(setting): setting for setting in settings}
    jobs = missed.reset_index().groupby(["name", "setting", "kind", "method"])["metric"]
    for (name, setting, kind, method), metrics in jobs:
        part = replace(by_name[setting], methods=(method,), metrics=tuple(metrics), kinds=(kind,))
        file = folder / name / "fresh" / f"{', '.join([setting, kind, method, *metrics])}.parquet"
        _keep_trials(part, numbers, file, folder)
        fresh.append(pd.read_parquet(file).assign(name=name, setting=setting))
    return missed.join(judged(pd.concat(fresh)).add_suffix("_fresh")) if fresh else missed


def _show(title, table):
    print(f"\n{title}\n\n{table.round(2).to_string()}")


def _coverage_by(cells, *keys):
    return cells.groupby([*keys, "name"]).agg(
        cells=("coverage", "size"),
        lowest=("coverage", "min"),
        coverage=("coverage", "mean"),
        width=("width", "mean"),
    )


def _report_intervals(cells):
    heavy = cells["setting"].str.startswith("heavy tails")
    light, default = cells[~heavy], cells[~heavy & (cells["method"] == "kfold")]
    _show("Intervals by method", _coverage_by(light, "method"))
    _show("k-fold by metric", _coverage_by(default, "metric").unstack())
    _show("k-fold by setting", _coverage_by(default, "setting").unstack())
    _show("Heavy tails", _coverage_by(cells[heavy], "metric").unstack())
    goal = light["method"].eq("kfold").map({True: 91, False: 88})
    error = (goal * (100 - goal) / light["shown"]) ** 0.5
    short = light.assign(standard_errors=(goal - light["coverage"]) / error)
    _show("Under 91% for k-fold, or 88% for the others", short[light["coverage"] < goal])


def _report_tests(level, power):
    by = ["method", "name"]
    _show("Level", level.groupby(by)["told"].agg(["size", "max", "mean"]))
    _show("Level over 7%", level[level["told"] > 7])
    _show("Power", power.groupby(by)["told"].mean().unstack())
    for title, cells in (("level", level), ("power", power)):
        by_metric = cells[cells["method"] == "kfold"].groupby(["metric", "name"])["told"]
        _show(f"k-fold's {title} by metric", by_metric.agg(["max", "mean"]).unstack())


def _report_winners(winners, beats):
    figures = winners.groupby(CELL)[["value", "truth"]].mean()
    _show("The first of 20 models", figures.join(coverage(winners).set_index(CELL)))
    _show("It is said to beat", told_apart(beats).set_index(CELL)["told"].unstack("name"))


def report(trials):
    kinds = dict(list(trials.groupby("kind")))
    _report_intervals(coverage(kinds["interval"]))
    power = kinds["power"][~kinds["power"]["setting"].str.startswith("noise")]
    _report_tests(told_apart(kinds["level"]), told_apart(power))
    _show("The most power", best_power(power).groupby(["method", "name"])["told"].mean().unstack())
    if "winner" in kinds:
        _report_winners(kinds["winner"], kinds["beats"])


if __name__ == "__main__":
    folder, name = Path(sys.argv[1]), sys.argv[2] if sys.argv[2:] else "now"
    Parallel(-1)(delayed(measure)(setting, folder, name) for setting in SETTINGS)
    trials = read(folder)
    unseen = trials["setting"].str.partition(", n =")[0].isin(list(UNSEEN))
    for title, part in (("All populations", trials), ("Only the unseen ones", trials[unseen])):
        print(f"\n# {title}")
        report(part)
    _show("Cells that miss their limits", recheck(trials[trials["name"] == name], folder))
