"""Addresses in MLflow's UI."""

from urllib.parse import quote, urlencode

from outsample.report.scores import Scores
from outsample.result import Result
from outsample.tracking import layout
from outsample.tracking.location import Location

_LOCAL_UI = "http://127.0.0.1:5000"


def run_link(result: Result, experiment_id: str) -> str:
    """The model-training view of a stored result's children, best first."""
    location = Location(result.tracking_uri or "")
    server = _LOCAL_UI if location.is_database else location.uri.rstrip("/")
    metric = Scores(result.about, result.estimates).metric
    view = {
        "workflowType": "machine_learning",
        "searchFilter": f"tags.{layout.PARENT_TAG}='{result.run_id}'",
        "orderByKey": f"metrics.`{layout.key(metric)}`",
        "orderByAsc": str(result.about.metrics[metric] is False).lower(),
    }
    return f"{server}/#/experiments/{experiment_id}/runs?{urlencode(view, quote_via=quote)}"
