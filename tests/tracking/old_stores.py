"""The stores of earlier versions: each is a zip of its artifacts and a dump of its database."""

import sqlite3
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

import sqlalchemy
from mlflow.store.db.utils import _upgrade_db

from outsample.tracking.location import locate


def unpack(name, folder):
    """The store's location, as if it had been written in `folder`. It has not been opened yet."""
    with ZipFile(Path(__file__).with_name(name)) as archive:
        archive.extractall(folder)
    (dump,) = folder.rglob("mlflow.sql")
    location = locate(dump.parent)
    with closing(sqlite3.connect(location.file)) as database:
        script = dump.read_text(encoding="utf-8").replace("STORE_URI", dump.parent.as_uri())
        database.executescript(f"PRAGMA synchronous = OFF; {script}")
    engine = sqlalchemy.create_engine(location.uri, poolclass=sqlalchemy.NullPool)
    _upgrade_db(engine)  # as a user of a later MLflow is told to
    return location
