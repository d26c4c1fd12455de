import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from outsample import evaluate
from outsample.results.merging import Side, merged
from tests.evaluations import estimate


def sites(sizes, shifts):
    rng = np.random.default_rng(0)
    site = np.arange(len(sizes)).repeat(sizes)
    x = rng.normal(size=(len(site), 1))
    y = rng.random(len(site)) < expit(x[:, 0] + np.array(shifts)[site])
    return x, y.astype(int), np.array([f"site {i}" for i in site])


def test_a_site_with_one_event_does_not_dominate_the_mean_auc():
    x, y, site = sites([300, 300, 20], [0, 0, -99])
    y[600 + x[600:].argmax()] = 1
    result = evaluate("logistic", x, y, groups=site, method="loo", metrics="roc_auc")
    areas, weights = zip(
        *(
            (roc_auc_score(y[rows], x[rows, 0]), y[rows].var() * rows.sum())
            for rows in (site == each for each in np.unique(site))
        ),
        strict=True,
    )
    assert areas[2] == 1
    assert estimate(result, "roc_auc").value == pytest.approx(np.average(areas, weights=weights))
    assert estimate(result, "roc_auc", "mean").value == pytest.approx(np.mean(areas))


@pytest.mark.parametrize("shift", [0, 1])
def test_calibration_that_cancels_between_sites_is_shown_as_their_spread(shift):
    x, y, site = sites([400] * 8, [shift, -shift] * 4)
    result = evaluate("logistic", x, y, groups=site, metrics=["brier", "calibration_intercept"])
    assert abs(estimate(result, "calibration_intercept").value) < 0.05
    # A site that is left out is missed by its shift, and by the others' mean as well.
    spread = estimate(result, "calibration_intercept", "between_groups").value
    assert spread == pytest.approx(shift * 8 / 7 * np.sqrt(8 / 7), abs=0.15)
    assert not shift or "errors cancel" in " ".join(repr(result).split())


def test_splits_name_the_groups_that_they_test():
    x, y, site = sites([30] * 6, [0] * 6)
    result = evaluate("lda", x, y, groups=site, method={"kind": "kfold", "folds": 3, "repeats": 2})
    for split, rows in result.predictions.groupby("split")["row"]:
        named = result.splits.loc[result.splits["split"] == split, "test_groups"]
        assert set(named) == {", ".join(np.unique(site[rows]))}


def test_one_large_group_does_not_make_equal_models_differ():
    told_apart = []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        site = np.arange(9).repeat([240, *[8] * 8])
        X = rng.normal(size=(len(site), 2)) + rng.normal(size=(9, 2))[site]
        y = X.sum(axis=1) + rng.normal(size=9)[site] + rng.normal(size=len(site))
        sides = [
            Side(
                evaluate("ridge", X[:, [i]], y, groups=site, metrics="mse"),
                "kfold",
                {"ridge": str(i)},
            )
            for i in (0, 1)
        ]
        told_apart += list(merged(sides).comparisons["p_value"] < 0.05)
    assert np.mean(told_apart) <= 0.09
