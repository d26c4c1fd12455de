import json
import shlex
from pathlib import Path

import pandas as pd
import pytest

from outsample.cli.advice import as_flags
from outsample.cli.main import main
from outsample.config.files import read_config
from outsample.config.overrides import parse_override
from tests.data.tables import noise

CONFIG = """
data: {path: t.csv, target: y}
models:
  a: {kind: tree, params: &shared {max_depth: 2}}
  b: {kind: forest, params: *shared}
methods: [kfold, bootstrap]
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    noise(y=[">50K", "<=50K"] * 30, z=[1.5, 2.5, 4] * 20).to_csv("t.csv", index=False)
    Path("c.yaml").write_text(CONFIG)


def with_set(*settings):
    return read_config(Path("c.yaml"), [parse_override(each) for each in settings])


@pytest.mark.parametrize("source", [["t.csv", "--target", "y"], ["c.yaml"]])
def test_set_works_with_a_config_and_without(source, capsys):
    flags = ["--set", "data.positive=>50K", "--set", "data.features=[z]", "--json"]
    assert main(["check", *source, *flags, "--set", "methods=loo"]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert (summary["data"]["positive"], summary["data"]["features"]) == (">50K", ["z"])
    assert list(summary["methods"]) == ["loo"]


def test_a_nested_key_changes_nothing_else():
    config = with_set("models.a.params.ccp_alpha=1e-3", "methods.kfold.folds=3", "gate.at_least=.5")
    assert config.models["a"].params == {"max_depth": 2, "ccp_alpha": 0.001}
    assert config.models["b"].params == {"max_depth": 2}
    assert (config.methods["kfold"].folds, list(config.methods)) == (3, ["kfold", "bootstrap"])
    assert config.gate.at_least == 0.5


@pytest.mark.parametrize(
    ("key", "typed", "value"),
    [
        ("sheet", "01", "01"),
        ("sheet", "a: b # c=d", "a: b # c=d"),
        ("target", "1.10", "1.10"),
        ("separator", "|", "|"),
        ("separator", "~", "~"),
        ("separator", " ", " "),
        ("separator", r"\t", "\t"),
        ("decimal", ",", ","),
        ("header", "false", False),
        ("header_row", "3", 3),
        ("group", "false", False),
        ("test", "0.2", 0.2),
        ("test", "new.csv", "new.csv"),
        ("test", "null", None),
        ("missing", "[-1, 'n, a']", ["-1", "n, a"]),
    ],
)
def test_a_value_means_what_was_typed(key, typed, value):
    assert getattr(with_set(f"data.{key}={typed}").data, key) == value


def test_flags_may_supply_what_a_config_lacks():
    Path("c.yaml").write_text("models: [tree]")
    assert main(["check", "c.yaml", "--target", "y", "--set", "data.path=t.csv"]) == 0


def test_init_writes_what_was_set(capsys):
    settings = ["--set", "data.target=y", "--set", "models.tree.params.max_depth=3"]
    assert main(["init", "t.csv", *settings]) == 0
    Path("new.yaml").write_text(capsys.readouterr().out)
    assert read_config(Path("new.yaml")).models["tree"].params == {"max_depth": 3}


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("positive=yes", '--set: unknown key "positive". Did you mean "data.positive"?'),
        ("dta.sheet=A", '--set: unknown key "dta.sheet". Did you mean "data.sheet"?'),
        ("data.shet=A", 'data: unknown key "shet". Did you mean "sheet"?'),
        ("folder=/", '--set: unknown key "folder"'),
        ("data.sheet", "--set takes KEY=VALUE"),
        ("data.sheet=", "--set data.sheet: no value"),
        ("data.drop=[a", "--set data.drop: invalid YAML"),
        ("data.target.x=1", "--set data.target.x: target has no keys under it"),
        ("models.c.trials=3", '--set models.c.trials: there is no "c" in models'),
        ("seed=many", "seed: should be a valid integer"),
    ],
)
def test_a_mistake_is_named_and_not_blamed_on_the_file(setting, message, capsys):
    assert main(["check", "c.yaml", "--set", setting]) == 2
    assert capsys.readouterr().err.startswith(f"outsample: {message}")


def test_the_flag_that_an_error_gives_mends_it(capsys):
    with pd.ExcelWriter("t.xlsx") as book:
        for name in ("Old", "New rows"):
            noise().to_excel(book, sheet_name=name, index=False)
    command = ["check", "t.xlsx", "--target", "y"]
    assert main(command) == 2
    assert "Choose one with --set data.sheet=NAME." in capsys.readouterr().err
    assert main([*command, "--set", "data.sheet=New row"]) == 2
    flag = capsys.readouterr().err.rpartition("Then use ")[2].removesuffix(".\n")
    assert main([*command, *shlex.split(flag)]) == 0


def test_findings_give_flags_only_to_a_user_with_no_config(capsys):
    noise(y=[3, 4, 5] * 20).to_csv("t.csv", index=False)
    assert main(["check", "t.csv", "--target", "y"]) == 0
    assert "use --set data.task=regression." in " ".join(capsys.readouterr().out.split())
    assert main(["check", "c.yaml"]) == 0
    assert "set task: regression." in " ".join(capsys.readouterr().out.split())


@pytest.mark.parametrize(
    ("message", "reworded"),
    [
        (
            'data.csv: data.target: no column "data.task".',
            'data.csv: --target: no column "data.task".',
        ),
        ("Leave it out with data.drop (--drop).", "Leave it out with --drop."),
        ("If so, set data.missing: [-9] (--missing=-9).", "If so, use --missing=-9."),
        ("(data.group: false undoes this)", "(--group=false undoes this)"),
        ("With data.group set, they are one.", "With --group, they are one."),
        ('Set data.decimal to "." or ",".', "Use --set data.decimal=. or --set data.decimal=,."),
        ("Name some in data.features.", "Name some in --set 'data.features=[COL, COL]'."),
        ("Set stratify: true.", "Use --set methods.NAME.stratify=true."),
        ("a.csv: data.test: 5 of its rows", "a.csv: data.test: 5 of its rows"),
        ("no such file: /data.time/my-data.sheet", "no such file: /data.time/my-data.sheet"),
    ],
)
def test_keys_in_a_message_become_flags(message, reworded):
    assert as_flags(message) == reworded
