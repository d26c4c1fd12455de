import gzip
import sqlite3
from contextlib import closing

import numpy as np
import openpyxl
import pandas as pd
import pytest
import sqlalchemy as sa

from outsample.config.data import DataConfig
from outsample.core.errors import InputError, RunError
from outsample.data.sources import read_file
from tests import servers
from tests.data.tables import TABLE, assert_is_the_table, loaded, noise

CSV = TABLE.to_csv(index=False, lineterminator="\n")
GERMAN = TABLE.to_csv(index=False, sep=";", decimal=",", date_format="%d.%m.%Y")


SAVED_AS = {
    "clean": CSV.encode(),
    "byte-order mark": CSV.encode("utf-8-sig"),
    "windows": CSV.replace("\n", "\r\n").encode("cp1252"),
    "utf-16 with tabs": TABLE.to_csv(index=False, sep="\t").encode("utf-16"),
    "old mac": CSV.replace("\n", "\r").encode(),
    "bars": TABLE.to_csv(index=False, sep="|").encode(),
    "german": GERMAN.encode(),
    "german thousands": GERMAN.replace("1234,5", "1.234,5").encode(),
    "thousands": CSV.replace("1234.5", '"$1,234.5"').encode(),
    "title": f"Churn report\n\n{CSV}".encode(),
    "title over decimal commas": f"Report, May\n{GERMAN}".encode(),
    "totals": f"{CSV}Total,,,\n".encode(),
    "padded title": f"churn;;;\n;;;\n{GERMAN}".encode(),
    "comments": f"# exported, with care\n# target: churn\n{CSV}".encode(),
    "details": f"Exported by,Ana\nTarget,churn\n\n{CSV}".encode(),
    "separator line": f"sep=;\n{GERMAN}".encode(),
    "empty rows and columns": (CSV.replace("\n", ",,\n\n") + ",,,,,\n").encode(),
    "spaces": CSV.replace(", ", "~").replace(",", " , ").replace("~", ", ").encode(),
    "capital names": CSV.replace("size,town,day,churn", "SIZE,Town,Day,CHURN").encode(),
    "label case": CSV.replace(",no\n", ",NO\n", 1).encode(),
    "aligned": TABLE.to_string(index=False).encode(),
    "aligned with blanks": TABLE.to_string(index=False, na_rep="").encode(),
    "aligned under a title": f"Churn report\n\n{TABLE.to_string(index=False)}".encode(),
    "spaces and quotes": TABLE.to_csv(index=False, sep=" ", na_rep="NA").encode(),
    "missing spellings": CSV.replace("\n,", "\nN/A,").replace(",,", ",?,").encode(),
}


@pytest.mark.parametrize("name", SAVED_AS)
def test_a_file_as_people_save_it_gives_the_clean_result(tmp_path, name):
    path = tmp_path / "table [1].csv"
    path.write_bytes(SAVED_AS[name])
    assert_is_the_table(loaded(path, "churn"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("sign", ["£", "€", "¥"])
def test_a_currency_sign_is_read_in_every_encoding(tmp_path, encoding, sign):
    fees = np.arange(60) % 17 * 35
    noise(fee=[f"{sign}{fee}" for fee in fees]).to_csv(
        tmp_path / "t.csv", index=False, encoding=encoding
    )
    assert list(loaded(tmp_path / "t.csv").X.fee) == list(fees)


def test_text_in_another_encoding_is_refused(tmp_path):
    noise(town=["東京、港区", "大阪"] * 30).to_csv(tmp_path / "t.csv", encoding="shift_jis")
    with pytest.raises(InputError, match="Save it as UTF-8"):
        loaded(tmp_path / "t.csv")


def test_quoted_text_may_hold_line_breaks_and_separators(tmp_path):
    table = noise(300, note=["one\n\ntwo; 3,4;", 'a "b"|c\td'] * 150)
    table.to_csv(tmp_path / "t.csv", index=False)
    assert loaded(tmp_path / "t.csv").X.note.tolist() == table.note.tolist()


def test_a_list_in_a_cell_does_not_decide_the_separator(tmp_path):
    noise(tools=["R;SQL;C;Go;Lisp", "R;C"] * 30).to_csv(tmp_path / "t.csv", index=False)
    assert loaded(tmp_path / "t.csv").features == ["x", "tools"]


def test_the_separator_can_be_given(tmp_path):
    TABLE.to_csv(tmp_path / "t.txt", sep=" ", index=False, na_rep="NA")
    assert_is_the_table(loaded(tmp_path / "t.txt", "churn", separator=" "))


def test_bytes_and_sparse_columns_in_a_frame():
    dataset = loaded(noise(blob=[b"\xff", b"a"] * 30, z=pd.arrays.SparseArray([0, 1.5] * 30)))
    assert (dataset.X.blob.nunique(), dataset.X.z.sum()) == (2, 45)


def test_gzip(tmp_path):
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(GERMAN.encode("cp1252")))
    assert_is_the_table(loaded(tmp_path / "t.csv.gz", "churn"))


def test_parquet_as_a_file_and_as_a_folder(tmp_path):
    TABLE.to_parquet(tmp_path / "t.parquet")
    assert_is_the_table(loaded(tmp_path / "t.parquet", "churn"))
    (tmp_path / "parts").mkdir()
    TABLE[:4].to_parquet(tmp_path / "parts/0.parquet")
    TABLE[4:].to_parquet(tmp_path / "parts/1.parquet")
    (tmp_path / "parts/_SUCCESS").touch()
    assert_is_the_table(loaded(tmp_path / "parts", "churn"))


def test_a_partition_is_a_column(tmp_path):
    noise().to_parquet(tmp_path / "parts", partition_cols=["y"])
    assert loaded(tmp_path / "parts").classes == ("no", "yes")


def test_the_sheet_that_holds_the_target_is_read(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"notes": ["see the next sheet"]}).to_excel(book, sheet_name="Notes")
        TABLE.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
    assert_is_the_table(loaded(tmp_path / "t.xlsx", "churn"))
    assert_is_the_table(loaded(tmp_path / "t.xlsx", "churn", header_row=3))


