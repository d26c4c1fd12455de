from dataclasses import replace

import pandas as pd
import pytest

from outsample import InputError, RunError
from outsample.results.environment import Environment
from outsample.results.verdict import Verdict
from outsample.tracking.reading import read_report, read_result
from tests import sample_results as results


@pytest.mark.parametrize("name", ["two_classes", "regression", "hostile", "analysed"])
def test_a_logged_result_comes_back_whole(name, store):
    logged = getattr(results, name)().log("trial", store.location.file)
    read = read_result(store, logged.run_id)
    assert (read.about, read.digest, read.run_id) == (logged.about, logged.digest, logged.run_id)
    tables = "estimates", "splits", "predictions", "rows", "comparisons", "findings"
    for table in (*tables, *logged.analyses):
        ours, stored = (getattr(each, table).astype(object) for each in (logged, read))
        pd.testing.assert_frame_equal(stored.fillna(float("nan")), ours.fillna(float("nan")))
    assert read_report(store, logged.run_id).decode() == logged.to_html() == read.to_html()


def test_the_verdict_date_commit_and_versions_are_those_of_the_run_and_not_of_today(store):
    then = Environment({"outsample": "0.0.1", "lightgbm": "3.3"}, "c0ffee" * 6, uncommitted=True)
    verdict = Verdict("failed", "too low.", "lda", "kfold")
    logged = replace(results.evaluate("lda"), gate=verdict, environment=then).log(
        store=store.location.file
    )
    read = read_result(store, logged.run_id)
    assert (read.gate, read.environment, read.date) == (verdict, then, logged.date)
    first_screen = read_report(store, logged.run_id).decode().partition("<h2>")[0]
    assert "Gate failed</strong> <span>too low." in first_screen
    assert "git commit c0ffeec0ffee with uncommitted changes" in first_screen


def test_the_start_of_an_id_or_a_childs_id_finds_the_evaluation(store):
    logged = results.evaluate("lda").log(store=store.location.file)
    for given in (logged.run_id[:8], logged.estimates["run_id"][0]):
        assert read_result(store, given).run_id == logged.run_id


def test_what_is_no_finished_evaluation_is_refused_with_the_reason(store):
    logged = results.evaluate("lda").log(store=store.location.file)
    with pytest.raises(InputError, match='has no run "abcdef12"'):
        read_result(store, "abcdef12")
    with pytest.raises(InputError, match="is no evaluation"):
        read_result(store, store.client.create_run("0").info.run_id)
    with pytest.raises(InputError, match="is a study"):
        read_result(
            store, store.client.create_run("0", tags={"outsample.role": "study"}).info.run_id
        )
    (store.location.artifacts / logged.run_id / "artifacts" / "rows.parquet").unlink()
    with pytest.raises(RunError, match=r"rows\.parquet"):
        read_result(store, logged.run_id)
    store.client.set_terminated(logged.run_id, "KILLED")
    with pytest.raises(InputError, match=r"has not finished \(KILLED\)"):
        read_result(store, logged.run_id)
    store.client.set_tag(logged.run_id, "outsample.format", "2")
    with pytest.raises(InputError, match="later outsample"):
        read_result(store, logged.run_id)
