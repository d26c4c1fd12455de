"""Formats other than text and workbooks, each written with its usual writer."""

import bz2
import gzip
import pickle
import sqlite3
import tarfile
import tracemalloc
from contextlib import closing
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import arff
import numpy as np
import pandas as pd
import pyreadstat
import pytest

from outsample.core.errors import InputError
from outsample.data.formats import table_name
from tests.data.tables import TABLE, assert_is_the_table, loaded, noise


def write_arff(table, path):
    def declared(column):
        return "NUMERIC" if column.dtype.kind in "if" else sorted(set(column.dropna().map(str)))

    attributes = [(name, declared(column)) for name, column in table.items()]
    if "day" in table:
        attributes[2] = ("day", "STRING")
    rows = table.astype(object).where(table.notna(), None).to_numpy().tolist()
    text = arff.dumps({"relation": "some rows", "attributes": attributes, "data": rows})
    # This writer knows no dates, which Weka declares so.
    path.write_text(text.replace("day STRING", "day DATE 'yyyy-MM-dd HH:mm:ss'"), encoding="utf-8")


def write_json_lines(table, path):
    table.to_json(path, orient="records", lines=True, date_format="iso")


WRITERS = {
    "t.arff": write_arff,
    "t.dta": lambda table, path: table.to_stata(path, write_index=False, version=118),
    "t.sav": pyreadstat.write_sav,
    "t.zsav": lambda table, path: pyreadstat.write_sav(table, path, compress=True),
    "t.sas7bdat": pyreadstat.write_sas7bdat,
    "t.xpt": pyreadstat.write_xport,
    "t.jsonl": write_json_lines,
    "t.ndjson.gz": write_json_lines,
    "t.feather": pd.DataFrame.to_feather,
    "t.parquet": pd.DataFrame.to_parquet,
    "t.csv.zip": lambda table, path: table.to_csv(path, index=False),
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_the_clean_result(tmp_path, name):
    WRITERS[name](TABLE, tmp_path / name)
    assert_is_the_table(loaded(tmp_path / name, "churn"))
    assert table_name(Path(name)) == "t"


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_may_hold_the_test_set(tmp_path, name):
    table = noise()
    table[:40].to_csv(tmp_path / "train.csv", index=False)
    WRITERS[name](table[40:].reset_index(drop=True), tmp_path / name)
    dataset = loaded(tmp_path / "train.csv", test=str(tmp_path / name))
    assert (dataset.test_rows, list(dataset.X.x)) == (20, list(table.x))
    assert [dataset.classes[code] for code in dataset.y] == list(table.y)


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("limit", ["MAX_CELLS", "MAX_TABLE_BYTES"])
def test_the_limits_hold_for_each_format(tmp_path, monkeypatch, name, limit):
    WRITERS[name](noise(), tmp_path / name)
    readers = ["archives", "columnar", "json_lines", "labelled", "weka"]
    for module in ["table", "labelled"] if limit == "MAX_CELLS" else readers:
        monkeypatch.setattr(f"outsample.data.{module}.{limit}", 100)
    with pytest.raises(InputError, match="limit of 100 "):
        loaded(tmp_path / name)


def test_a_gzip_file_past_the_limit_is_refused_without_being_held(tmp_path, monkeypatch):
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(b"x,y\n" * 6_000_000, 1))
    monkeypatch.setattr("outsample.data.archives.MAX_TABLE_BYTES", 20_000_000)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="limit of 20,000,000 bytes"):
            loaded(tmp_path / "t.csv.gz")
        assert tracemalloc.get_traced_memory()[1] < 2_000_000
    finally:
        tracemalloc.stop()


def test_an_old_spss_portable_file(tmp_path):
    pyreadstat.write_por(noise().rename(columns=str.upper), tmp_path / "t.por")
    assert list(loaded(tmp_path / "t.por").X.X) == pytest.approx(list(noise().x))


CODED = pd.DataFrame(
    {"job": [1, 2, 3, 9] * 15, "age": [*range(20, 78, 2), 99] * 2, "y": [1, 2] * 30}
)
LABELS = {
    "job": {1: "cook", 2: "nurse", 9: "Refused"},
    "age": {99: "Refused"},
    "y": {1: "yes", 2: "no"},
}


@pytest.mark.parametrize("name", ["t.sav", "t.dta"])
def test_codes_get_their_labels_unless_few_have_one(tmp_path, name):
    write = pyreadstat.write_sav if name == "t.sav" else pyreadstat.write_dta
    write(CODED, tmp_path / name, variable_value_labels=LABELS)
    dataset = loaded(tmp_path / name)
    assert list(dataset.X.job[:4]) == ["cook", "nurse", "3", "Refused"]
    assert list(dataset.X.age) == list(CODED.age)
    assert dataset.classes[dataset.positive] == dataset.classes[dataset.y[0]] == "yes"
    for missing in (["refused"], [9, 99]):
        assert loaded(tmp_path / name, missing=missing).X.isna().sum().tolist() == [15, 2]
    assert list(loaded(tmp_path / name, task="regression").y) == list(CODED.y)


