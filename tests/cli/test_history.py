import json
import sqlite3
from contextlib import closing

import pytest

from outsample.cli.main import main
from tests.sample_results import evaluate


@pytest.fixture
def history(store, capsys):
    def run(*arguments, code=0):
        assert main(["history", *map(str, arguments), "--store", str(store.location)]) == code
        printed = capsys.readouterr()
        return printed.err if code else printed.out

    return run


def log(store, signal=1.5):
    return evaluate(["baseline", "lda"], signal).log("weekly", store.location.file)


def copy_runs(file, times):
    """Copies of all runs, each a second later. Logging so many would take minutes."""
    with closing(sqlite3.connect(file)) as database, database:
        for table in ("runs", "tags", "params", "latest_metrics"):
            rows = database.execute(f"SELECT * FROM {table}")
            names, rows = [each[0] for each in rows.description], rows.fetchall()
            for number in range(1, times + 1):
                for row in (dict(zip(names, row, strict=True)) for row in rows):
                    row["run_uuid"] = f"{number:08x}{row['run_uuid'][8:]}"
                    if table == "runs":
                        row["start_time"] += 1000 * number
                    if row.get("key") == "mlflow.parentRunId":
                        row["value"] = f"{number:08x}{row['value'][8:]}"
                    marks = ", ".join("?" * len(row))
                    database.execute(f"INSERT INTO {table} VALUES ({marks})", list(row.values()))


def test_finished_runs_are_listed_in_order_and_a_change_of_data_is_marked(store, history, tmp_path):
    first, killed, same, changed = log(store), log(store, 9), log(store), log(store, 3)
    store.client.set_terminated(killed.run_id, "KILLED")
    store.client.set_tag(same.run_id, "outsample.gate", "failed")
    printed = history("weekly", "--plot", tmp_path / "plot.svg")
    lines = printed.splitlines()[2:]
    assert len(lines) == 3
    marks = ["", "gate failed", "data changed"]
    for line, result, mark in zip(lines, [first, same, changed], marks, strict=True):
        row = result.estimates.query("headline and model == 'lda' and metric == 'accuracy'").iloc[0]
        figure = f"{row.value:.3f} ({row.low:.3f} to {row.high:.3f})"
        assert " ".join(line.split()[2:]) == f"{result.run_id[:8]} lda {figure} {mark}".strip()
    assert "the data changed" in (tmp_path / "plot.svg").read_text()


def test_another_model_or_metric_can_be_followed(store, history):
    log(store)
    assert "baseline  0.500" in history("weekly", "--model", "baseline", "--metric", "roc_auc")
    assert 'Did you mean "roc_auc"?' in history("weekly", "--metric", "rocauc", code=2)
    assert "no finished run" in history("Default", code=2)
    assert 'no experiment "daily"' in history("daily", code=2)


def test_it_is_whole_past_a_thousand_runs(store, history):
    logged = evaluate("lda", metrics=["accuracy"]).log("weekly", store.location.file)
    copy_runs(store.location.file, 1010)
    runs = json.loads(history("weekly", "--json"))["runs"]
    assert [run["run_id"][:8] for run in runs[1:]] == [f"{n:08x}" for n in range(1, 1011)]
    value = logged.estimates.query("headline")["value"].item()
    assert [run["estimates"][0]["value"] for run in runs] == [value] * 1011
