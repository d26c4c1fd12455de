import os
import shutil
import tempfile
from pathlib import Path

import pytest

from outsample.system import telemetry
from tests import servers
from tests.commands import Command

SHARED = Path(__file__).parents[2] / "shared"


def pytest_configure(config):
    """No test may reach the servers or the profile of whoever runs it."""
    for name in [name for name in os.environ if name.startswith(("MLFLOW_", "PREFECT_"))]:
        del os.environ[name]
    os.environ["PREFECT_HOME"] = home = tempfile.mkdtemp()
    config.add_cleanup(lambda: shutil.rmtree(home, ignore_errors=True))
    telemetry.switch_off()
    # OpenMP's threads spin while they wait, which is very slow when tests share the cores.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")


@pytest.fixture(scope="session")
def shared():
    """The folder of public tables beside the checkout, only for tests that are about those tables.

    A contributor has no such folder, so other tests use mtcars, scikit-learn's tables or their own.
    """
    if not SHARED.is_dir():
        pytest.skip("the shared folder is not beside this checkout")
    return SHARED


@pytest.fixture
def outsample(tmp_path):
    """The real command, run in an empty folder: `outsample("run", ...)`."""
    with Command(tmp_path) as command:
        yield command


@pytest.fixture(scope="session")
def shared_prefect(tmp_path_factory):
    server = servers.Prefect(tmp_path_factory.mktemp("prefect"))
    server.start()
    yield server
    server.stop()


@pytest.fixture
def prefect(shared_prefect):
    """The team's Prefect server, which a test may stop and start. It is up again afterwards."""
    yield shared_prefect
    shared_prefect.start()


@pytest.fixture(scope="session")
def team_prefect(shared_prefect):
    """The settings that name a `prefect server start`. Runs that use it start sooner."""
    return shared_prefect.settings


@pytest.fixture
def receiver():
    """Put its `url` in the variable that a config's `notify` names, and read its `messages`."""
    with servers.receiver() as inbox:
        yield inbox


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    """A database to copy, which is quicker than making one."""
    from outsample.tracking.location import locate
    from outsample.tracking.store import open_store

    return open_store(locate(tmp_path_factory.mktemp("store")), create=True).location.file


@pytest.fixture
def store(tmp_path, empty_store):
    """The default store of `tmp_path`, open and empty."""
    from outsample.tracking.location import locate
    from outsample.tracking.store import open_store

    (tmp_path / "mlruns").mkdir()
    return open_store(locate(shutil.copy(empty_store, tmp_path / "mlruns")))
