import os
import sys

import pytest

from outsample.cli.main import main
from tests.commands import finish
from tests.data.tables import noise

RUN = ["run", "t.csv", "--target", "y", "--method", "holdout", "--no-track", "--jobs", "1"]
GATE = ["--model", "logistic", "--set", "gate.at_least=0.99"]
FAILING = ["--set", "models.tree.params.monotonic_cst=[1, 1, 1]"]


@pytest.fixture
def closed_pipe():
    """The writing end, as `head` leaves it."""
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as stream:
        yield stream


@pytest.mark.parametrize(
    ("flags", "code"),
    [(["--model", "logistic"], 0), (GATE, 3), ([*GATE, "--json"], 3), (FAILING, 1)],
)
def test_a_reader_that_leaves_changes_no_exit_code(tmp_path, monkeypatch, closed_pipe, flags, code):
    monkeypatch.chdir(tmp_path)
    noise().to_csv("t.csv", index=False)
    monkeypatch.setattr(sys, "stdout", closed_pipe)
    assert main([*RUN, *flags]) == code


def test_nor_does_one_that_also_read_the_errors(outsample, closed_pipe):
    noise().to_csv(outsample.folder / "t.csv", index=False)
    process = outsample.start(*RUN, *GATE, "--json", stdout=closed_pipe, stderr=closed_pipe)
    assert finish(process).returncode == 3
