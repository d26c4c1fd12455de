"""What an experiment and its parent runs hold for someone who browses."""

import json

from outsample.tracking.views import experiments_with_history
from tests.sample_results import evaluate

NOTE = "mlflow.note.content"


def test_the_parent_carries_the_figures_of_its_first_ranked_model(store):
    result = evaluate(["baseline", "lda"], method=["apparent", "holdout"])
    stored = store.run(result.log("run", store.location.file).run_id).data.metrics
    for row in result.estimates.query(
        "headline and model == 'lda' and method == 'holdout'"
    ).itertuples():
        for key in (row.metric, f"best/{row.metric}"):
            assert [stored[key + end] for end in ("", ".low", ".high")] == [
                row.value,
                row.low,
                row.high,
            ]


def test_a_few_views_are_kept_and_only_ours_are_dropped(store):
    experiment = store.experiment_id("run", create=True)
    store.client.set_experiment_tag(experiment, "mlflow.sharedViewState.mine", "{}")
    for number in range(12):
        view = json.dumps({"createdAt": number})
        store.client.set_experiment_tag(
            experiment, f"mlflow.sharedViewState.outsample-{number}", view
        )
    run_id = evaluate("lda").log("run", store.location.file).run_id
    tags = store.client.get_experiment(experiment).tags
    assert {key.partition("ViewState.")[2] for key in tags if "ViewState" in key} == {
        "mine",
        "outsample.history",
        *(f"outsample-{each}" for each in (8, 9, 10, 11, run_id)),
    }
    assert experiments_with_history(store) == {"run": experiment}


def test_the_description_follows_the_latest_run_until_someone_writes_their_own(store):
    def description_after(model):
        evaluate(model, method="holdout").log("run", store.location.file)
        return store.client.get_experiment_by_name("run").tags[NOTE]

    assert " lda (accuracy) in the latest run" in description_after("lda")
    assert " tree (accuracy) in the latest run" in description_after("tree")
    store.client.set_experiment_tag(store.experiment_id("run"), NOTE, "Who leaves, and when.")
    assert description_after("lda") == "Who leaves, and when."
