"""Every later version must read this store. Never write format_1.zip again; add another.

It holds one run of `baseline` and `logistic` under 4 folds, on 40 rows of two equal classes whose
one feature gives the label of all but four. mlflow.sql is the database, with STORE_URI for its
folder.
"""

import pytest

from outsample.config.schema import GateConfig
from outsample.results.gate import make_gate
from outsample.tracking.history import read_history
from outsample.tracking.reading import read_result
from outsample.tracking.reference import find_reference
from outsample.tracking.store import open_store
from tests.tracking.old_stores import unpack


@pytest.fixture(scope="module")
def old_store(tmp_path_factory):
    return open_store(unpack("format_1.zip", tmp_path_factory.mktemp("format_1")))


def test_its_history_and_result_are_read_and_reported(old_store):
    (past,) = read_history(old_store, "run")
    assert (past.rows, past.gate) == (40, "passed")
    result = read_result(old_store, past.run_id)
    headlines = result.estimates[result.estimates["headline"]]
    assert dict(zip(headlines["model"], headlines["value"], strict=True)) == pytest.approx(
        {"baseline": 0.5, "logistic": 0.9}
    )
    assert (len(result.splits), len(result.predictions)) == (2 * 4, 2 * 40)
    page = result.to_html()
    assert "logistic is right on 90 of 100 new rows" in page
    assert "Gate passed" in page
    assert f"{past.started:%Y-%m-%d %H:%M} UTC" in page
    assert "missing values" not in page  # it did not record them


def test_it_serves_as_a_gates_reference(old_store):
    (past,) = read_history(old_store, "run")
    gate = make_gate(GateConfig(max_drop=0.1), read_result(old_store, past.run_id).about)
    reference = find_reference(old_store, "run", gate)
    assert (reference.run_id, reference.value) == (past.run_id, pytest.approx(0.9))
