import re

from outsample.cli.main import main
from outsample.config.files import read_config
from tests.data.tables import noise

TARGET = "left: [yes, #no]"


def test_the_printed_config_checks_as_its_flags_do(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    table = noise(y=["1 a", "true"] * 30, shop=list("abcdef") * 10, n=range(60))
    table.rename(columns={"y": TARGET}).to_csv("t.csv", index=False)
    flags = ["t.csv", "--target", TARGET, "--group", "shop", "--missing=-200", "--seed", "3"]
    assert main(["init", *flags]) == 0
    text = capsys.readouterr().out
    (tmp_path / "t.yaml").write_text(text)

    assert main(["check", "t.yaml", "--json"]) == 0
    from_config = capsys.readouterr().out
    assert main(["check", *flags, "--json"]) == 0
    assert from_config == capsys.readouterr().out

    settings = text[text.index("name:") :]
    (tmp_path / "t.yaml").write_text(re.sub(r"(?m)^( *)# ", r"\1", settings))
    config = read_config(tmp_path / "t.yaml")
    assert (config.seed, config.data.missing, config.data.test) == (3, ["-200"], 0.2)
