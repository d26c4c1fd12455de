import json

from outsample.cli.main import main
from tests.data.tables import noise


def test_check_tells_each_columns_use_the_findings_and_the_fits(tmp_path, capsys):
    noise(n=range(60)).to_csv(tmp_path / "t.csv", index=False)
    command = [
        "check",
        str(tmp_path / "t.csv"),
        "--target",
        "y",
        "--model",
        "tree",
        "--method",
        "loo",
    ]
    assert main(command) == 0
    text = " ".join(capsys.readouterr().out.split())
    for part in (
        "60 rows, 1 feature",
        '"yes" is positive',
        "n number 0 60 left out",
        "60 fits in all",
    ):
        assert part in text

    assert main([*command, "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert [each["role"] for each in summary["columns"]] == ["feature", "target", "left out"]
    assert [each["code"] for each in summary["findings"]] == ["column_left_out"]
    assert summary["fits"] == 60


def test_names_print_as_text(tmp_path, capsys):
    noise().rename(columns={"x": "[red]\x1b[2J"}).to_csv(tmp_path / "t.csv", index=False)
    assert main(["check", str(tmp_path / "t.csv"), "--target", "y"]) == 0
    assert r"[red]\x1b[2J" in capsys.readouterr().out


def test_a_table_sorted_by_class_gains_nothing_from_its_row_counter(tmp_path, capsys):
    table = noise(200).sort_values("y")
    values = []
    for each in (table, table.assign(n=range(200))):
        each.to_csv(tmp_path / "t.csv", index=False)
        flags = ["--target", "y", "--model", "tree", "--no-track", "--json", "--jobs", "1"]
        assert main(["run", str(tmp_path / "t.csv"), *flags]) == 0
        values.append([row["value"] for row in json.loads(capsys.readouterr().out)["estimates"]])
    assert values[0] == values[1]
    assert values[0][0] < 0.65
