import sqlite3
from contextlib import closing

import pandas as pd
import pytest
import sqlalchemy as sa

from outsample.core.errors import InputError, RunError
from outsample.data.query import read_query
from outsample.data.statement import check_reads_only
from tests import servers

ORDERS = pd.DataFrame({"n": [1, 2, 3], "note": ["a;b", "drop table", "it's"]})

# Each gives the three rows.
READING = [
    "select * from orders;",
    "-- all; of them\nSELECT /* delete; */ * FROM orders; -- done",
    "WITH some_ AS (SELECT * FROM orders) SELECT * FROM some_",
    "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < 3) SELECT * FROM c",
    "SELECT n FROM orders WHERE n = 1 UNION SELECT n FROM orders WHERE n > 1",
    "SELECT * FROM orders WHERE note <> '; DELETE FROM orders; it''s 100% :x'",
    "SELECT n AS \"delete\", replace(note, ';', '') AS \"into\" FROM orders",
    "SELECT sum(n) FILTER (WHERE n > 1) OVER (ORDER BY n) AS s FROM orders",
    "VALUES (1), (2), (3)",
]
READING_ON_SQLITE = [
    "SELECT [n], `note` FROM orders NOT INDEXED WHERE note GLOB '*' LIMIT 0, 5",
    "SELECT value FROM json_each('[1, 2, 3]')",
    "SELECT CAST(n AS UNSIGNED BIG INT) FROM orders WHERE n IS NOT DISTINCT FROM n",
]
READING_ON_POSTGRESQL = [
    "TABLE orders",
    "(SELECT n FROM orders) EXCEPT (SELECT 9)",
    "SELECT DISTINCT ON (n) n::numeric, $x$; COMMIT$x$ AS a, E'\\';' AS b FROM orders",
    "SELECT n FROM orders /* a /* nested; */ comment; */ WHERE note ILIKE ANY (ARRAY['%'])",
    "SELECT n, point(n, 0) <-> point(0, 0) AS d, |/ n AS r FROM orders ORDER BY n USING >",
]
WRITING = [
    "DROP TABLE orders",
    "/* select */ delete from orders returning *",
    "UPDATE orders SET n = 0",
    "CREATE TABLE more AS SELECT * FROM orders",
    "SELECT * FROM orders; DELETE FROM orders; COMMIT",
    "SELECT 1; COMMIT; BEGIN READ WRITE; DROP TABLE orders; COMMIT",
    "WITH one AS (SELECT 1) DELETE FROM orders RETURNING *",
    "WITH one AS (SELECT 1) REPLACE INTO orders VALUES (4, '')",
    "WITH gone AS (DELETE FROM orders RETURNING *) SELECT * FROM gone",
    "SELECT * INTO more FROM orders",
    "EXPLAIN ANALYZE DELETE FROM orders",
    "PRAGMA user_version = 7",
    "VACUUM INTO 'copy.db'",
    "ATTACH 'other.db' AS other",
]


@pytest.fixture
def sqlite_file(tmp_path, monkeypatch):
    path = tmp_path / "shop #1 é.db"
    with closing(sqlite3.connect(path)) as database:
        ORDERS.to_sql("orders", database, index=False)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SHOP", f"sqlite:///{path.name}")
    return path


@pytest.fixture(scope="module")
def postgresql_server():
    with servers.postgres() as url:
        engine = sa.create_engine(url, poolclass=sa.NullPool)
        ORDERS.to_sql("orders", engine, index=False)
        with engine.begin() as connection:
            connection.exec_driver_sql(
                "CREATE SEQUENCE tickets; CREATE FUNCTION purge() RETURNS int LANGUAGE sql "
                "AS 'DELETE FROM orders; SELECT 1'"
            )
        yield url, engine


@pytest.fixture
def postgresql(postgresql_server, monkeypatch):
    url, engine = postgresql_server
    monkeypatch.setenv("SHOP", url)
    return engine


@pytest.mark.parametrize("query", READING + READING_ON_SQLITE)
def test_reading_queries_run_on_sqlite(sqlite_file, query):
    assert len(read_query(query, "SHOP")) == 3


@pytest.mark.parametrize("query", READING + READING_ON_POSTGRESQL)
def test_reading_queries_run_on_postgresql(postgresql, query):
    assert len(read_query(query, "SHOP")) == 3


@pytest.mark.parametrize("query", WRITING)
def test_no_query_changes_a_sqlite_file_or_adds_one(sqlite_file, query):
    before = sqlite_file.read_bytes()
    with pytest.raises(InputError, match=r"data\.query"):
        read_query(query, "SHOP")
    assert sqlite_file.read_bytes() == before
    assert list(sqlite_file.parent.iterdir()) == [sqlite_file]


@pytest.mark.parametrize("query", WRITING)
def test_no_query_changes_postgresql(postgresql, query):
    with pytest.raises(InputError, match=r"data\.query"):
        read_query(query, "SHOP")
    assert sa.inspect(postgresql).get_table_names() == ["orders"]
    pd.testing.assert_frame_equal(pd.read_sql("orders", postgresql), ORDERS)


@pytest.mark.parametrize("query", ["SELECT purge()", "SELECT nextval('tickets')"])
def test_postgresql_refuses_functions_that_write(postgresql, query):
    with pytest.raises(InputError, match="read-only transaction"):
        read_query(query, "SHOP")
    assert not pd.read_sql("SELECT is_called FROM tickets", postgresql).is_called[0]


@pytest.mark.parametrize("backend", ["mssql", "snowflake", "unheard_of"])
@pytest.mark.parametrize("query", [*WRITING, "SELECT 1 DROP TABLE orders", "", "SELECT 'a"])
def test_the_parser_alone_refuses_writing_where_no_connection_is_read_only(backend, query):
    with pytest.raises(InputError, match=r"data\.query"):
        check_reads_only(query, backend, read_only=False)


def test_the_parser_follows_the_databases_dialect():
    query = ";WITH c AS (SELECT TOP 5 [a;b] FROM t WITH (NOLOCK)) SELECT * FROM c"
    check_reads_only(query, "mssql", read_only=False)
    with pytest.raises(InputError, match="2 statements"):
        check_reads_only(query, "postgresql", read_only=False)


def test_a_sqlite_uri_is_opened_too(sqlite_file, monkeypatch):
    sqlite_file.rename("shop.db")
    monkeypatch.setenv("SHOP", "sqlite:///file:shop.db?uri=true&timeout=3")
    assert len(read_query("SELECT * FROM orders", "SHOP")) == 3


@pytest.mark.parametrize("url", ["sqlite:///shpo.db", "sqlite:///file:shpo.db?mode=rwc&uri=true"])
def test_a_mistyped_sqlite_path_creates_no_file(sqlite_file, monkeypatch, url):
    monkeypatch.setenv("SHOP", url)
    with pytest.raises((InputError, RunError), match="SHOP"):
        read_query("SELECT 1", "SHOP")
    assert list(sqlite_file.parent.iterdir()) == [sqlite_file]
