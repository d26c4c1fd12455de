"""Moving the alias when runs overlap or are killed, and what joins a run."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from prefect.settings import PREFECT_API_AUTH_STRING, PREFECT_API_URL, temporary_settings

import outsample.flows
from outsample import InputError
from outsample.config.schema import Config
from outsample.data.loading import load
from outsample.flows.checking import checked
from outsample.flows.lineup import line_up
from outsample.flows.options import Options
from outsample.flows.tracked import run_tracked
from outsample.tracking import promotion
from outsample.tracking.model_uris import version_under
from outsample.tracking.promotion import move_alias
from outsample.tracking.reading import read_result
from outsample.tracking.recording import Recording
from outsample.tracking.rerunning import stored_config
from tests.weeks import rows

KEYS = {
    "data": {"target": "y"},
    "models": {"new": "logistic", "deployed": {"frozen": "models:/m@live"}},
    "gate": {"beats": "deployed", "margin": 0.05},
    "tracking": {"register": "m", "promote": "live"},
}


@pytest.fixture
def versions(store):
    store.client.create_registered_model("m")
    for _ in range(5):
        store.client.create_model_version("m", "nowhere")
    return store


def alias(store):
    return str(version_under(store, "m", "live").version)


@pytest.mark.parametrize("beaten", [None, "1"])
def test_of_runs_that_beat_the_same_version_only_one_takes_the_alias(versions, beaten, monkeypatch):
    if beaten:
        versions.client.set_registered_model_alias("m", "live", beaten)
    together = Barrier(4)

    def slow_look(*where):
        """Without turns, all four would have looked before any of them writes."""
        found = version_under(*where)
        promotion.time.sleep(0.2)
        return found

    def move(to):
        together.wait()
        return move_alias(versions, "m", "live", beaten, to, "digest")

    monkeypatch.setattr(promotion, "version_under", slow_look)
    with ThreadPoolExecutor(4) as pool:
        moved = dict(zip("2345", pool.map(move, "2345"), strict=True))
    assert [version for version in moved if moved[version]] == [alias(versions)]
    assert not versions.client.get_registered_model("m").tags


def test_the_flag_of_a_killed_run_is_given_up_on(versions, monkeypatch):
    monkeypatch.setattr(promotion, "SECONDS_TO_GIVE_UP_ON_A_FLAG", 1)
    versions.client.set_registered_model_tag("m", "outsample_promoting_1", "7")
    assert move_alias(versions, "m", "live", None, "2", "digest") and alias(versions) == "2"


@pytest.fixture
def run(store, team_prefect, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    url, credentials = team_prefect.values()
    with temporary_settings({PREFECT_API_URL: url, PREFECT_API_AUTH_STRING: credentials}):
        yield lambda table, **more: outsample.flows.evaluate(KEYS | more, table, jobs=1)


def test_a_rerun_after_a_death_just_past_the_promotion_registers_once(run, store, monkeypatch):
    first = run(rows(300))
    assert (first.promoted, first.gate.outcome, first.ranking) == (True, "not checked", ["new"])

    def die(*_):
        raise ConnectionResetError

    drifted, more = rows(1200, drift_from=300), {"by": "plan", "inspect": "importance"}
    with monkeypatch.context() as patch, pytest.raises(outsample.RunError):
        patch.setattr(Recording, "finish", die)
        run(drifted, **more)
    assert alias(store) == "2"
    result = run(drifted, **more)
    assert (result.promoted, result.registered) == (True, "models:/m/2")
    assert len(store.client.search_model_versions()) == 2
    stored = read_result(store, result.run_id)
    assert stored.promotion == result.promotion and "new beats deployed" in stored.promotion
    assert stored.subgroups.equals(result.subgroups) and stored.importance.equals(result.importance)
    assert stored.ranking == result.ranking and "Promoted" in stored.to_html()


def test_a_rerun_has_the_gate_and_the_versions_of_its_run_and_registers_nothing(run, store):
    keys = {"data": {"path": "t.csv", "target": "y"}, "methods": {"kind": "kfold", "repeats": 1}}
    first = run(rows(300), gate={"beats": "deployed", "at_least": 0.6}, **keys)
    gate = stored_config(store, first.run_id)[1].gate
    assert (gate.beats, gate.at_least) == (None, 0.6)

    weak = {"new": {"kind": "logistic", "features": "b"}, "last": {"frozen": "models:/m/latest"}}
    second = run(rows(400), models=weak, gate={"at_least": 0.5}, **keys)
    assert (second.best, second.gate.model, second.promoted) == ("last", "new", False)
    config = stored_config(store, second.run_id)[1]
    assert [config.models[name].frozen for name in ("last", "live")] == ["models:/m/1"] * 2
    again = run_tracked(config, rows(400), Options(jobs=1, registers=False))
    assert again.gate == second.gate and len(store.client.search_model_versions()) == 2

    config = Config.parse(KEYS)
    dataset = load(config, rows(400).drop(columns="a"))
    with pytest.raises(InputError, match=r'no column "a".* remove the alias live from m'):
        line_up(config, dataset, None, tracked=True).plan(dataset)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"tracking": {"promote": "live"}}, "Add register"),
        ({"tracking": {"register": "m", "promote": "latest"}}, "such as champion"),
        ({"tracking": {}}, "has no model under models:/m@live"),
        ({"models": {"o": {"frozen": "models:/m/9"}}}, "has no model under models:/m/9"),
        ({"gate": {"beats": "deploy"}}, 'gate.beats: no model "deploy"'),
        ({"gate": {"at_least": 0.5, "margin": 0.1}}, "Add beats"),
        ({"metrics": "calibration_slope"}, "has no test"),
        ({"models": {"c": {"column": "a"}}, "gate": None}, "cannot be registered"),
    ],
)
def test_what_cannot_be_promoted_is_refused_before_any_fit(store, keys, message):
    with pytest.raises(InputError, match=message):
        checked(Config.parse(KEYS | keys), str(store.location), rows(50))
