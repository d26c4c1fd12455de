"""Models that are scored as they are: frozen ones, and columns of predictions."""

import json
from argparse import ArgumentParser, Namespace

import mlflow.pyfunc
import mlflow.sklearn
import numpy as np
import pandas as pd
import pytest
from mlflow.models import infer_signature
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import f1_score, log_loss, mean_absolute_error, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from outsample import InputError, evaluate
from outsample.cli import init
from outsample.config.schema import Config
from outsample.flows.checking import checked
from outsample.flows.options import Options
from outsample.flows.untracked import run_untracked
from outsample.results.failures import GateError
from outsample.tracking.packaging import save_model
from tests.evaluations import estimate, fit_all, messages, mixed_table
from tests.weeks import plan_for, rows


def table(seed, n=300):
    X, y = mixed_table(seed, n, missing=False)
    return pd.DataFrame({"a": X["a"], "b": X["tiny"] * 1e4}), np.where(y, "yes", "no")


X, Y = table(0)
FITTED = LogisticRegression().fit(*table(1, 30))
RISK = FITTED.predict_proba(X)[:, 1]


@pytest.mark.parametrize("method", ["kfold", "loo", {"kind": "bootstrap", "repeats": 40}])
@pytest.mark.parametrize("given", [{"frozen": FITTED}, FrozenEstimator(FITTED)])
def test_a_frozen_model_gets_the_figures_of_its_own_predictions(given, method):
    result = evaluate({"old": given}, X[["b", "a"]], Y, method=method, metrics=["auc", "log_loss"])
    exact = 1e-9 if isinstance(method, str) else 0.02  # the bootstrap tests rows unequally often
    area = estimate(result, "roc_auc")
    assert area["value"] == pytest.approx(roc_auc_score(Y, RISK), abs=exact)
    assert estimate(result, "log_loss")["value"] == pytest.approx(log_loss(Y, RISK), abs=exact)
    assert area["low"] < area["value"] < area["high"] and result.fits.made == 0
    assert "assumed to be new" in " ".join(str(result).split())


def test_it_is_compared_pair_by_pair_and_a_plain_fitted_estimator_is_named():
    poor = LogisticRegression().fit(X[["b"]], Y)
    result = evaluate({"old": {"frozen": poor}, "again": FITTED}, X, Y, metrics=["auc", "f1_macro"])
    pair = result.comparisons.iloc[0]
    assert (pair["model"], pair["other"], pair["verdict"]) == ("again", "old", "better")
    (message,) = messages(result, "refitted")
    assert message.startswith("again was given already fitted")
    expected = f1_score(Y, poor.predict(X[["b"]]), average="macro")
    assert estimate(result, "f1_macro", model="old")["value"] == pytest.approx(expected, abs=0.02)


def test_a_column_holds_probabilities_labels_or_a_score_and_is_no_feature():
    columns = X.assign(risk=RISK, label=FITTED.predict(X), points=(20 * RISK).round() + 3)
    models = {name: {"column": name} for name in ("risk", "points")} | {"new": "logistic"}
    result = evaluate(models, columns.drop(columns="label"), Y, metrics=["auc", "accuracy"])
    assert result.about.data.features == ["a", "b"]
    for name in ("risk", "points"):
        value = estimate(result, "roc_auc", model=name)["value"]
        assert value == pytest.approx(roc_auc_score(Y, columns[name]))
    assert np.isnan(estimate(result, "accuracy", model="points")["value"])
    labels = evaluate({"column": "label"}, columns, Y)
    assert estimate(labels, "accuracy")["value"] == pytest.approx(FITTED.score(X, Y))
    alone = evaluate({"column": "points"}, columns, Y)
    assert "ranks the rows" in str(alone) and "ROC for" in alone.to_html()


