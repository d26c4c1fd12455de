"""Names and descriptions in MLflow's UI. Only a run's name is shown on every page."""

from contextlib import suppress

from mlflow.utils.validation import MAX_TAG_VAL_LENGTH

from outsample.report.alerts import alerts
from outsample.report.blocks import Paragraph
from outsample.report.leaderboard import leaderboard_blocks
from outsample.report.markdown import description
from outsample.report.scores import Scores
from outsample.results.result import Result
from outsample.tracking import layout
from outsample.tracking.calls import StoreError, store_errors
from outsample.tracking.links import Links
from outsample.tracking.store import Store
from outsample.tracking.views import HISTORY_VIEW

_OURS = "Each run rewrites this text, unless you remove this sentence."


def parent_name(result: Result, scores: Scores) -> str:
    """The score goes first, since the UI shows about 17 characters."""
    bad = [alert.title for alert in alerts(result, scores) if alert.level == "bad"]
    parts = bad[:1]
    if best := result.best:
        parts.insert(0, f"{_score(scores, best, scores.method)} {best} ({scores.metric})")
    name = ": ".join(parts)
    return (f"✗ {name}" if bad else name)[: layout.LONGEST_NAME]


def child_name(scores: Scores, model: str, method: str) -> str:
    return f"{_score(scores, model, method)} {model} / {method}"[: layout.LONGEST_NAME]


def _score(scores: Scores, model: str, method: str) -> str:
    return scores.formats[scores.metric](scores.headline[model, method, scores.metric].value)


def parent_description(result: Result, links: Links) -> str:
    """The links go first, since MLflow folds all but the first lines."""
    run_id, links = str(result.run_id), links.from_within
    first = f"[Open the report]({links.report(run_id)})"
    if not links.on_databricks:
        first += f" · [Its models]({links.children(run_id)})"
    return whole_lines(f"{first}\n\n{description(leaderboard_blocks(result))}")


def child_description(run_id: str, links: Links) -> str:
    links = links.from_within
    return f"[Open the report]({links.report(run_id)}) · [Leaderboard]({links.run(run_id)})"


def describe_experiment(store: Store, links: Links, latest: str, run_id: str) -> None:
    """`latest` is the run's name. A description of the user's own is kept."""
    links = links.from_within
    pages = [f"[Latest report]({links.report(run_id)})"]
    if not links.on_databricks:
        pages += [
            f"[History]({links.view(HISTORY_VIEW)})",
            f"[Trend]({links.view(HISTORY_VIEW, charts=True)})",
        ]
    # The UI shows the first line alone, on every page of the experiment.
    start = description([Paragraph(f"{latest} in the latest run.")]).strip()
    text = (
        f"{start} {' · '.join(pages)}\n\nEach run is named for the score of its first-ranked model "
        f"on held-out rows, and ✗ marks bad news. {_OURS}"
    )
    with suppress(StoreError), store_errors(store.location):  # this user may not edit it
        before = store.client.get_experiment(links.experiment_id).tags.get(layout.DESCRIPTION_TAG)
        if not before or _OURS in before:
            store.client.set_experiment_tag(links.experiment_id, layout.DESCRIPTION_TAG, text)


def whole_lines(text: str) -> str:
    fits = len(text) <= MAX_TAG_VAL_LENGTH
    return text if fits else text[:MAX_TAG_VAL_LENGTH].rpartition("\n")[0]
