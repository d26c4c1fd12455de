import pytest

from outsample.core.errors import InputError
from outsample.tracking.layout import key
from outsample.tracking.location import locate


def test_the_flag_beats_the_config_which_beats_the_variable(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    assert locate(None, None).file == tmp_path / "mlruns" / "mlflow.db"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "http://variable")
    assert locate(None, None).uri == "http://variable"
    assert locate(None, "http://config").uri == "http://config"
    assert locate("http://flag", "http://config").uri == "http://flag"


@pytest.mark.parametrize("given", ["runs", "runs/mlflow.db", "sqlite:///runs/mlflow.db"])
def test_a_folder_a_file_and_a_uri_name_the_same_store(given, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    assert str(locate(given)) == f"sqlite:///{tmp_path}/runs/mlflow.db"
    assert locate(given).artifacts == tmp_path / "runs" / "artifacts"


@pytest.mark.parametrize(
    ("uri", "shown"),
    [
        ("http://ann:hunter2@host:5000", "http://ann@host:5000"),
        ("https://hunter2hunter2hunter2hunter2@host", "https://@host"),
        ("https://host/mlflow?api_key=hunter2", "https://host/mlflow?api_key"),
        ("postgresql://ann:hun%40ter2@host/db", "postgresql://ann@host/db"),
        ("postgresql://ann:h/u@nter2@host/db", "postgresql://ann@host/db"),
        ("postgresql://host/db?password=hunter2&user=a", "postgresql://host/db?password&user=a"),
        ("postgresql://host/db?sslpassword=hunter2", "postgresql://host/db?sslpassword"),
        ("mssql:///?odbc_connect=UID%3Da%3BPWD%3Dhunter2", "mssql:///?odbc_connect"),
        ("mssql:///?odbc_connect=UID=a;PWD=hunter2", "mssql:///?odbc_connect;PWD"),
    ],
)
def test_a_password_is_never_shown(uri, shown):
    location = locate(uri)
    assert str(location) == shown
    assert "ter2" not in repr(location) + location.scrub(f"request to {uri}/api failed")


def test_a_piece_of_a_password_that_is_taken_for_the_host_is_not_shown():
    location = locate("postgresql://ann:top@secret@host/db")
    assert location.scrub('unknown host "secret@host"') == 'unknown host "***@host"'


@pytest.mark.parametrize(
    "uri",
    [
        "arn:aws:sagemaker:eu-west-1:000000000000:mlflow-tracking-server/team",
        "databricks",
        "databricks://profile",
        "plugin:team",
    ],
)
def test_a_uri_that_is_no_path_is_left_to_mlflow(uri):
    location = locate(uri)
    assert (location.uri, location.file, location.is_database) == (uri, None, False)


@pytest.mark.parametrize("name", ["./plugin:team", "runs/at 10:30", "./databricks", "a;token=b"])
def test_a_path_may_look_a_little_like_a_uri(name, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    assert str(locate(name)) == f"sqlite:///{tmp_path / name}/mlflow.db"


@pytest.mark.parametrize(
    ("uri", "fix"),
    [
        ("file:///runs", "sqlite"),
        ("host:5000", "http://"),
        ("127.0.0.1:5000/mlflow", "http://"),
        ("ann:hunter2@host", "http://"),
        ("sqlite:runs.db", "sqlite:///FILE"),
        ("sqlite:///:memory:", "sqlite:///FILE"),
    ],
)
def test_a_uri_that_cannot_work_is_refused(uri, fix):
    with pytest.raises(InputError, match=fix):
        locate(uri)


def test_any_name_becomes_a_key_that_mlflow_accepts_and_stays_distinct():
    from mlflow.utils.validation import _validate_metric_name

    names = ["accuracy", "a|b", "a<b", "a_b", "../x", ".", "größe", "x" * 300, "x" * 301]
    for name in names:
        _validate_metric_name(f"split/{key(name)}")
    assert len({key(name) for name in names}) == len(names)
    assert key("accuracy") == "accuracy"