def test_rows_without_a_prediction_are_left_out_of_both_sides_of_a_comparison():
    X, y = mixed_table(0, 200, 0, missing=False)
    guess = np.where(np.arange(200) < 80, y + 0.1 * np.sin(np.arange(200)), np.nan)
    method = {"kind": "kfold", "repeats": 1}
    models = {"guess": {"column": "guess"}, "ridge": "ridge"}
    result = evaluate(models, X.assign(guess=guess), y, method=method, metrics="mae")
    ridge = result.predictions.query("model == 'ridge' and row < 80")
    own = mean_absolute_error(y[:80], guess[:80])
    (pair,) = result.comparisons.itertuples()
    assert pair.difference == pytest.approx(
        own - mean_absolute_error(ridge["actual"], ridge["predicted"])
    )
    assert pair.verdict == "better" and "on the rows that both" in " ".join(str(result).split())


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"frozen": LogisticRegression()}, "has not been fitted"),
        ({"frozen": 3}, "is not a fitted model"),
        ({"frozen": LogisticRegression().fit(X, Y == "yes")}, "its classes are"),
        ({"frozen": LogisticRegression().fit(X.add_prefix("x"), Y)}, 'no column "xa"'),
        ({"frozen": LogisticRegression().fit(np.eye(3), ["no", "yes", "no"])}, "cannot predict"),
        ({"frozen": FITTED, "params": {"C": 2}}, "never fitted"),
        ({"frozen": FITTED, "kind": "tree"}, "exactly one of"),
        ({"column": "rsk"}, 'no column "rsk"'),
    ],
)
def test_what_cannot_be_scored_is_refused(model, message):
    with pytest.raises(InputError, match=message):
        evaluate({"old": model}, X, Y)


class Rule(mlflow.pyfunc.PythonModel):
    def predict(self, context, model_input, params=None):
        return (model_input["visits"] / 10 + (model_input["plan"] == "b") / 4).clip(0, 1)


def run(folder, frame, **keys):
    frame.to_csv(folder / "t.csv", index=False)
    data = {"path": "t.csv", "target": "y"} | keys.pop("data", {})
    return run_untracked(Config.parse({"data": data, "folder": folder, **keys}), Options(jobs=1))


def test_any_mlflow_model_gets_its_own_columns_in_its_own_types(tmp_path):
    rng = np.random.default_rng(0)
    own = pd.DataFrame({"visits": rng.integers(8, size=200), "plan": rng.choice(["a", "b"], 200)})
    risk = Rule().predict(None, own)
    frame = own.rename(columns=str.upper).assign(
        other=rng.normal(size=200), y=rng.random(200) < risk
    )
    saved = {"pip_requirements": [], "signature": infer_signature(own)}
    mlflow.pyfunc.save_model(tmp_path / "rule", python_model=Rule(), **saved)
    line = LinearRegression().fit(own[["visits"]], frame["y"])
    saved["signature"] = infer_signature(own[["visits"]])
    mlflow.sklearn.save_model(line, tmp_path / "line", serialization_format="cloudpickle", **saved)
    models = {name: {"frozen": name} for name in ("rule", "line")}
    result = run(tmp_path, frame, models=models, data={"drop": "visits"})
    for name, score in (("rule", risk), ("line", own["visits"])):
        value = estimate(result, "roc_auc", model=name)["value"]
        assert value == pytest.approx(roc_auc_score(frame["y"], score))


SPELLINGS = {
    "truth": [False, True],
    "padded": ["a ", "b "],
    "case": ["A", "a"],
    "code": [1, 2],
    "day": ["2024-01-01", "2024-02-01"],
    "unknown": ["?", "known"],
}


@pytest.mark.parametrize("route", ["file", "signature", "frame"])
def test_a_model_from_elsewhere_gets_each_label_as_its_trainer_read_it(route, tmp_path):
    rng = np.random.default_rng(0)
    own = pd.DataFrame({name: rng.choice(each, 200) for name, each in SPELLINGS.items()})
    own["amount"], y = rng.normal(size=200).round(3), rng.choice(["no", "yes"], 200)
    encoder = OneHotEncoder(handle_unknown="ignore")  # so that a wrong spelling raises nothing
    columns = make_column_transformer((encoder, list(SPELLINGS)), remainder="passthrough")
    frozen = model = make_pipeline(columns, LogisticRegression()).fit(own, y)
    if route == "signature":
        saved = {"pip_requirements": [], "signature": infer_signature(own.astype({"code": float}))}
        frozen = str(tmp_path / "model")
        mlflow.sklearn.save_model(model, frozen, serialization_format="cloudpickle", **saved)
    frame = own.assign(y=pd.Series(y).mask(own.index < 5))  # rows without a target are left out
    frame.to_csv(tmp_path / "t.csv", index=False)
    data = {"path": str(tmp_path / "t.csv"), "target": "y", "categorical": "code"}
    config = Config.parse({"data": data, "models": {"old": {"frozen": frozen}}})
    plan, _ = checked(config, None, frame if route == "frame" else None)
    np.testing.assert_allclose(plan.models["old"].given.output.proba, model.predict_proba(own)[5:])


