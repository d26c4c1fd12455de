"""A SQL query. Its URL is read from the environment here, and goes nowhere else."""

import os
from pathlib import Path

import pandas as pd
import sqlalchemy as sa

from outsample.core.errors import InputError, RunError
from outsample.core.secrets import masked
from outsample.data.statement import check_reads_only
from outsample.data.table import RawTable, check_size, frame_table

# What makes a connection refuse to write. A setting for the whole session would outlast the query
# behind a connection pooler.
_READ_ONLY = {
    "mariadb": "START TRANSACTION READ ONLY",
    "mysql": "START TRANSACTION READ ONLY",
    "oracle": "SET TRANSACTION READ ONLY",
    "postgresql": "SET TRANSACTION READ ONLY",
    "sqlite": "PRAGMA query_only = ON",
}


def read_query(query: str, url_env: str) -> RawTable:
    url = _url(url_env)
    backend = url.get_backend_name()
    check_reads_only(query, backend, read_only=backend in _READ_ONLY)
    if backend == "sqlite":
        url = _read_only_file(url, url_env)
    try:
        engine = sa.create_engine(url, poolclass=sa.NullPool)
    except (sa.exc.SQLAlchemyError, ImportError, ValueError) as error:
        install = "its driver"
        if backend == "postgresql":
            install = 'outsample with its "postgres" extra'
        raise InputError(
            f"data.url_env: no driver can open the URL in {url_env} ({_cause(error, url)}). "
            f"Correct the URL, or install {install}."
        ) from None
    try:
        connection = engine.connect()
    except sa.exc.SQLAlchemyError as error:
        raise RunError(
            f"cannot connect to the database in {url_env} ({_cause(error, url)}). "
            "Check that it is up, and that the URL is right."
        ) from None
    # Nothing is committed: leaving the block rolls the transaction back.
    with connection:
        try:
            if backend in _READ_ONLY:
                connection.exec_driver_sql(_READ_ONLY[backend])
            # Escaped, a colon is never taken for a parameter.
            statement = sa.text(query.replace(":", r"\:")).execution_options(stream_results=True)
            result = connection.execute(statement)
            names = list(result.keys())
            rows: list[tuple[object, ...]] = []
            for batch in result.partitions(10_000):
                rows += map(tuple, batch)
                check_size(len(rows), len(names))
        except sa.exc.SQLAlchemyError as error:
            raise InputError(f"data.query failed ({_cause(error, url)}). Correct it.") from None
    return frame_table(pd.DataFrame(rows, columns=names))


def _url(url_env: str) -> sa.URL:
    if not os.environ.get(url_env):
        raise InputError(f"data.url_env: {url_env} is not set. Set it to a SQLAlchemy URL.")
    try:
        return sa.make_url(os.environ[url_env])
    except (sa.exc.ArgumentError, ValueError):
        raise InputError(
            f"data.url_env: {url_env} holds no SQLAlchemy URL. "
            "Set it to the likes of postgresql://user:password@host/database."
        ) from None


def _read_only_file(url: sa.URL, url_env: str) -> sa.URL:
    """SQLite creates a file that it does not find, unless a URI tells it only to read."""
    if not url.database or url.database == ":memory:":
        return url
    if not (url.database.startswith("file:") and "uri" in url.query):
        path = Path(url.database).absolute()
        if not path.is_file():
            raise InputError(
                f"data.url_env: the SQLite file in {url_env} does not exist. Check its path: "
                "sqlite:///a.db starts from the working folder, sqlite:////a.db from the root."
            )
        url = url.set(database=path.as_uri())
    return url.update_query_dict({"mode": "ro", "uri": "true"})


def _cause(error: Exception, url: sa.URL) -> str:
    text = " ".join(str(getattr(error, "orig", None) or error).split())
    # An unescaped @ in a password leaves the rest of the password in the host.
    spilled = (url.host or "").rpartition("@")[0]
    secrets = url.password, *url.normalized_query.get("password", ()), spilled
    return masked(text, [each for each in secrets if each])[:300]
