import socket
import sqlite3
from contextlib import closing

import pytest

from outsample.core.errors import InputError
from outsample.system.ports import HOST, free_port
from outsample.tracking.calls import StoreError
from outsample.tracking.location import locate
from outsample.tracking.store import open_store


def test_reading_does_not_create_a_store(tmp_path):
    with pytest.raises(InputError, match="there is no store"):
        open_store(locate(tmp_path))
    assert not list(tmp_path.iterdir())


def test_a_half_made_store_is_made_again_in_a_folder_of_any_name(tmp_path):
    folder = tmp_path / "50% of #1? é"
    folder.mkdir()
    (folder / "mlflow.db.new").write_text("cut short")
    store = open_store(locate(folder), create=True)
    run = store.client.create_run(store.experiment_id("a", create=True))
    store.client.log_text(run.info.run_id, "hello", "a.txt")
    assert [path.read_text() for path in folder.glob("artifacts/*/artifacts/a.txt")] == ["hello"]
    assert list(tmp_path.iterdir()) == [folder]


def test_an_older_store_is_refused_and_left_untouched(tmp_path):
    import sqlalchemy
    from alembic import command
    from mlflow.store.db.utils import _get_alembic_config
    from mlflow.store.tracking.dbmodels.initial_models import Base

    location = locate(tmp_path)
    Base.metadata.create_all(sqlalchemy.create_engine(location.uri))
    command.upgrade(_get_alembic_config(location.uri), "+3")
    before = location.file.read_bytes()
    with pytest.raises(InputError, match=r"another version of MLflow.*mlflow db upgrade"):
        open_store(location, create=True)
    assert location.file.read_bytes() == before


def test_some_other_database_is_not_made_into_a_store(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as database:
        database.execute("create table orders (id)")
    with pytest.raises(InputError, match="is not an MLflow store"):
        open_store(locate(tmp_path / "shop.db"), create=True)


def test_a_deleted_experiments_name_gets_the_way_to_restore_it(store):
    store.client.delete_experiment(number := store.experiment_id("churn", create=True))
    with pytest.raises(InputError, match=f'"churn" was deleted.*restore -x {number}'):
        store.experiment_id("churn", create=True)


@pytest.mark.parametrize("scheme", ["http", "postgresql+psycopg2"])
def test_a_server_that_refuses_is_named_without_its_password(scheme):
    address = f"{HOST}:{free_port()}"
    with pytest.raises(StoreError, match=f"ann@{address}") as caught:
        open_store(locate(f"{scheme}://ann:hunter2@{address}"), create=True)
    assert "hunter2" not in str(caught.value)


def test_a_uri_that_needs_a_missing_plugin_is_refused_and_makes_no_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="Install its plugin"):
        open_store(locate("vendor:region:tracking-server/team"), create=True)
    assert not list(tmp_path.iterdir())


def test_a_server_that_never_answers_is_given_up_on():
    with socket.create_server((HOST, 0)) as silent, pytest.raises(StoreError, match="not answer"):
        open_store(locate(f"http://{HOST}:{silent.getsockname()[1]}"))