def test_a_model_from_elsewhere_gets_numbers_where_the_file_has_decimal_commas(tmp_path):
    frame = X.round(3).assign(y=Y)
    frame.to_csv(tmp_path / "t.csv", index=False, sep=";", decimal=",")
    data = {"path": str(tmp_path / "t.csv"), "target": "y"}
    plan, _ = checked(Config.parse({"data": data, "models": {"old": {"frozen": FITTED}}}), None)
    expected = FITTED.predict_proba(X.round(3))
    np.testing.assert_allclose(plan.models["old"].given.output.proba, expected)


def test_equal_figures_that_no_test_backs_are_within_a_margin_only_for_equal_predictions(tmp_path):
    y = np.where(np.arange(60) < 4, "yes", "no")
    first, second = (np.where(np.isin(np.arange(60), at), "yes", "no") for at in ([0, 1], [2, 3]))
    frame = rows(60).assign(y=y, first=first, same=first, second=second)
    keys = {"models": {name: {"column": name} for name in ("first", "same", "second")}}
    keys |= {"metrics": "recall", "methods": {"kind": "kfold", "folds": 2, "repeats": 1}}
    gate = {"beats": "first", "margin": 0.01}
    reason = run(tmp_path, frame, gate=gate | {"model": "same"}, **keys).gate.reason
    assert "assumed to be new to it: they predict alike" in reason
    with pytest.raises(GateError, match="no test holds"):
        run(tmp_path, frame, gate=gate | {"model": "second"}, **keys)


@pytest.fixture(scope="module")
def deployed(tmp_path_factory):
    """A model that we saved, trained on the first 300 rows."""
    folder = tmp_path_factory.mktemp("deployed") / "model"
    plan = plan_for(rows(300), models={"m": "logistic"})
    save_model(fit_all(plan, "m"), plan.whole, folder)
    return {"frozen": str(folder)}


def test_our_own_model_is_scored_only_on_rows_that_are_new_to_it(deployed, tmp_path):
    grown = rows(400).sample(frac=1, random_state=0)
    result = run(tmp_path, grown, models={"old": deployed, "new": "logistic"}, by="plan")
    scored = result.predictions.query("model == 'old'")["row"].unique()
    assert sorted(grown.index[scored]) == list(range(300, 400))
    assert "100 tested rows new to it" in " ".join(str(result).split())
    assert result.comparisons["p_value"].notna().all()
    assert not messages(result, "unrecognised_rows")


def test_training_rows_that_may_be_there_with_changed_values_get_a_finding(deployed, tmp_path):
    changed = rows(400).assign(a=rows(400)["a"] + 1)
    (message,) = messages(run(tmp_path, changed, models={"old": deployed}), "unrecognised_rows")
    assert message.startswith("300 of the rows that old was trained on")
    only_new = run(tmp_path, rows(400)[300:], models={"old": deployed})
    assert not messages(only_new, "unrecognised_rows")


def test_beside_a_bootstrapped_model_it_has_a_report_and_loads_in_silence(
    deployed, tmp_path, capfd
):
    keys = {"models": {"old": deployed, "new": "lda"}, "metrics": "accuracy"}
    result = run(tmp_path, rows(400), methods={"kind": "bootstrap", "repeats": 20}, **keys)
    assert capfd.readouterr().err == ""
    assert "accuracy under bootstrap" in result.to_html()


