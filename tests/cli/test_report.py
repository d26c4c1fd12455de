import pytest

from outsample.cli.main import main
from tests.sample_results import evaluate


def test_it_writes_the_stored_report(store, outsample, tmp_path):
    logged = evaluate("lda").log(store=store.location.file)
    done = outsample("report", logged.run_id)
    assert (done.returncode, done.stderr) == (0, "")
    assert (tmp_path / done.stdout.strip()).read_text() == logged.to_html()


@pytest.mark.parametrize(("name", "fix"), [("table.csv", ".html"), ("no/r.html", "no folder")])
def test_a_slip_in_the_file_name_overwrites_nothing(name, fix, tmp_path, capsys):
    (tmp_path / "table.csv").write_text("a,y")
    with pytest.raises(SystemExit, match="2"):
        main(["report", "abcdef12", "-o", str(tmp_path / name)])
    assert fix in capsys.readouterr().err
    assert (tmp_path / "table.csv").read_text() == "a,y"
