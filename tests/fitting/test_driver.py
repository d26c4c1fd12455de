from dataclasses import replace

import pandas as pd
import pytest

from outsample import evaluate
from outsample.fitting.driver import Driver
from outsample.results.summary import summarise
from outsample.system.compute import Compute
from tests.evaluations import mixed_table, plan_of

X, Y = mixed_table(0, 80)
MODELS = {
    "logistic": "logistic",
    "tree": "tree",
    "knn": {"kind": "knn", "tune": {"n_neighbors": [3, 9]}},
}


def of_model(result, table, model):
    """Less the rule `selected`, which is about the other models."""
    result = replace(result, estimates=result.estimates.query("rule != 'selected'"))
    rows = getattr(result, table).astype({"model": str})
    return rows[rows["model"] == model].reset_index(drop=True)


@pytest.mark.parametrize("model", MODELS)
def test_a_models_figures_do_not_depend_on_the_other_models(model):
    methods = [{"kind": "kfold", "folds": 4, "repeats": 2}, {"kind": "bootstrap", "repeats": 6}]
    alone, beside = (
        evaluate(models, X, Y, method=methods, n_jobs=1)
        for models in ({model: MODELS[model]}, MODELS)
    )
    for table in ("estimates", "splits", "predictions", "rows"):
        pd.testing.assert_frame_equal(
            of_model(alone, table, model), of_model(beside, table, model), check_exact=True
        )


def test_a_policy_that_stops_early_gives_the_result_of_the_repeats_that_ran():
    wanted, rounds = {"logistic": 2, "tree": 3}, []

    def one_more_repeat(so_far):
        rounds.append([each.repeats_done for each in so_far.values()])
        return {name: min(each.repeats_done + 1, wanted[name]) for name, each in so_far.items()}

    plan = plan_of(X, Y, models=list(wanted), methods={"kind": "kfold", "repeats": 5})
    with Driver(plan, Compute(jobs=1)) as driver:
        held_out = driver.fit(plan.methods["kfold"], plan.models, one_more_repeat)
    result = summarise(plan, held_out, driver.counts)
    assert rounds == [[0, 0], [1, 1], [2, 2], [2, 3]]
    assert result.fits.made == 50
    for model, repeats in wanted.items():
        fixed = evaluate(model, X, Y, method={"kind": "kfold", "repeats": repeats}, n_jobs=1)
        for table in ("estimates", "splits"):
            pd.testing.assert_frame_equal(
                of_model(result, table, model), of_model(fixed, table, model)
            )
