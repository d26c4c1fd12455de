"""A user's folder with a table, a config and an estimator, and what its store holds."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

NEVER = 10**9


def table(signal=1.0, rows=60):
    random = np.random.default_rng(0)
    a, b, noise = random.normal(size=(3, rows)).round(4)
    return pd.DataFrame({"a": a, "b": b, "y": np.where(signal * a + noise > 0, "yes", "no")})


def make_project(folder, **keys):
    """Writes table.csv, tripwire.py and run.yaml, and gives the config."""
    table().to_csv(folder / "table.csv", index=False)
    shutil.copy(Path(__file__).with_name("tripwire.py"), folder)
    (folder / "fits").touch()
    hold(folder, NEVER)
    config = {
        "data": {"path": "table.csv", "target": "y"},
        "models": {"mine": {"kind": "tripwire.Tripwire", "params": {"folder": str(folder)}}},
        "methods": {"cv": {"kind": "kfold", "folds": 5, "repeats": 2}},
        "metrics": ["accuracy", "log_loss"],
    } | keys
    (folder / "run.yaml").write_text(json.dumps(config))
    return config


def hold(folder, fits):
    (folder / "hold.new").write_text(str(fits))
    (folder / "hold.new").replace(folder / "hold")
    (folder / "held").unlink(missing_ok=True)


def fits(folder):
    return (folder / "fits").read_text().splitlines()


def parents(store, experiment="run"):
    return list(
        store.search(store.experiment_id(experiment), "tags.`outsample.role` = 'evaluation'")
    )


def figures(printed):
    """The estimates of `run --json`, less the ids that differ between runs."""
    return [row | {"run_id": None} for row in printed["estimates"]]


def assert_whole(client, printed, folder):
    """The store holds each printed figure, and exactly one point for each split."""
    assert client.get_run(printed["run_id"]).info.status == "FINISHED"
    for row in printed["estimates"]:
        run = client.get_run(row["run_id"])
        assert run.info.status == "FINISHED"
        assert run.info.run_name.endswith(f" {row['model']} / {row['method']}")
        assert run.data.tags["mlflow.parentRunId"] == printed["run_id"]
        metric, stored = row["metric"], run.data.metrics
        assert stored.get(f"{metric}.{row['rule']}") == row["value"]
        if not row["headline"]:
            continue
        assert [point.value for point in client.get_metric_history(row["run_id"], metric)] == [
            row["value"]
        ]
        assert (stored.get(f"{metric}.low"), stored.get(f"{metric}.high")) == (
            row["low"],
            row["high"],
        )
        splits = pd.read_parquet(client.download_artifacts(row["run_id"], "splits.parquet", folder))
        values = splits.loc[splits["metric"] == metric, "value"]
        points = client.get_metric_history(row["run_id"], f"split/{metric}")
        points.sort(key=lambda point: point.step)
        assert [point.step for point in points] == list(
            range(int(run.data.params["method.splits"]))
        )
        assert [point.value for point in points] == pytest.approx(list(values), abs=0, nan_ok=True)
