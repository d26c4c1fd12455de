import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from outsample import InputError
from outsample.config.schema import Config
from outsample.data.loading import load
from outsample.study.design import design_study
from outsample.study.trials import run_study
from outsample.system.compute import Compute
from tests.evaluations import mixed_table
from tests.peers import behind_preprocessing

X, Y = mixed_table(0, 300, 0)
TABLE = X.assign(y=Y, shop=np.arange(300) // 4)


def study_of(data=None, size=20, **settings):
    data = {"target": "y", "drop": [] if data else ["shop"], **(data or {})}
    config = Config.parse({"data": data, "study": {"sample_size": size, "repeats": 3}, **settings})
    return design_study(load(config, TABLE), config)


def test_bias_and_spread_are_those_of_scikit_learn_on_the_same_samples():
    study = study_of(models="ridge", methods="loo")
    (found,) = run_study(study, Compute(jobs=1), lambda *_: None).summary.itertuples()
    peer, estimates, truths = behind_preprocessing(Ridge(), X), [], []
    for number in range(3):
        drawn = np.isin(np.arange(300), study.sample(number).dataset.rows)
        assert drawn.sum() == 20
        predicted = cross_val_predict(peer, X[drawn], Y[drawn], cv=LeaveOneOut())
        estimates.append(root_mean_squared_error(Y[drawn], predicted))
        truths.append(
            root_mean_squared_error(Y[~drawn], peer.fit(X[drawn], Y[drawn]).predict(X[~drawn]))
        )
    errors = np.subtract(estimates, truths)
    expected = errors.mean(), np.std(estimates, ddof=1), np.sqrt(np.mean(errors**2)), 20
    assert (found.bias, found.sd, found.rmse, found.fits) == pytest.approx(expected)


def test_samples_take_whole_groups():
    study = study_of({"group": "shop"}, size=30)
    for number in range(3):
        assert set(np.bincount(study.sample(number).dataset.rows // 4)) == {0, 4}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"size": 290}, "study.sample_size"),
        ({"data": {"time": "shop"}}, "Remove data.time"),
        ({"models": {"column": "tiny"}}, "never fitted"),
    ],
)
def test_a_study_that_cannot_work_is_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        study_of(**options)


def test_the_command_tracks_a_study_in_mlflow(outsample, store, team_prefect):
    settings = {"models": ["lda"], "study": {"sample_size": 40, "repeats": 3}}
    outsample.write("iris.yaml", {"data": {"path": "sklearn:iris", "target": "target"}, **settings})
    printed = outsample.json("study", "iris.yaml", env=team_prefect)
    parent = store.client.get_run(printed["run_id"])
    assert (parent.info.status, parent.data.tags["outsample.role"]) == ("FINISHED", "study")
    assert "Least biased" in parent.data.tags["mlflow.note.content"]
    children = {run.info.run_name: run.data.metrics for run in store.children(parent)}
    assert {"lda / 2-fold", "lda / 20-fold stratified", "lda / bootstrap"} < set(children)
    for row in printed["study"]:
        rule = "" if row["headline"] else f".{row['rule']}"
        assert children[f"lda / {row['method']}"][f"study/accuracy{rule}.bias"] == row["bias"]
