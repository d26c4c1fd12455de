"""No record or report of an evaluation holds a key, a token or a password."""

import json
from dataclasses import dataclass

import pandas as pd
import pytest
from ruamel.yaml import YAML
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import outsample
from outsample.config.describing import describe
from outsample.config.schema import Config
from outsample.data.loading import load
from outsample.fitting.planning import make_plan
from outsample.report.template import config_template
from outsample.results.metadata import describe_plan
from outsample.tracking.recording import recording
from tests.projects import table

X, Y = table()[["a", "b"]], table()["y"]


@dataclass
class Client:
    address: str
    token: str


class Hosted(DummyClassifier):
    def __init__(self, api_key=None, headers=None, client=None, max_tokens=16, key_column="id"):
        super().__init__()
        self.api_key, self.headers, self.client = api_key, headers, client
        self.max_tokens, self.key_column = max_tokens, key_column

    def fit(self, X, y):
        if not self.api_key.startswith("sesame"):
            raise PermissionError("the estimator did not get the real key")
        return super().fit(X, y)


def everything_in(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    tables = [pd.read_parquet(path).to_csv() for path in files if path.suffix == ".parquet"]
    return "".join([*tables, *(path.read_bytes().decode("latin-1") for path in files)])


def test_parameters_are_masked_in_the_result_the_report_and_the_store(store):
    nested = Hosted("sesame-1", client=Client("https://ann:sesame-2@api.test", "sesame-3"))
    models = {
        "object": make_pipeline(StandardScaler(), nested),
        "secret": {
            "kind": Hosted,
            "params": {"headers": {"X-Token": "sesame-4"}, "max_tokens": 4096, "key_column": "sku"},
            "tune": {"api_key": ["sesame-5", "sesame-6"]},
        },
    }
    result = outsample.evaluate(models, X, Y, method="holdout", n_jobs=1)
    assert not result.failed
    logged = result.log(store=store.location.file)

    shown = [repr(result), result.to_html(), json.dumps(result.to_dict()), result.splits.to_csv()]
    assert "sesame" not in "".join(shown) + everything_in(store.location.file.parent)
    assert "https://ann:***@api.test" in result.about.models["object"].estimator
    assert result.about.config["models"]["secret"]["params"]["key_column"] == "sku"
    child = logged.estimates.query("model == 'secret'")["run_id"].iloc[0]
    params = store.run(child).data.params
    assert params["model.params.headers.X-Token"] == "***"
    assert params["model.params.max_tokens"] == "4096"


@pytest.mark.parametrize("secret", ["sesame " * 30, "sesame" * 300, "se'same\"\n" * 20])
def test_a_repr_that_wraps_or_shortens_a_secret_shows_none_of_it(secret):
    text = describe(Hosted(headers={"token": secret}, max_tokens=99))
    assert "same" not in text
    assert "max_tokens=99" in text


def test_tags_are_masked_on_every_run_and_in_the_stored_config(store):
    tags = {"team": "risk", "deploy_token": "sesame", "source": "s3://ann:sesame@bucket/a"}
    config = Config.parse({"data": {"target": "y"}, "models": "lda", "tracking": {"tags": tags}})
    about = describe_plan(make_plan(load(config, table()), config))
    with recording(store, about, "work", tags) as record:
        runs = [record.runs.parent, record.runs.child("lda", "kfold")]
    shown = {"team": "risk", "deploy_token": "***", "source": "s3://ann:***@bucket/a"}
    assert about.config["tracking"]["tags"] == shown
    assert [{name: run.data.tags[name] for name in tags} for run in runs] == [shown, shown]


def test_class_labels_are_never_masked():
    labels = ["password=reset", "password=lost"]
    y = Y.map(dict(zip(["yes", "no"], labels, strict=True)))
    result = outsample.evaluate("lda", X, y, method="holdout", n_jobs=1)
    assert sorted(result.about.data.classes) == sorted(labels)


def test_the_config_that_init_prints_keeps_the_real_values():
    params = {"api_key": "sesame", "client": "https://ann:sesame@api.test"}
    models = {"mine": {"kind": f"{__name__}:Hosted", "params": params}}
    config = Config.parse({"data": {"target": "y"}, "models": models})
    printed = config_template(config, make_plan(load(config, table()), config))
    assert YAML().load(printed)["models"] == models


@pytest.mark.parametrize(
    "keys",
    [
        {"models": {"m": {"kind": "lda", "params": [{"api_key": "sesame"}]}}},
        {"tracking": {"tags": {"token": ["sesame"]}}},
    ],
)
def test_a_config_error_does_not_quote_a_secret(keys):
    with pytest.raises(outsample.InputError, match="should be a valid") as caught:
        Config.parse({"data": {"target": "y"}} | keys)
    assert "sesame" not in str(caught.value)