def test_two_sheets_with_the_target_need_the_setting(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        TABLE[:3].to_excel(book, sheet_name="Old", index=False)
        TABLE.to_excel(book, sheet_name="New", index=False)
    with pytest.raises(InputError, match=r'"Old" and "New".*data\.sheet'):
        loaded(tmp_path / "t.xlsx", "churn")
    assert_is_the_table(loaded(tmp_path / "t.xlsx", "churn", sheet="new"))


NOTES = {
    "codebook": pd.DataFrame({"column": ["churn", "x", "z"], "meaning": ["left", "size", "age"]}),
    "summary": pd.DataFrame({"churn": ["no", "yes", "all"], "rows": [31, 29, 60]}),
    "units": pd.DataFrame({"x": ["cm"], "churn": ["yes or no"], "z": ["years"]}),
}


@pytest.mark.parametrize("kind", NOTES)
def test_a_sheet_that_describes_the_data_is_passed_over(tmp_path, kind):
    table = noise(z=[1.5, 2.5] * 30).rename(columns={"y": "churn"})
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        NOTES[kind].to_excel(book, sheet_name="About", index=False)
        table.to_excel(book, sheet_name="Rows", index=False)
    assert loaded(tmp_path / "t.xlsx", "churn").X.equals(table[["x", "z"]])


def test_a_short_sheet_with_the_same_columns_may_be_the_data(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        noise(200).to_excel(book, sheet_name="Last year", index=False)
        noise(10).to_excel(book, sheet_name="This year", index=False)
    with pytest.raises(InputError, match=r"data\.sheet"):
        loaded(tmp_path / "t.xlsx")


def test_a_sheet_with_a_far_corner_is_refused_before_it_is_read(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "y", 1
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="past the limit of 100,000,000 cells"):
        loaded(tmp_path / "t.xlsx")


def test_header_row_skips_a_table_above(tmp_path):
    (tmp_path / "t.csv").write_text(f"a,b,c,churn\n1,2,3,4\n\n{CSV}", encoding="utf-8")
    assert_is_the_table(loaded(tmp_path / "t.csv", "churn", header_row=4))


def test_a_misspelled_target_under_a_title_gets_a_suggestion(tmp_path):
    (tmp_path / "t.csv").write_text(f"Report\n{CSV}", encoding="utf-8")
    with pytest.raises(InputError, match=r'no column "chrun"\. Did you mean "churn"'):
        loaded(tmp_path / "t.csv", "chrun")


def test_a_query_reads_its_url_from_the_environment(tmp_path, monkeypatch):
    with closing(sqlite3.connect(tmp_path / "t.db")) as database:
        TABLE.to_sql("t", database, index=False)
    monkeypatch.setenv("WAREHOUSE", f"sqlite:///{tmp_path / 't.db'}")
    query = "SELECT * FROM t WHERE churn NOT LIKE '% :x'"
    dataset = loaded(None, "churn", path=None, query=query, url_env="WAREHOUSE")
    assert_is_the_table(dataset)
    assert dataset.source == "query"
    with pytest.raises(InputError, match=r"data\.query failed \(no such table: u\)"):
        loaded(None, "churn", path=None, query="SELECT * FROM u", url_env="WAREHOUSE")


def test_postgresqls_types_are_read_with_or_without_a_driver_in_the_url(monkeypatch):
    with servers.postgres() as url:
        engine = sa.create_engine(url, poolclass=sa.NullPool)
        TABLE.to_sql("t", engine, index=False)
        query = "SELECT size::numeric, town, day::date, churn FROM t WHERE churn LIKE '%';"
        for scheme in ("postgresql", "postgresql+psycopg2"):
            monkeypatch.setenv("WAREHOUSE", f"{scheme}://{url.partition('://')[2]}")
            assert_is_the_table(loaded(None, "churn", path=None, query=query, url_env="WAREHOUSE"))


@pytest.mark.parametrize("url", ["nodriver://me:hunter2@/db", "me:hunter2", "sqlite:////no/hunter"])
def test_a_bad_url_is_not_echoed(monkeypatch, url):
    monkeypatch.setenv("WAREHOUSE", url)
    with pytest.raises((InputError, RunError), match="WAREHOUSE") as error:
        loaded(None, path=None, query="SELECT 1", url_env="WAREHOUSE")
    assert "hunter" not in str(error.value)


def test_tables_that_scikit_learn_ships():
    assert loaded("sklearn:iris", "target").classes == ("setosa", "versicolor", "virginica")
    assert loaded("sklearn:diabetes", "target").task == "regression"
    with pytest.raises(InputError, match='Did you mean "wine"'):
        loaded("sklearn:whine", "target")


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
def test_too_many_cells_are_refused(tmp_path, monkeypatch, name):
    noise().to_csv(tmp_path / "t.csv", index=False)
    noise().to_parquet(tmp_path / "t.parquet")
    monkeypatch.setattr("outsample.data.table.MAX_CELLS", 100)
    with pytest.raises(InputError, match="past the limit of 100 cells"):
        loaded(tmp_path / name)


def test_the_byte_limit_counts_unpacked_bytes(tmp_path, monkeypatch):
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(b"x,y\n" * 10_000))
    monkeypatch.setattr("outsample.data.archives.MAX_TABLE_BYTES", 1_000)
    with pytest.raises(InputError, match="limit of 1,000 bytes"):
        loaded(tmp_path / "t.csv.gz")


def test_a_column_that_the_first_parquet_file_lacks_or_leaves_empty_is_kept(tmp_path):
    noise(30, late=None).to_parquet(tmp_path / "0.parquet")
    noise(30, late=[0.5, 2] * 15, new=["a", "b"] * 15).to_parquet(tmp_path / "1.parquet")
    assert loaded(tmp_path).X.count().to_dict() == {"x": 60, "late": 30, "new": 30}


def test_a_name_may_start_with_a_tilde(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "~old.csv").write_text(CSV, encoding="utf-8")
    assert_is_the_table(loaded("~old.csv", "churn"))


LONG = [f'{i},"name {i % 7}, ""jr""",{i % 2}' for i in range(400)]


@pytest.mark.parametrize(
    ("odd_line", "rows"),
    [
        ("9,plain,1", 401),
        ("", 400),
        (",,", 400),
        ('9,"two\nlines",1', 401),
        ('9, "spaced, quoted",1', 401),
        ("9,spare,1,", 401),
    ],
)
def test_a_long_file_is_read_like_a_short_one_whatever_lies_far_down(tmp_path, odd_line, rows):
    def read(lines):
        (tmp_path / "long.csv").write_text("\n".join(["A title", "a,b,y", *lines, "", ""]))
        return read_file("long.csv", DataConfig(target="y"), tmp_path)

    table, short = read([*LONG[:300], odd_line, *LONG[300:]]), read([LONG[0], odd_line, LONG[1]])
    assert len(table) == rows and table.lines[-1] == 403 + odd_line.count("\n")
    for name, cells in short.columns.items():
        assert table.columns[name][0] == cells[0]
        assert rows == 400 or table.columns[name][300] == cells[1]


@pytest.mark.parametrize("line", ["9,1", '9,"a"b,1', '9,"open,1'])
def test_a_broken_line_far_down_is_named(tmp_path, line):
    (tmp_path / "long.csv").write_text("\n".join(["a,b,y", *LONG, line]))
    with pytest.raises(InputError, match="line 402"):
        read_file("long.csv", DataConfig(target="y"), tmp_path)
