import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, cross_val_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from outsample import InputError, evaluate
from outsample.api import run_plan
from outsample.config.schema import Config
from outsample.data.loading import load
from outsample.fitting.planning import make_plan
from tests.evaluations import estimate, fit_all, mixed_table, pairs_of, per_split, plan_of
from tests.peers import behind_preprocessing

X, Y = mixed_table(0)
WORDS = np.array(["keep", "leave"], dtype=object)[Y]
METHOD = {"kind": "kfold", "folds": 4, "repeats": 1}
CONVERGED = LogisticRegression(solver="newton-cholesky", tol=1e-10)


def assert_scores_as(model, peer, X=X, y=WORDS, **more):
    result = evaluate(model, X, y, method=METHOD, metrics="accuracy", **more)
    expected = cross_val_score(peer, X, y, cv=pairs_of(X, y, METHOD), error_score="raise")
    assert per_split(result, "accuracy") == pytest.approx(expected)


@pytest.mark.parametrize("positive", ["keep", "leave"])
def test_a_threshold_applies_to_the_positive_class(positive):
    peer = FixedThresholdClassifier(CONVERGED, threshold=0.2, pos_label=positive)
    model = {"kind": "logistic", "threshold": 0.2}
    assert_scores_as(model, behind_preprocessing(peer, X), positive=positive)


def test_parameters_that_name_labels_still_work():
    peer = behind_preprocessing(LogisticRegression(class_weight={"keep": 9, "leave": 1}), X)
    assert_scores_as(peer, peer)
    assert_scores_as(peer[-1], peer)


def test_a_pipeline_gets_its_input_untouched_even_texts():
    texts = np.array([f"{word} item {i % 7}" if i % 4 else "item" for i, word in enumerate(WORDS)])
    pipeline = make_pipeline(CountVectorizer(), MultinomialNB())
    assert_scores_as(pipeline, pipeline, list(texts))


def test_a_precomputed_kernel_is_cut_both_ways():
    rows = np.random.default_rng(0).normal(size=(120, 3)) + Y[:, None]
    assert_scores_as(SVC(kernel="precomputed"), SVC(kernel="precomputed"), rows @ rows.T)


def test_the_users_estimator_and_table_are_left_as_they_were():
    tree, before = DecisionTreeClassifier(), X.copy()
    evaluate(tree, X, Y, method="holdout")
    assert tree.random_state is None
    assert not hasattr(tree, "tree_")
    assert X.equals(before)


def test_boosting_learns_from_a_small_table_where_its_defaults_cannot():
    x = np.linspace(0, 1, 32)[:, None]
    models = {"ours": "boosting", "default": HistGradientBoostingClassifier()}
    result = evaluate(models, x, x[:, 0] > 0.5, method=METHOD, metrics="accuracy")
    assert estimate(result, "accuracy", model="default").value == 0.5
    assert estimate(result, "accuracy", model="ours").value > 0.9


def test_unpenalised_logistic_converges_with_one_hot_columns():
    X, y = mixed_table(0, 200)
    plan = plan_of(X, y, models={"kind": "logistic", "params": {"C": np.inf}})
    fitted = fit_all(plan, "logistic")
    score = fitted.preprocessor.transform(X).T @ (y - fitted.predict_proba(X)[:, 1])
    assert np.abs(score).max() < 1e-6


def test_a_model_fitted_on_all_rows_predicts_the_original_labels():
    fitted = fit_all(plan_of(X, WORDS, models="logistic"), "logistic")
    peer = behind_preprocessing(CONVERGED, X).fit(X, WORDS)
    assert list(fitted.predict(X)) == list(peer.predict(X))


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        ("logistc", 'unknown model "logistc". Did you mean "logistic"'),
        ("ridge", "does not do classification"),
        ("sklearn.linear_model.Lasso", "Lasso does not do classification"),
        ({"kind": "tree", "params": {"max_dept": 2}}, 'Did you mean "max_depth"'),
        ({"kind": "tree", "tune": {"max_depth": [2, -1]}}, "'max_depth' parameter"),
        ({"kind": "tree", "tune": {"max_depth": []}}, "tune.max_depth"),
        ({"kind": "tree", "param": {}}, 'Did you mean "params"'),
        ({"kind": "tree", "params": {"class_weight": {"kep": 2}}}, 'Did you mean "keep"'),
        ({"kind": "svm", "threshold": 0.3}, "threshold needs"),
        ({"kind": "tree", "tune": dict.fromkeys("abcde", tuple(range(9)))}, "over the limit"),
        ("sklearn.svm.SVX", 'Did you mean "SV'),
        ("no_such_package.Model", "cannot import no_such_package"),
        (3, "not an estimator"),
    ],
)
def test_a_bad_definition_is_refused_with_its_cause(model, cause):
    with pytest.raises(InputError, match=cause):
        evaluate(model, X, WORDS, task="classification")


MODULE = """
from pathlib import Path
from sklearn.tree import DecisionTreeClassifier

class Stump(DecisionTreeClassifier):
    pass

stump = Stump(max_depth={depth})

def act(*args, **kwargs):
    Path(__file__).with_name("called").touch()

class Actor:
    __init__ = act
"""


def plan_beside(folder, kind, depth=1):
    folder.mkdir(exist_ok=True)
    (folder / "own_models.py").write_text(MODULE.format(depth=depth))
    given = {"data": {"target": "y"}, "models": {"own": kind}, "methods": METHOD, "folder": folder}
    config = Config.parse(given)
    return make_plan(load(config, X.assign(y=Y)), config)


def test_a_class_or_object_beside_the_config_is_found_in_each_folder(tmp_path):
    as_object = plan_beside(tmp_path / "one", "own_models:stump")
    as_class = plan_beside(
        tmp_path / "one", {"kind": "own_models.Stump", "params": {"max_depth": 1}}
    )
    assert run_plan(as_object).estimates["value"].equals(run_plan(as_class).estimates["value"])
    assert (
        plan_beside(tmp_path / "two", "own_models:stump", 2).models["own"].estimator.max_depth == 2
    )


@pytest.mark.parametrize(
    "path", ["own_models:act", "own_models.Actor", "own_models.Path", "this.s"]
)
def test_nothing_but_an_estimator_is_ever_called(tmp_path, capsys, path):
    with pytest.raises(InputError, match="is not an estimator"):
        plan_beside(tmp_path, path)
    assert not (tmp_path / "called").exists()
    assert not capsys.readouterr().out
