"""A saved model, loaded where our modules are missing or have changed."""

import json
import shutil
import sys
from importlib.metadata import version
from pathlib import Path

import mlflow.sklearn
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import outsample.models.fitted
from outsample.config.schema import Config
from outsample.data.loading import load
from outsample.fitting.planning import make_plan
from outsample.tracking.packaging import save_model
from tests.commands import Command
from tests.evaluations import fit_all
from tests.projects import table

ROWS = table()[["a", "b"]]

BESIDE_THE_CONFIG = """
import yaml
from sklearn.base import BaseEstimator, ClassifierMixin

class Sign(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_ = sorted(set(y))
        return self

    def predict(self, X):
        return [self.classes_[int(b > yaml.safe_load("0"))] for b in X["b"]]
"""

PREDICT = """
import json, sys, types
import mlflow.pyfunc, mlflow.sklearn, pandas

rows, found = pandas.read_csv("rows.csv"), []
# With None, importing outsample fails. The empty package stands for a version without our modules.
for stand_in, flavour in [(None, mlflow.pyfunc), (types.ModuleType("outsample"), mlflow.sklearn)]:
    for name in [name for name in sys.modules if name.startswith("outsample")]:
        del sys.modules[name]
    sys.modules["outsample"] = stand_in
    found.append([flavour.load_model(name).predict(rows).tolist() for name in ("logistic", "own")])
print(json.dumps(found))
"""


def save(model, folder):
    keys = {"data": {"target": "y"}, "models": {"m": model}, "metrics": "accuracy"}
    config = Config.parse(keys | {"folder": folder.parent})
    plan = make_plan(load(config, table()), config)
    save_model(fit_all(plan, "m"), plan.dataset, folder)
    return folder


def logistic_labels():
    model = make_pipeline(StandardScaler(), LogisticRegression(tol=1e-10))
    return model.fit(ROWS, table()["y"]).predict(ROWS).tolist()


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    (folder / "signs.py").write_text(BESIDE_THE_CONFIG)
    save("logistic", folder / "logistic")
    save({"kind": "signs:Sign", "preprocess": False}, folder / "own")
    (folder / "signs.py").unlink()
    return folder


def test_it_predicts_without_outsample_and_beside_another_version(saved):
    ROWS.to_csv(saved / "rows.csv", index=False)
    done = Command(saved, [sys.executable])("-c", PREDICT)
    assert done.returncode == 0, done.stderr
    signs = ["yes" if b > 0 else "no" for b in ROWS["b"]]
    assert json.loads(done.stdout) == [[logistic_labels(), signs]] * 2


def test_models_of_two_versions_each_run_their_own_code_in_one_process(
    saved, tmp_path, monkeypatch
):
    later = Path(shutil.copy(outsample.models.fitted.__file__, tmp_path))
    later.write_text(later.read_text() + "\nFittedModel.predict = lambda self, X: 'changed'\n")
    monkeypatch.setattr(outsample.models.fitted.__spec__, "origin", str(later))
    monkeypatch.setattr(sys, "path", list(sys.path))  # MLflow puts a model's code first on it
    folders = [saved / "logistic", save("logistic", tmp_path / "later")]
    first, second = (mlflow.sklearn.load_model(str(folder)) for folder in folders)
    assert (first.predict(ROWS).tolist(), second.predict(ROWS)) == (logistic_labels(), "changed")


def test_it_carries_and_requires_only_what_predicting_needs(saved):
    (package,) = (saved / "logistic/code").iterdir()
    folders = {path.name for path in package.iterdir()}
    assert {"data", "models"} <= folders
    assert not folders & {"fitting", "estimates", "report", "tracking"}

    def required(name):
        lines = (saved / name / "requirements.txt").read_text().split()
        return dict(line.split("==") for line in lines)

    ours = required("logistic")
    for name in ("mlflow", "cloudpickle", "numpy", "pandas", "pyarrow", "scikit-learn", "scipy"):
        assert ours[name] == version(name)
    assert not set(ours) & {"outsample", "prefect", "matplotlib", "rich", "lightgbm"}
    assert set(required("own")) - set(ours) == {"pyyaml"}
