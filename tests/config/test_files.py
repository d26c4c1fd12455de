import subprocess
import sys

import pytest

from outsample.config.files import read_config
from outsample.core.errors import InputError

DATA = "data: {path: t.csv, target: y}\n"
ALIASES = "a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i},' * 9}]\n" for i in range(12))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_yaml_1_2_with_defaults_from_the_file(tmp_path, encoding):
    text = "data: {path: t.csv, target: año, positive: Yes}\ntracking:\n"
    text += "models: {m: {kind: ridge, params: {alpha: 1e-3}}}\n"
    (tmp_path / "churn.yaml").write_text(text, encoding=encoding)
    config = read_config(tmp_path / "churn.yaml")
    assert (config.name, config.folder) == ("churn", tmp_path)
    assert (config.data.target, config.data.positive) == ("año", "Yes")
    assert config.models["m"].params == {"alpha": 0.001}


@pytest.mark.parametrize("name", ["€", "prix_€", "µg", "°C", "£ 5", "年齢"])
def test_valid_utf_8_is_read_as_utf_8(tmp_path, name):
    (tmp_path / "c.yaml").write_text(f"data: {{path: t.csv, target: {name}}}", encoding="utf-8")
    assert read_config(tmp_path / "c.yaml").data.target == name


def test_a_no_break_space_may_stand_in_a_name_in_quotes_and_in_a_comment(tmp_path):
    text = "data: {path: t.csv, target: net\xa0price, drop: ['\xa0a']}  #\xa0pasted\xa0\n"
    (tmp_path / "c.yaml").write_text(text, encoding="utf-8")
    data = read_config(tmp_path / "c.yaml").data
    assert (data.target, data.drop) == ("net\xa0price", ["\xa0a"])


REFUSED = {
    "empty": ("", "expected keys and values"),
    "unclosed": (DATA + "models: [a\n", "invalid YAML at line 3"),
    "twice": (DATA + "seed: 1\nseed: 2\n", 'line 3.*duplicate key "seed"'),
    "python tag": (DATA + "seed: !!python/object/apply:os.getpid []\n", "invalid YAML at line 2"),
    "no such date": (DATA + "name: 2024-13-45\n", "invalid YAML"),
    "misspelled": (DATA + "sead: 1\n", 'Did you mean "seed"'),
    "folder": (DATA + "folder: /\n", 'unknown key "folder"'),
    "url": ("data: {query: q, url_env: 'sqlite:///x', target: y}", "not the URL itself.$"),
    "group": ("data: {path: p, target: y, group: true}", "data.group: .* or false"),
    "two tables": ("data: {path: p, query: q, target: y}", "not both"),
    "long": (DATA + "#" * 1_000_000, "limit of 1,000,000 bytes"),
    "deep": ("seed: " + "[" * 5000 + "]" * 5000, "limit of 20 levels"),
    "holds itself": ("seed: &a [*a]", "limit of 20 levels"),
    "pasted indent": ("data:\n\xa0\xa0target: y", r"line 2, column 1 .* no-break space \(U\+00A0"),
    "pasted after a key": (DATA + "seed:\xa01\n", "line 2, column 6 .* no-break space"),
    "pasted in params": (
        DATA + "models: {m: {kind: tree, params: {a: 1,\u202fb: 2}}}",
        "narrow no-break space",
    ),
    "aliases": (ALIASES, "limit of 200,000 values"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_bad_config_gets_one_line_that_names_the_file(tmp_path, name):
    text, message = REFUSED[name]
    (tmp_path / "c.yaml").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=rf"^c\.yaml: .*{message}") as error:
        read_config(tmp_path / "c.yaml")
    assert "\n" not in str(error.value)


def test_reading_a_config_imports_no_heavy_library():
    script = "import sys, outsample.config.files; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"sklearn", "prefect", "mlflow", "duckdb"}.isdisjoint(modules)
