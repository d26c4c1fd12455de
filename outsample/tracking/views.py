"""Saved views of MLflow's UI, which takes columns and charts from nowhere else.

They are tags of the experiment. A server may refuse them, and a run does well without.
"""

import json
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

from outsample.report.scores import Scores
from outsample.tracking import layout
from outsample.tracking.calls import StoreError, store_errors
from outsample.tracking.links import Links, children_search
from outsample.tracking.store import Store

HISTORY_VIEW = "outsample.history"
_VIEW_TAG = "mlflow.sharedViewState."
_RUN_VIEW = "outsample-"
# The UI lets nobody save a view of their own once an experiment has 40.
_RUN_VIEWS_KEPT = 5
_METRICS_IN_VIEW = 8


def save_views(store: Store, links: Links, scores: Scores, run_id: str) -> str:
    """Gives the best link to the run's children: through its view, if that could be saved."""
    link = links.children(run_id)
    if links.on_databricks:  # its UI is not the one that these views are written for
        return link
    with suppress(StoreError):
        _drop_old_views(store, links.experiment_id)
    with suppress(StoreError):
        _save(store, links.experiment_id, HISTORY_VIEW, "History", _history(scores))
    with suppress(StoreError):
        name = f"Leaderboard of {datetime.now().astimezone():%Y-%m-%d %H:%M %Z}"
        state = children_search(run_id) | _columns(scores)
        _save(store, links.experiment_id, _RUN_VIEW + run_id, name, state)
        link = links.view(_RUN_VIEW + run_id)
    return link


def experiments_with_history(store: Store) -> dict[str, str]:
    """Their ids by name, the newest first."""
    with store_errors(store.location):
        found = store.client.search_experiments(order_by=["creation_time DESC"])
    return {
        each.name: each.experiment_id for each in found if _VIEW_TAG + HISTORY_VIEW in each.tags
    }


def _save(store: Store, experiment_id: str, key: str, name: str, state: Mapping[str, Any]) -> None:
    view = {"name": name, "createdAt": round(time.time() * 1000), "state": json.dumps(state)}
    with store_errors(store.location):
        store.client.set_experiment_tag(experiment_id, _VIEW_TAG + key, json.dumps(view))


def _drop_old_views(store: Store, experiment_id: str) -> None:
    """Before the new one is saved, since some servers limit the number of tags."""
    with store_errors(store.location):
        tags = store.client.get_experiment(experiment_id).tags
        ours = [key for key in tags if key.startswith(_VIEW_TAG + _RUN_VIEW)]
        ours.sort(key=lambda key: json.loads(tags[key])["createdAt"], reverse=True)
        for key in ours[_RUN_VIEWS_KEPT - 1 :]:
            store.client.delete_experiment_tag(experiment_id, key)


def _columns(scores: Scores) -> dict[str, Any]:
    lead, *others = map(layout.key, dict.fromkeys([scores.metric, *scores.about.metrics]))
    keys = [lead, f"{lead}.low", f"{lead}.high", *others][:_METRICS_IN_VIEW]
    columns = [f"metrics.`{key}`" for key in keys]
    return {
        "selectedColumns": columns,
        "columnOrder": columns,
        "runsHiddenMode": "SHOW_ALL",
    }


def _history(scores: Scores) -> dict[str, Any]:
    """The finished parents, newest first, and a chart of their first metric over time."""
    key = layout.key(scores.metric)
    trend = {
        "uuid": "trend",
        "type": "LINE",
        "metricSectionId": "trend",
        "metricKey": key,
        "selectedMetricKeys": [key],
        "xAxisKey": "time",
        "useGlobalXaxisKey": False,
        "displayPoints": True,
        "scaleType": "linear",
        "xAxisScaleType": "linear",
        "lineSmoothness": 0,
        "runsCountToCompare": 100,
    }
    return _columns(scores) | {
        "searchFilter": layout.finished(layout.EVALUATION),
        "isAccordionReordered": True,  # or the charts that MLflow adds would come first
        "compareRunCharts": [trend],
        "compareRunSections": [{"uuid": "trend", "name": "Trend", "display": True, "columns": 1}],
    }
