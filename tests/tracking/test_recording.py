import math

import numpy as np
import pytest
from sklearn.model_selection import KFold

import outsample
from outsample.tracking.recording import log_result, recording
from tests.commands import wait_for
from tests.projects import assert_whole, parents, table
from tests.tripwire import Broken

X, Y = table()[["a", "b"]], table()["y"]


def children(store, result):
    """By their names, less the score that those start with."""
    found = store.children(store.run(result.run_id))
    return {run.info.run_name.partition(" ")[2]: run for run in found}


def history(store, run, key):
    points = store.client.get_metric_history(run.info.run_id, key)
    return [point.value for point in sorted(points, key=lambda point: point.step)]


def test_any_label_and_column_name_can_be_stored(store):
    odd = ["<script>", "a|b 'c' \"d\" `e` 100%", "größe/../" + "x" * 300]
    result = outsample.evaluate(
        dict(zip(odd, ["logistic", "tree", "lda"], strict=True)),
        X.set_axis(odd[:2], axis=1),
        Y.map({"yes": "=1+1", "no": "$x$"}),
        method={odd[1]: "holdout"},
    )
    stored = log_result(result, "it's <b>", store.location.uri)
    assert {run.data.tags["outsample.model"] for run in children(store, stored).values()} == {*odd}
    assert [run.info.run_id for run in parents(store, "it's <b>")] == [stored.run_id]


def test_undefined_splits_are_nan_and_a_metric_that_no_split_defines_has_no_series(store):
    y = np.repeat([0, 0, 1, 0, 1, 1], 10)  # only the middle third has both classes
    methods = {"thirds": KFold(3), "loo": "loo"}
    result = outsample.evaluate("lda", X, y, method=methods, metrics=["accuracy", "roc_auc"])
    runs = children(store, log_result(result, "run", store.location.uri))
    values = history(store, runs["lda / thirds"], "split/roc_auc")
    assert [math.isnan(value) for value in values] == [True, False, True]
    assert {"roc_auc", "split/accuracy"} <= set(runs["lda / loo"].data.metrics)
    assert "split/roc_auc" not in runs["lda / loo"].data.metrics


def test_only_the_child_of_a_model_without_an_estimate_is_failed(store):
    result = outsample.evaluate({"a": "lda", "b": Broken()}, X, Y, method="holdout", n_jobs=1)
    runs = children(store, log_result(result, "run", store.location.uri))
    statuses = {name: run.info.status for name, run in runs.items()}
    assert statuses == {"a / holdout": "FINISHED", "b / holdout": "FAILED"}


def test_points_arrive_before_the_result_and_a_second_attempt_doubles_nothing(store, tmp_path):
    result = outsample.evaluate("lda", X, Y, metrics=["accuracy"])
    first_ten = {"accuracy": result.splits["value"].to_numpy()[:10]}

    with pytest.raises(ZeroDivisionError), recording(store, result.about, "token", {}) as record:
        record.series.add("lda", "kfold", 0, first_ten)
        child = record.runs.child("lda", "kfold")
        wait_for(lambda: len(history(store, child, "split/accuracy")) == 10)
        record.write(result, {})
        raise ZeroDivisionError
    assert [run.info.status for run in parents(store, "outsample")] == ["FAILED"]

    with recording(store, result.about, "token", {}) as record:
        record.series.add("lda", "kfold", 0, first_ten)
        stored = record.write(result, {})
        record.finish(stored)
    assert len(parents(store, "outsample")) == 1
    assert_whole(store.client, stored.to_dict(), tmp_path)
