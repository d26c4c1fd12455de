"""Reading a stored evaluation back, from JSON and Parquet alone. Nothing is unpickled."""

import json
import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import pandas as pd
from mlflow.entities import Run
from pydantic import TypeAdapter

from outsample.core.errors import InputError
from outsample.estimates.comparisons import COLUMNS
from outsample.results.environment import Environment
from outsample.results.metadata import RunMetadata
from outsample.results.result import Result
from outsample.results.verdict import Verdict
from outsample.tracking import layout
from outsample.tracking.calls import store_errors
from outsample.tracking.store import Store

T = TypeVar("T")


def find_run(store: Store, given: str) -> Run:
    """A run by its id, or by the start of it."""
    if not re.fullmatch(r"[0-9a-f]{6,31}", given):
        return store.run(given)
    found: list[Run] = []
    token = None
    with store_errors(store.location):
        while token != "":
            page = store.client.search_experiments(page_token=token)
            ids = [experiment.experiment_id for experiment in page]
            found += store.client.search_runs(ids, f"attributes.run_id LIKE '{given}%'")
            token = page.token or ""
    if len(found) > 1:
        raise InputError(f'several runs start with "{given}". Give more of the id.')
    return found[0] if found else store.run(given)


def evaluation_of(store: Store, run: Run) -> Run:
    """The finished parent that a run is, or belongs to."""
    if run.data.tags.get(layout.ROLE_TAG) == layout.ESTIMATE:
        run = store.run(run.data.tags[layout.PARENT_TAG])
    name, tags = f"run {run.info.run_id}", run.data.tags
    if (role := tags.get(layout.ROLE_TAG)) != layout.EVALUATION:
        kind = f"a {role}, not an" if role else "no"
        raise InputError(f"{name} is {kind} evaluation. Give an id that `outsample run` printed.")
    if tags.get(layout.FORMAT_TAG) != layout.FORMAT:
        raise InputError(f"{name} was written by a later outsample. Upgrade to read it.")
    if run.info.status != "FINISHED":
        raise InputError(
            f"{name} has not finished ({run.info.status}), so it has no results. Wait for it, or "
            "run the same command again."
        )
    return run


def read_result(store: Store, run_id: str) -> Result:
    """The Result that was stored. A child's id stands for its parent's."""
    parent = evaluation_of(store, find_run(store, run_id))
    run_id = parent.info.run_id
    about = _read(store, run_id, layout.ABOUT_FILE, _about)
    tables = {name: _table(store, run_id, name) for name in layout.PARENT_TABLES}
    tables["comparisons"] = tables["comparisons"].reindex(columns=COLUMNS)  # 0.1.0 had fewer
    children = tables["estimates"]["run_id"].unique()
    for name in layout.CHILD_TABLES:
        tables[name] = pd.concat(
            [_table(store, each, name) for each in children], ignore_index=True
        )
    return Result(
        about,
        **tables,
        digest=parent.data.tags[layout.DIGEST_TAG],
        tracking_uri=str(store.location),
        run_id=run_id,
        gate=_verdict(parent),
        promoted={"true": True, "false": False}.get(parent.data.tags.get(layout.PROMOTED_TAG, "")),
        promotion=parent.data.tags.get(layout.PROMOTION_TAG),
        analyses={
            name: _table(store, run_id, name)
            for name in parent.data.tags.get(layout.ANALYSES_TAG, "").split()
        },
        date=_date(parent),
        environment=_environment(parent),
    )


def read_choices(store: Store, run_ids: Iterable[str]) -> list[tuple[Result, list[str]]]:
    """Each evaluation once, with the models that are meant: a child's own, or all of a parent's."""
    found: dict[str, tuple[Result, list[str]]] = {}
    for given in run_ids:
        run = find_run(store, given)
        parent = evaluation_of(store, run).info.run_id
        result, models = found.get(parent) or (read_result(store, parent), [])
        own = run.data.tags.get(layout.MODEL_TAG)
        meant = [*models, *(result.about.models if own is None else [own])]
        found[parent] = result, list(dict.fromkeys(meant))
    return list(found.values())


def read_report(store: Store, run_id: str) -> bytes:
    """The report as the run wrote it, so that it names the versions which gave its figures."""
    parent = evaluation_of(store, find_run(store, run_id))
    return _read(store, parent.info.run_id, layout.REPORT_FILE, Path.read_bytes)


def _verdict(parent: Run) -> Verdict | None:
    tags: dict[str, Any] = parent.data.tags
    if layout.GATE_TAG not in tags:
        return None
    model, method = tags.get(layout.GATE_MODEL_TAG), tags.get(layout.GATE_METHOD_TAG)
    return Verdict(tags[layout.GATE_TAG], tags.get(layout.GATE_REASON_TAG, ""), model, method)


def _date(parent: Run) -> datetime:
    """0.1.0 recorded none, so its runs go by their start."""
    if layout.DATE_TAG in parent.data.tags:
        return datetime.fromisoformat(parent.data.tags[layout.DATE_TAG])
    return datetime.fromtimestamp(parent.info.start_time / 1000, UTC)


def _environment(parent: Run) -> Environment:
    tags, prefix = parent.data.tags, layout.VERSION_PARAM
    versions = {
        key.removeprefix(prefix): value
        for key, value in parent.data.params.items()
        if key.startswith(prefix)
    }
    return Environment(
        versions, tags.get(layout.COMMIT_TAG), tags.get(layout.UNCOMMITTED_TAG) == "true"
    )


def _about(file: Path) -> RunMetadata:
    return TypeAdapter(RunMetadata).validate_python(json.loads(file.read_bytes()))


def _table(store: Store, run_id: str, name: str) -> pd.DataFrame:
    return _read(store, run_id, f"{name}.parquet", pd.read_parquet)


def _read(store: Store, run_id: str, name: str, parse: Callable[[Path], T]) -> T:
    with TemporaryDirectory() as folder, store_errors(store.location):
        return parse(Path(store.client.download_artifacts(run_id, name, folder)))
