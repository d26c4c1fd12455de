"""`notify`, against a receiver on loopback."""

import logging
from dataclasses import replace

import pytest

from outsample.config.schema import Config
from outsample.core.errors import InputError
from outsample.flows.notifying import Notifier
from outsample.flows.options import Options
from outsample.flows.untracked import run_untracked
from outsample.results.failures import GateError
from outsample.system.ports import HOST, free_port
from tests.projects import table
from tests.servers import PASSWORD


@pytest.fixture
def run(tmp_path, receiver, monkeypatch):
    monkeypatch.setenv("ALERT_URL", receiver.url)
    table(signal=3).to_csv(tmp_path / "table.csv", index=False)

    def run(**keys):
        data = {"path": str(tmp_path / "table.csv"), "target": "y"}
        config = {"name": "churn", "data": data, "models": ["lda"], "notify": "ALERT_URL"}
        return run_untracked(Config.parse(config | keys), Options(jobs=1))

    return run


def test_a_good_run_sends_nothing(run, receiver, capfd):
    assert run(gate={"at_least": 0.5}).gate.passed
    assert receiver.messages == []
    assert capfd.readouterr().err == ""


def test_a_failed_gate_sends_its_reason_once_with_the_answer(run, receiver):
    with pytest.raises(GateError) as caught:
        run(gate={"at_least": 0.999})
    (message,) = receiver.messages
    assert (message["type"], message["title"]) == ("failure", "churn: the gate failed")
    assert message["message"].count(caught.value.result.gate.reason) == 1
    assert "lda has" in message["message"]


@pytest.mark.parametrize(
    ("cause", "kind", "title"),
    [(None, "success", "a model was promoted"), ("knn failed.", "failure", "the run failed")],
)
def test_a_promotion_is_told_even_if_the_run_then_fails(run, receiver, cause, kind, title):
    result = replace(run(), promoted=True, promotion="live is now models:/churn/2.")
    Notifier("churn", "ALERT_URL").report(result, cause)
    (message,) = receiver.messages
    assert (message["type"], message["title"]) == (kind, f"churn: {title}")
    assert message["message"].startswith(cause or result.promotion)
    assert message["message"].count(result.promotion) == 1 and "lda has" in message["message"]


def test_a_service_that_refuses_changes_no_outcome_and_its_url_is_not_shown(
    run, receiver, capfd, caplog
):
    receiver.status = 500
    with caplog.at_level(logging.DEBUG), pytest.raises(InputError, match="no such file"):
        run(data={"path": "absent.csv", "target": "y"})
    assert "absent.csv" in receiver.messages[0]["message"]
    printed = capfd.readouterr()
    assert "no message was sent to ALERT_URL" in printed.err
    assert PASSWORD not in printed.out + printed.err + caplog.text


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("", "it is not set"),
        (f"nonsense://{PASSWORD}", "no URL that Apprise knows"),
        (f"json://{HOST}:{{port}}/{PASSWORD}", "could not be reached"),
    ],
)
def test_an_unusable_url_is_one_line_on_stderr(monkeypatch, capfd, url, cause):
    monkeypatch.setenv("ALERT_URL", url.format(port=free_port()))
    Notifier("churn", "ALERT_URL").report(None, "it broke.")
    (line,) = capfd.readouterr().err.splitlines()
    assert cause in line
    assert PASSWORD not in line
