"""Coverage of every interval that is shown, and level and power of every test.

    python -m benchmarks.coverage FOLDER

The first run takes about an hour of one core. Its fits are kept in FOLDER.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.stats import t

from benchmarks import rejected
from benchmarks.simulation import COMPARED, settings, trials
from outsample.estimates.rules import figures
from outsample.estimates.significance import by_row, by_split, testable
from outsample.estimates.tables import estimate_rows
from outsample.metrics.catalog import METRICS

DATA_SETS = 400
# A share from fewer data sets than this says too little. The interval was withheld in the others.
FEWEST_SHOWN = 100
SETTING = ["world", "n", "model"]
MAIN = ["accuracy near 0.7", "regression"]
EQUAL = [
    *settings([*MAIN, "5% positives", "accuracy near 0.97", "grouped classes"], [32, 100]),
    *(s for s in settings([*MAIN, "5% positives"], [500]) if s.model == "linear"),
    *(s for s in settings(MAIN[:1], [500]) if s.model == "tree"),
]
UNEQUAL = [s for s in settings(MAIN, [100, 500]) if s.n == 100 or s.model == "linear"]
TESTED = ["accuracy", "balanced_accuracy", "f1", "mcc", "roc_auc", "log_loss", "rmse", "mae", "r2"]


def interval_rows(setting, found):
    rows = []
    for trial in found:
        for method, entry in trial.entries.items():
            for row in estimate_rows(entry, [METRICS[name] for name in trial.truth]):
                if row["headline"]:
                    name, values = row["metric"], entry.tally.values["test"][row["metric"]]
                    plain = np.nan
                    if (method, name) == ("kfold", "accuracy"):
                        plain = 2 * t.ppf(0.975, 49) * values.std(ddof=1) * np.sqrt(1 / 50 + 1 / 9)
                    rows.append((method, name, row["low"], row["high"], trial.truth[name], plain))
    table = pd.DataFrame(rows, columns=["method", "metric", "low", "high", "truth", "plain_width"])
    return table.assign(**vars(setting))


def _p_value(metric, a, b):
    first, second = (figures(metric, each.tally, None) for each in (a, b))
    difference = first[0][first[1]].value - second[0][second[1]].value
    splits, one, other = a.method.splits, a.tally, b.tally
    classes = len(a.dataset.classes)
    minority = (
        np.bincount(a.dataset.y[one.tested > 0], minlength=classes).min() if classes else np.inf
    )
    if (
        a.failed
        or b.failed
        or np.isnan(difference)
        or not testable(metric, splits.design, minority)
    ):
        return np.nan
    if splits.design == "single":
        rows, groups = one.predictions.row, a.dataset.groups
        unit = rows if groups is None else groups[rows]
        return by_row(
            metric, difference, one.predictions, other.predictions, one.truth, unit
        ).p_value
    paired = one.values["test"][metric.name] - other.values["test"][metric.name]
    share = one.test_rows.mean() / len(a.dataset)
    return by_split(difference, paired, splits.design, splits.repeats, share).p_value


def rejection_rows(setting, firsts, others):
    rows = [
        (method, name, _p_value(METRICS[name], a.entries[method], b.entries[method]) < 0.05)
        for a, b in zip(firsts, others, strict=True)
        for method in COMPARED
        for name in TESTED
        if name in a.truth
    ]
    return pd.DataFrame(rows, columns=["method", "metric", "rejected"]).assign(**vars(setting))


def measure(setting, folder):
    """The setting's intervals, its tests of equal models, and its tests of unequal ones."""
    firsts = trials(setting, "first", DATA_SETS, folder)
    tests = [
        rejection_rows(setting, firsts, trials(setting, view, DATA_SETS, folder))
        if setting in chosen
        else None
        for view, chosen in (("second", EQUAL), ("both", UNEQUAL))
    ]
    return interval_rows(setting, firsts), *tests


def _print(title, table):
    print(f"\n{title}\n\n| {' | '.join([str(table.index.name), *table])} |")
    print("|---" * (1 + table.shape[1]) + "|")
    for name, row in table.fillna("").iterrows():
        print(f"| {name} | {' | '.join(row)} |")


def _extreme_and_mean(shares, extreme):
    by = shares.groupby(["metric", "method"], sort=False)
    return by.agg(lambda s: f"{100 * s.agg(extreme):.0f} / {100 * s.mean():.0f}").unstack(
        sort=False
    )


def report(intervals, equal, unequal):
    shown = intervals.dropna(subset=["low", "truth"])
    covers = shown["truth"].between(shown["low"], shown["high"])
    by = covers.groupby([shown[key] for key in ("method", "metric", *SETTING)], sort=False)
    coverage = by.mean()[by.size() >= FEWEST_SHOWN]
    heavy = coverage.index.get_level_values("world") == "heavy tails"
    _print("Coverage in %, lowest / mean", _extreme_and_mean(coverage[~heavy], "min"))
    _print("With heavy tails", _extreme_and_mean(coverage[heavy], "min"))
    print("\nMean coverage\n", coverage[~heavy].groupby("method").mean().round(3).to_string())
    print("\nUnder 90%\n", coverage[coverage < 0.9].round(3).to_string())
    balanced = shown[shown["world"] == MAIN[0]].dropna(subset="plain_width")
    widths = balanced.assign(width=balanced["high"] - balanced["low"]).groupby(["n", "model"])
    ratio = widths["width"].mean() / widths["plain_width"].mean()
    print("\nWidth over the plain corrected t's\n", ratio.round(3).to_string())
    level, power = (
        table.groupby(["method", "metric", *SETTING], sort=False)["rejected"].mean()
        for table in (equal, unequal)
    )
    _print("Equal models told apart in %, highest / mean", _extreme_and_mean(level, "max"))
    print("\nOver 7%\n", level[level > 0.07].round(3).to_string())
    power = power.unstack("method").query("metric in ['accuracy', 'roc_auc', 'rmse']")
    print("\nUnequal models told apart\n", power.round(2).to_string())


if __name__ == "__main__":
    jobs = (delayed(measure)(setting, Path(sys.argv[1])) for setting in settings())
    report(*(pd.concat(parts) for parts in zip(*Parallel(-1)(jobs), strict=True)))
    print("\nIntervals that are not shown\n", rejected.coverage(DATA_SETS).round(3).to_string())
