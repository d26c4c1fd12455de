import pytest

from outsample.cli.main import main

BAD = {
    "empty.csv": (b"", "is empty"),
    "header.csv": (b"x,y\n", "no rows"),
    "one.csv": (b"x,y\n1.5,a\n2.5,a\n", "single class"),
    "long.csv": (b"x,y\n1,a\n2,b,3\n4,a\n", "line 3 has 3 cells"),
    "short.csv": (b"x;z;y\n1,5;2;a\n2,5;b\n4,5;1;a\n", "line 3 has 2"),
    "commas.csv": (b"x;z;y\n1,5;2,5;0,5\n2,5;1,5;3,5;4\n4,5;1,5;0,5\n", "line 3 has 4"),
    "quote.csv": (b'x,y\n1,a\n2,"b\n4,a\n', "line 3"),
    "infinite.csv": (b"x,y\n1.5,a\n-inf,b\n4,a\n", '(line 3) holds "-inf"'),
    "twice.csv": (b"x,x,y\n1,2,a\n3,4,b\n", 'more than one column is called "x"'),
    "spaces.csv": (b"x z y\n1.5 2 a\n2.5 b\n3.5 4 b\n", "line 3 has 2"),
    "column.csv": (b"y\na\nb\n", "Export it as CSV"),
    "binary.csv": (bytes(range(256)) * 3 + b"\x81", "a binary file"),
    "cut.csv.gz": (b"\x1f\x8b\x08\x00", "cannot be read"),
    "corrupt.xlsx": (b"PK\x03\x04 and no more", "corrupt"),
    "corrupt.parquet": (b"PAR1 and no more", "Parquet"),
    "corrupt.feather": (b"ARROW1 and no more", "Feather"),
    "corrupt.zip": (b"PK\x03\x04 and no more", "cannot be unpacked"),
    "corrupt.dta": (b"<stata_dta> and no more", "Stata"),
    "corrupt.sav": (b"$FL2 and no more", "SPSS"),
    "empty.sas7bdat": (b"", "SAS"),
    "cut.jsonl": (b'{"x": 1, "y": "a"}\n{"x": 2, "y', "line 2 is not JSON"),
    "lists.jsonl": (b"[1, 2]\n", "line 1 is not a JSON object"),
    "twice.jsonl": (b'{"y": 1, "y": 2}\n', "line 1: duplicate column name"),
    "short.arff": (b"@attribute x real\n@attribute y {a,b}\n@data\n1,a\n2\n", "line 5 should"),
    "level.arff": (b"@attribute x real\n@attribute y {a,b}\n@data\n1,c\n", "line 4 should"),
    "nested.arff": (b"@relation r\n@attribute bag relational\n", "line 2 declares no"),
    "invalid.yaml": (b"data: [\n", "invalid YAML"),
}


@pytest.mark.parametrize("name", BAD)
def test_bad_input_gets_one_clear_line_and_exit_2(tmp_path, monkeypatch, capsys, name):
    content, cause = BAD[name]
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_bytes(content)
    assert main(["run", name, "--target", "y", "--no-track"]) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert err.startswith(f"outsample: {name}: ")
    assert cause in err
