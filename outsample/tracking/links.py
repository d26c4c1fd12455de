"""Links to the pages of MLflow's UI."""

from dataclasses import dataclass, replace
from typing import Self
from urllib.parse import quote, urlencode

from mlflow.utils.workspace_context import get_request_workspace
from mlflow.utils.workspace_utils import DEFAULT_WORKSPACE_NAME

from outsample.tracking import databricks, layout
from outsample.tracking.calls import store_errors
from outsample.tracking.location import Location

_LOCAL_UI = "http://127.0.0.1:5000"


@dataclass(frozen=True)
class Links:
    """For one experiment."""

    server: str  # with a final slash; empty for a link from within the UI
    experiment_id: str
    on_databricks: bool = False
    workspace: str | None = None

    @classmethod
    def of(cls, location: Location, experiment_id: str) -> Self:
        if location.is_databricks:
            with store_errors(location):
                return cls(f"{databricks.address(location)}/", experiment_id, on_databricks=True)
        if location.is_database:
            return cls(f"{_LOCAL_UI}/", experiment_id)
        # A plugin's URI does not say where its UI is, so the link is only what follows that.
        server = f"{str(location).rstrip('/')}/" if location.is_http else ""
        workspace = get_request_workspace()
        named = None if workspace == DEFAULT_WORKSPACE_NAME else workspace
        return cls(server, experiment_id, workspace=named)

    @property
    def from_within(self) -> Self:
        """For a description, which is read under whatever address and port the UI has."""
        return self if self.on_databricks else replace(self, server="")

    def report(self, run_id: str) -> str:
        return self._page(f"runs/{run_id}/artifacts/{layout.REPORT_FILE}")

    def run(self, run_id: str) -> str:
        return self._page(f"runs/{run_id}")

    def children(self, run_id: str) -> str:
        """Best first. It needs no saved view, so it never expires, but has no columns of scores."""
        if self.on_databricks:
            return self.run(run_id)
        search = children_search(run_id)
        return self._page("runs", **search)

    def view(self, key: str, charts: bool = False) -> str:
        mode = {"compareRunsMode": "CHART"} if charts else {}
        return self._page("runs", viewStateShareKey=key, **mode)

    def _page(self, path: str, **query: object) -> str:
        if self.on_databricks:
            return f"{self.server}ml/experiments/{self.experiment_id}/{path}"
        pairs = {"workflowType": "machine_learning"}
        pairs |= {
            key: str(v).lower() if isinstance(v, bool) else str(v) for key, v in query.items()
        }
        if self.workspace:
            pairs["workspace"] = self.workspace
        text = urlencode(pairs, quote_via=quote)
        return f"{self.server}#/experiments/{self.experiment_id}/{path}?{text}"


def children_search(run_id: str) -> dict[str, str | bool]:
    """In the leaderboard's order. By a metric, `apparent` would come first."""
    return {
        "searchFilter": f"tags.{layout.PARENT_TAG} = '{run_id}'",
        "orderByKey": f"tags.`{layout.RANK_TAG}`",
        "orderByAsc": True,
    }