@pytest.mark.parametrize("catalog", ["t.sas7bcat", "formats.sas7bcat"])
@pytest.mark.parametrize("sas_format", ["JOBS", "JOBS8."])
def test_sas_labels_come_from_the_catalog_beside_the_table(tmp_path, catalog, sas_format):
    # ReadStat's C library wrote it, with the labels of LABELS["job"] as the format JOBS.
    packed = Path(__file__).with_name("jobs.sas7bcat.gz").read_bytes()
    (tmp_path / catalog).write_bytes(gzip.decompress(packed))
    pyreadstat.write_sas7bdat(CODED, tmp_path / "t.sas7bdat", variable_format={"job": sas_format})
    both = {name: (tmp_path / name).read_bytes() for name in ("t.sas7bdat", catalog)}
    for path in (tmp_path / "t.sas7bdat", zipped(tmp_path, both)):
        assert list(loaded(path).X.job[:4]) == ["cook", "nurse", "3", "Refused"]


def test_what_spss_declares_missing_is_missing(tmp_path):
    pyreadstat.write_sav(CODED, tmp_path / "t.sav", missing_ranges={"age": [99]})
    assert loaded(tmp_path / "t.sav").X.age.isna().sum() == 2


def test_arff_as_weka_allows_it(tmp_path):
    header = (
        "% a comment\n@RELATION two words\n@attribute\t'it\\'s size'\tinteger\n"
        "@attribute grade{ '3' , '1'} % codes\n@attribute y {no,yes}\n@DATA\n"
    )
    (tmp_path / "t.arff").write_text(header + "1.5, 1, yes\n% aside\n{0 2.5}\n{2 yes}\n?,?,no\n")
    dataset = loaded(tmp_path / "t.arff")
    np.testing.assert_array_equal(dataset.X["it's size"], [1.5, 2.5, 0, np.nan])
    assert list(dataset.X.grade[:3]) == ["1", "3", "3"]
    assert list(dataset.y) == [1, 0, 1, 0]


def test_json_lines_may_nest_and_lack_keys(tmp_path):
    lines = ['{"y": true, "home": {"rooms": 3}}', "", '{"y": false, "home": {"rooms": "n/a"}}']
    (tmp_path / "t.jsonl").write_text("\n".join([*lines, '{"home": {"rooms": 1.5}, "y": true}']))
    np.testing.assert_array_equal(loaded(tmp_path / "t.jsonl").X["home.rooms"], [3, np.nan, 1.5])


def zipped(folder, members):
    with ZipFile(folder / "t.zip", "w", ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return folder / "t.zip"


def test_notes_and_hidden_files_in_a_zip_are_passed_over(tmp_path):
    others = ["set/", "set/README.txt", "set/fields.txt", "set/t.names", "__MACOSX/set/._t.parquet"]
    members = dict.fromkeys(others, "") | {"set/t.parquet": TABLE.to_parquet()}
    assert_is_the_table(loaded(zipped(tmp_path, members), "churn"))


def test_a_zip_with_two_tables_names_them(tmp_path):
    with pytest.raises(InputError, match=r'one table, but it holds "a\.csv" and "b\.csv"'):
        loaded(zipped(tmp_path, {"a.csv": "", "b.csv": ""}))


def write_sqlite(path):
    with closing(sqlite3.connect(path)) as database:
        TABLE.to_sql("t", database)


def write_tar(path):
    with tarfile.open(path, "w:gz") as archive:
        archive.add(__file__, "t.csv")


UNREAD = {
    "t.json": (noise().to_json, "a JSON document"),
    "t.rds": (lambda path: path.write_bytes(gzip.compress(b"X\n")), "an R data file"),
    "t.xls": (lambda path: path.write_bytes(b"\xd0\xcf\x11\xe0"), "Excel 97"),
    "t.csv.bz2": (lambda path: path.write_bytes(bz2.compress(b"x,y")), "a bzip2 file"),
    "t.tar.gz": (write_tar, "a tar archive"),
    "t.db": (write_sqlite, "SQLite"),
    "pickle": (lambda path: path.write_bytes(pickle.dumps(TABLE)), "a Python pickle"),
    "parquet.csv": (TABLE.to_parquet, r"a Parquet file\. Name it \.parquet"),
    "json.txt": (lambda path: write_json_lines(TABLE, path), r"name it \.jsonl"),
}


@pytest.mark.parametrize("name", UNREAD)
def test_a_format_that_is_not_read_is_named(tmp_path, name):
    write, message = UNREAD[name]
    write(tmp_path / name)
    with pytest.raises(InputError, match=message):
        loaded(tmp_path / name, "churn")
