"""The link that opens an evaluation in MLflow's UI, and the saved view behind it.

The UI takes a filter and an order from a URL, but its columns only from a saved view.
"""

import json
import time
from contextlib import suppress
from datetime import datetime

from outsample.report.scores import Scores
from outsample.results.result import Result
from outsample.tracking import layout
from outsample.tracking.location import Location
from outsample.tracking.store import Store, StoreError, store_errors

_VIEW_TAG = "mlflow.sharedViewState."
# Views are tags of the experiment, and MLflow reads them all whenever it reads the experiment.
_VIEWS_KEPT = 500
_VIEW_PREFIX = "outsample-"
_METRICS_IN_VIEW = 8
_LOCAL_UI = "http://127.0.0.1:5000"


def run_link(result: Result, experiment_id: str) -> str:
    """The model-training view of a stored result's children, best first."""
    location = Location(result.tracking_uri or "")
    server = _LOCAL_UI if location.is_database else location.uri.rstrip("/")
    query = f"workflowType=machine_learning&viewStateShareKey={_VIEW_PREFIX}{result.run_id}"
    return f"{server}/#/experiments/{experiment_id}/runs?{query}"


def save_view(store: Store, result: Result, experiment_id: str) -> None:
    """Order the children as the leaderboard does. By a metric, `apparent` would come first."""
    scores = Scores(result)
    children = [scores.headline[*pair, scores.metric].run_id for pair in scores.pairs]
    with store_errors(store.location):
        for rank, run_id in enumerate(children, 1):
            store.client.set_tag(run_id, layout.RANK_TAG, f"{rank:0{len(str(len(children)))}}")
        key = f"{_VIEW_TAG}{_VIEW_PREFIX}{result.run_id}"
        store.client.set_experiment_tag(experiment_id, key, _view(scores, result.run_id))
        tags = store.client.get_experiment(experiment_id).tags
    ours = [key for key in tags if key.startswith(_VIEW_TAG + _VIEW_PREFIX)]
    for key in sorted(ours, key=lambda key: json.loads(tags[key])["createdAt"])[:-_VIEWS_KEPT]:
        # A failure is harmless: another run deleted the view, or this user may not.
        with suppress(StoreError), store_errors(store.location):
            store.client.delete_experiment_tag(experiment_id, key)


def _view(scores: Scores, run_id: str | None) -> str:
    lead, *others = map(layout.key, dict.fromkeys([scores.metric, *scores.about.metrics]))
    keys = [lead, f"{lead}.low", f"{lead}.high", *others][:_METRICS_IN_VIEW]
    columns = [f"metrics.`{key}`" for key in keys]
    state = {
        "searchFilter": f"tags.{layout.PARENT_TAG} = '{run_id}'",
        "orderByKey": f"tags.`{layout.RANK_TAG}`",
        "orderByAsc": True,
        "selectedColumns": columns,
        "columnOrder": columns,
        "runsHiddenMode": "SHOW_ALL",
    }
    now = time.time()
    name = f"Leaderboard of {datetime.fromtimestamp(now).astimezone():%Y-%m-%d %H:%M %Z}"
    return json.dumps({"name": name, "createdAt": round(now * 1000), "state": json.dumps(state)})
