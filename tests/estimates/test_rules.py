import numpy as np
import pytest
from sklearn import metrics
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import cross_val_predict
from sklearn.tree import DecisionTreeRegressor

from outsample import evaluate
from tests.evaluations import estimate, messages, mixed_table, pairs_of, per_split
from tests.peers import behind_preprocessing

CONVERGED = LogisticRegression(solver="newton-cholesky", tol=1e-10)
BOOTSTRAP = {"kind": "bootstrap", "repeats": 12}


def rules(result, metric):
    return set(result.estimates.loc[result.estimates["metric"] == metric, "rule"])


def test_pooled_is_the_metric_on_each_repeats_predictions_averaged():
    X, y = mixed_table(0, 100, 0)
    method = {"kind": "kfold", "folds": 4, "repeats": 3}
    result, pairs = evaluate("ridge", X, y, method=method), pairs_of(X, y, method)
    peer = behind_preprocessing(Ridge(), X)
    predicted = [cross_val_predict(peer, X, y, cv=pairs[i : i + 4]) for i in (0, 4, 8)]
    for name, function in (("rmse", metrics.root_mean_squared_error), ("r2", metrics.r2_score)):
        headline = estimate(result, name)
        assert headline.rule == "pooled"
        assert headline.value == pytest.approx(np.mean([function(y, each) for each in predicted]))
        assert estimate(result, name, "mean").value == pytest.approx(per_split(result, name).mean())


def test_means_that_would_mislead_are_left_out():
    X, y = mixed_table(0, 50, 0)
    loo, kfold = (evaluate("ridge", X, y, method=method) for method in ("loo", "kfold"))
    assert rules(loo, "rmse") == rules(loo, "r2") == rules(kfold, "r2") == {"pooled"}
    assert rules(loo, "mae") == rules(kfold, "rmse") == {"pooled", "mean"}


def test_auc_is_the_mean_over_the_splits_that_define_it():
    X, y = mixed_table(0, 100)[0], np.arange(100) < 9
    result = evaluate("logistic", X, y, method={"kind": "kfold", "repeats": 1})
    headline = estimate(result, "roc_auc")
    assert (headline.rule, headline.splits) == ("mean", 9)
    assert headline.value == pytest.approx(np.nanmean(per_split(result, "roc_auc")))


def test_pooled_auc_under_leave_one_out_is_biased_and_says_so():
    result = evaluate("baseline", *mixed_table(0), method="loo", metrics="roc_auc")
    assert (estimate(result, "roc_auc").rule, estimate(result, "roc_auc").value) == ("pooled", 0)
    assert messages(result, "loo_auc")


def plus(err, e1, g):
    """Equations 24 and 31 to 32 of Efron and Tibshirani (1997)."""
    capped = min(e1, g)
    rate = (capped - err) / (g - err) if capped > err and g > err else 0
    return 0.368 * err + 0.632 * e1 + (capped - err) * 0.368 * 0.632 * rate / (1 - 0.368 * rate)


def fits(estimator, X, y, response):
    peer = behind_preprocessing(estimator, X)
    for train, test in [(np.arange(len(y)), None), *pairs_of(X, y, BOOTSTRAP)]:
        yield getattr(clone(peer).fit(X.iloc[train], y[train]), response)(X), train, test


@pytest.mark.parametrize("signal", [True, False])
@pytest.mark.parametrize("estimator", [Ridge(), DecisionTreeRegressor(random_state=0)], ids=str)
def test_six_rules_for_rmse_follow_their_formulas(estimator, signal):
    X, y = mixed_table(0, 50, 0)
    y = y if signal else np.random.default_rng(0).permutation(y)
    (full, _, _), *rounds = fits(estimator, X, y, "predict")
    losses = np.full((len(rounds), len(y)), np.nan)
    for row, (predicted, _, test) in zip(losses, rounds, strict=True):
        row[test] = (y - predicted)[test] ** 2
    e1 = np.nanmean(losses[:, ~np.isnan(losses).all(axis=0)], axis=0).mean()
    err, g = np.mean((y - full) ** 2), np.mean((y[:, None] - full) ** 2)
    rmse = metrics.root_mean_squared_error
    optimism = np.mean([rmse(y, p) - rmse(y[train], p[train]) for p, train, _ in rounds])
    expected = {
        "simple": np.mean([rmse(y, p) for p, _, _ in rounds]),
        "oob": np.mean([rmse(y[test], p[test]) for p, _, test in rounds]),
        "loo_boot": np.sqrt(e1),
        "b632": np.sqrt(0.368 * err + 0.632 * e1),
        "b632plus": np.sqrt(plus(err, e1, g)),
        "optimism": np.sqrt(err) + optimism,
    }
    result = evaluate(estimator, X, y, method=BOOTSTRAP)
    assert {rule: estimate(result, "rmse", rule).value for rule in expected} == pytest.approx(
        expected
    )
    assert estimate(result, "rmse").rule == "loo_boot"
    assert estimate(result, "r2", "b632plus").value == pytest.approx(1 - plus(err, e1, g) / y.var())


def test_a_score_without_a_loss_per_row_mirrors_the_formulas_on_out_of_bag_values():
    X, y = mixed_table(0, 60)
    (full, _, _), *rounds = fits(CONVERGED, X, y, "decision_function")
    err = 1 - metrics.roc_auc_score(y, full)
    oob = 1 - np.mean([metrics.roc_auc_score(y[test], p[test]) for p, _, test in rounds])
    result = evaluate("logistic", X, y, method=BOOTSTRAP)
    assert estimate(result, "roc_auc").rule == "oob"
    assert estimate(result, "roc_auc").value == pytest.approx(1 - oob)
    assert estimate(result, "roc_auc", "b632plus").value == pytest.approx(1 - plus(err, oob, 0.5))


def test_the_bootstraps_headline_can_be_chosen():
    result = evaluate("logistic", *mixed_table(0), method={**BOOTSTRAP, "headline": "b632"})
    assert set(result.estimates.loc[result.estimates["headline"], "rule"]) == {"b632"}


def test_apparent_is_never_ranked_and_ties_go_by_order():
    X, y = mixed_table(0, 100, 0)
    models = {"tree": "tree", "b": "ridge", "a": "ridge"}
    assert evaluate(models, X, y, method=["apparent", "holdout"]).ranking == ["b", "a", "tree"]
    assert evaluate(models, X, y, method="apparent").best is None
