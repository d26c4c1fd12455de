"""A SQL query. Its URL is read from the environment here, and goes nowhere else."""

import os

import pandas as pd
import sqlalchemy as sa

from outsample.core.errors import InputError, RunError
from outsample.data.table import RawTable, check_size, frame_table


def read_query(query: str, url_env: str) -> RawTable:
    url = _url(url_env)
    try:
        engine = sa.create_engine(url, poolclass=sa.NullPool)
    except (sa.exc.SQLAlchemyError, ImportError, ValueError) as error:
        raise InputError(
            f"data.url_env: no driver can open the URL in {url_env} ({_cause(error, url)}). "
            "Correct the URL, or install its driver."
        ) from None
    try:
        connection = engine.connect()
    except sa.exc.SQLAlchemyError as error:
        raise RunError(
            f"cannot connect to the database in {url_env} ({_cause(error, url)}). "
            "Check that it is up, and that the URL is right."
        ) from None
    # Nothing is committed: leaving the block rolls back whatever the query did.
    with connection:
        try:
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


def _cause(error: Exception, url: sa.URL) -> str:
    text = " ".join(str(getattr(error, "orig", None) or error).split())
    # An unescaped @ in a password leaves the rest of the password in the host.
    spilled = (url.host or "").rpartition("@")[0]
    for secret in filter(None, (url.password, *url.normalized_query.get("password", ()), spilled)):
        text = text.replace(secret, "***")
    return text[:300]