def test_init_takes_a_config_with_a_stored_model(deployed, tmp_path, capsys):
    rows(50).to_csv(tmp_path / "t.csv", index=False)
    config = {"data": {"path": "t.csv", "target": "y"}, "models": {"old": deployed}}
    (tmp_path / "run.yaml").write_text(json.dumps(config))
    init.add_arguments(parser := ArgumentParser())
    assert init.run(parser.parse_args([str(tmp_path / "run.yaml")], Namespace(store=None))) == 0
    assert "old: {frozen: " in capsys.readouterr().out


@pytest.mark.parametrize(
    ("count", "said"), [(300, "no tested row is"), (312, "only 12 tested rows are")]
)
def test_with_too_few_new_rows_the_verdict_is_undecided_and_says_why(
    deployed, tmp_path, count, said
):
    with pytest.raises(GateError, match=f"undecided: {said} new to old") as failure:
        run(
            tmp_path,
            rows(count),
            models={"old": deployed, "new": "logistic"},
            gate={"beats": "old"},
        )
    result = failure.value.result
    assert set(result.comparisons["verdict"]) <= {"undecided"} and messages(result, "few_new_rows")
    assert "Gate failed" in result.to_html()


def test_a_handful_of_new_rows_do_not_rank_it_first(deployed, tmp_path):
    models = {"old": deployed, "new": {"kind": "logistic", "features": ["b"]}}
    few, many = (run(tmp_path, rows(count), models=models) for count in (320, 400))
    assert few.comparisons["difference"].iloc[0] < 0  # new trails on those 20 rows
    assert (few.ranking, many.ranking) == (["new", "old"], ["old", "new"])


def test_a_gate_can_ask_for_better_or_for_no_worse(deployed, tmp_path):
    keys = {"models": {"old": deployed, "new": "logistic"}}
    with pytest.raises(GateError, match="new is not shown to beat old"):
        run(tmp_path, rows(600), gate={"beats": "old"}, **keys)
    gate = run(tmp_path, rows(600), gate={"beats": "old", "margin": 0.03}, **keys).gate
    assert (gate.passed, gate.model) == (True, "new") and "within 0.03 of old" in gate.reason
    with pytest.raises(GateError, match=r"not shown to be within 0\.001"):
        run(tmp_path, rows(600), gate={"beats": "old", "margin": 0.001}, **keys)
    assert run(tmp_path, rows(1200, drift_from=300), gate={"beats": "old"}, **keys).gate.passed


def test_a_frozen_model_alone_is_monitored_by_a_gate(deployed, tmp_path):
    keys = {"models": {"old": deployed}, "gate": {"at_least": 0.72}}
    assert run(tmp_path, rows(600), **keys).gate.passed
    with pytest.raises(GateError, match="below the floor"):
        run(tmp_path, rows(600, drift_from=300), **keys)
    with pytest.raises(GateError, match="undecided: no tested row is new to old"):
        run(tmp_path, rows(300), **keys)
    with pytest.raises(GateError, match="undecided: only 12 tested rows are new to old"):
        run(tmp_path, rows(312), **keys | {"gate": {"at_least": 0.1}})


def test_in_time_new_rows_within_one_period_still_get_a_test(deployed, tmp_path):
    frame = rows(360).assign(day=np.arange(360))
    keys = {"models": {"old": deployed, "none": "baseline"}, "data": {"time": "day"}}
    result = run(tmp_path, frame, methods={"kind": "rolling", "test_size": 70, "folds": 4}, **keys)
    pair = result.comparisons.iloc[0]
    assert (pair["model"], pair["test"], pair["verdict"]) == ("old", "periods", "better")
    assert "Score by period" in result.to_html()


def test_the_test_set_scores_every_model_and_has_no_say_in_the_choice(deployed, tmp_path):
    rows(900, drift_from=700).iloc[700:].to_csv(tmp_path / "later.csv", index=False)
    models = {"old": deployed, "first": {"kind": "logistic", "features": "a"}}
    models["second"] = {"kind": "logistic", "features": "b"}
    result = run(tmp_path, rows(700), models=models, data={"test": "later.csv"})
    there = result.comparisons.query("method == 'test' and metric == 'roc_auc'")
    assert result.ranking == ["old", "first", "second"] and len(there) == 3
    assert list(there.query("other == 'second'")["verdict"]) == ["worse", "worse"]
