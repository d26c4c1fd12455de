"""Models that MLflow's own calls logged, in a store that is not the process's default."""

import mlflow.sklearn
import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from outsample import InputError
from outsample.config.schema import Config
from outsample.flows.checking import checked
from tests.weeks import rows

TABLE = rows(50)
MODEL = LogisticRegression().fit(TABLE[["b", "a"]], TABLE["y"])


def test_each_form_of_uri_is_found_in_the_named_store_and_no_other_is_made(
    store, tmp_path, monkeypatch
):
    client, saved = store.client, tmp_path / "saved"
    mlflow.sklearn.save_model(MODEL, saved, serialization_format="cloudpickle", pip_requirements=[])
    experiment = store.experiment_id("theirs", create=True)
    run = client.create_run(experiment).info.run_id
    client.log_artifacts(run, saved, "artifact")
    logged = client.create_logged_model(experiment, "logged", run).model_id
    client.log_model_artifacts(logged, saved)
    client.log_outputs(run, [mlflow.entities.LoggedModelOutput(logged, 0)])
    client.create_registered_model("m")
    client.create_model_version("m", f"runs:/{run}/logged")
    (folder := tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(folder)

    def given(uri):
        config = Config.parse({"data": {"target": "y"}, "models": {"old": {"frozen": uri}}})
        return checked(config, store.location.file, TABLE)[0].models["old"].given

    for uri in (f"runs:/{run}/artifact", f"runs:/{run}/logged", f"models:/{logged}", "models:/m/1"):
        np.testing.assert_allclose(given(uri).output.proba, MODEL.predict_proba(TABLE[["b", "a"]]))
    with pytest.raises(InputError, match="has no model under runs:/"):
        given(f"runs:/{run}/absent")
    assert not list(folder.iterdir())
