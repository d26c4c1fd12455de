"""The baseline of a table with both a time and a group."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import get_scorer

from outsample import InputError, evaluate
from tests.evaluations import fit_all, per_split, plan_of

rng = np.random.default_rng(0)
TABLE = pd.DataFrame({"day": np.repeat(range(12), 3), "meter": ["a", "b", "c"] * 12})
TABLE.loc[35, "meter"] = "new"
TABLE["y"] = TABLE["meter"].map({"a": 10, "b": 200, "c": 50, "new": 70}) + rng.normal(size=36)
TABLE = TABLE.sample(frac=1, random_state=0)
ROLES = {"groups": TABLE["meter"], "time": TABLE["day"]}
ROLLING = {"kind": "rolling", "folds": 2, "test_size": 6}


def last_before(day):
    return TABLE[TABLE["day"] < day].sort_values("day").groupby("meter")["y"].last()


def errors_from(day):
    last, tested = last_before(day), TABLE[TABLE["day"].between(day, day + 1)]
    return (tested["meter"].map(last).fillna(last.mean()) - tested["y"]).abs().mean()


@pytest.mark.parametrize(
    "X",
    [TABLE[["day", "meter"]], TABLE[["day"]], TABLE[["day"]].to_numpy()],
    ids=["a feature", "no feature", "an array"],
)
def test_the_baseline_is_each_groups_last_value(X):
    metrics = ["mae", "skill", {"own": get_scorer("neg_mean_absolute_error")}]
    result = evaluate("baseline", X, TABLE["y"], method=ROLLING, metrics=metrics, **ROLES)
    expected = [errors_from(8), errors_from(10)]
    assert per_split(result, "mae") == pytest.approx(expected)
    assert -per_split(result, "own") == pytest.approx(expected)
    assert per_split(result, "skill") == pytest.approx([0, 0])


def test_skill_is_measured_against_each_groups_last_value():
    result = evaluate(
        "ridge", TABLE[["meter"]], TABLE["y"], method=ROLLING, metrics=["mae", "skill"], **ROLES
    )
    expected = 1 - per_split(result, "mae") / [errors_from(8), errors_from(10)]
    assert per_split(result, "skill") == pytest.approx(expected)


def test_the_final_baseline_reads_the_group_of_new_rows():
    fitted = fit_all(plan_of(TABLE[["day", "meter"]], TABLE["y"], **ROLES), "baseline")
    last, new = last_before(12), pd.DataFrame({"day": 12, "meter": ["c", "unseen", "a"]})
    assert fitted.predict(new) == pytest.approx([last["c"], last.mean(), last["a"]])


def test_the_final_baseline_does_not_guess_a_group_that_it_cannot_read():
    fitted = fit_all(plan_of(TABLE[["day"]], TABLE["y"], **ROLES), "baseline")
    with pytest.raises(InputError, match="Keep the group among the feature columns"):
        fitted.predict(pd.DataFrame({"day": [12]}))
