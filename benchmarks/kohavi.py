"""The study on the six tables that Kohavi (1995) used, and its plot for docs/methods.md.

python -m benchmarks.kohavi [PLOT.png]
"""

import sys

import pandas as pd
from matplotlib.figure import Figure

from benchmarks.cases import DATA
from outsample.config.schema import Config
from outsample.data.loading import load
from outsample.study.design import design_study
from outsample.study.trials import run_study
from outsample.system.compute import Compute

TARGETS = {
    "breast-cancer": "Class",
    "chess": "class",
    "hypothyroid": "status",
    "mushroom": "class",
    "soybean": "class",
    "vehicle": "Class",
}
MODELS = ["tree", "naive_bayes"]


def summaries():
    for table, target in TARGETS.items():
        data = {"path": str(DATA / f"{table}.csv"), "target": target}
        config = Config.parse({"data": data, "models": MODELS})
        result = run_study(design_study(load(config), config), Compute(), lambda *_: None)
        summary = result.summary.assign(table=table)
        bootstrap = summary["method"] == "bootstrap"
        summary.loc[bootstrap, "method"] = summary["rule"]
        yield summary[~summary["rule"].isin(["simple", "oob", "optimism"])]


def plot(summary):
    figure = Figure(figsize=(10, 8), layout="constrained")
    methods = list(dict.fromkeys(summary["method"]))
    titles = {"bias": "bias (estimate - truth)", "sd": "standard deviation"}
    for row, model in zip(figure.subplots(2, 2, sharex="col", sharey=True), MODELS, strict=True):
        for axes, (measure, title) in zip(row, titles.items(), strict=True):
            axes.axvline(0, color="black", linewidth=0.8)
            tables = summary[summary["model"] == model].groupby("table")
            for marker, (table, rows) in zip("osD^vP", tables, strict=True):
                places = rows["method"].map(methods.index)
                axes.plot(100 * rows[measure], places, marker, markersize=5, alpha=0.8, label=table)
            axes.set(title=f"{model}: {title}", yticks=range(len(methods)), yticklabels=methods)
            axes.set_ylim(len(methods) - 0.5, -0.5)
            axes.grid(alpha=0.3)
    figure.supxlabel("Points of accuracy, over 50 samples of 100 rows")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=6)
    return figure


if __name__ == "__main__":
    found = pd.concat(summaries())
    for measure in ("bias", "sd", "rmse", "coverage"):
        table = found.pivot_table(measure, "method", ["model", "table"], sort=False) * 100
        table["all", "mean size"] = table.abs().mean(axis=1)
        print(f"\n{measure}\n{table.round(1).to_string()}")
    if sys.argv[1:]:
        plot(found).savefig(sys.argv[1], dpi=90)
