"""Following a store that was moved or copied.

MLflow records every artifact folder by its full path. The database is corrected, and not just our
reading of it, because MLflow's own UI and `load_model` use those paths too.
"""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import sqlalchemy
from mlflow.store.model_registry.dbmodels.models import SqlModelVersion
from mlflow.store.tracking.dbmodels.models import (
    SqlExperiment,
    SqlExperimentTag,
    SqlLoggedModel,
    SqlRun,
)
from mlflow.utils.file_utils import local_file_uri_to_path
from sqlalchemy.orm import Session

from outsample.tracking.layout import ARTIFACTS_TAG
from outsample.tracking.location import Location

_DEFAULT = 0  # the id of the experiment that MLflow makes with a store
_PATH_COLUMNS: list[Any] = [
    SqlExperiment.artifact_location,
    SqlRun.artifact_uri,
    SqlLoggedModel.artifact_location,
    SqlModelVersion.source,
    SqlModelVersion.storage_location,
]


@dataclass(frozen=True)
class _Move:
    """From one folder that holds artifacts/ to another. Both are URIs that end in a slash."""

    old: str
    new: str

    @property
    def prefixes(self) -> tuple[str, str]:
        """We record URIs, but MLflow's own default is a plain path."""
        path: str = local_file_uri_to_path(self.old)  # type: ignore[no-untyped-call]
        return self.old, path.removesuffix(os.sep) + os.sep  # on Windows it loses its last slash

    def applied_to(self, place: str) -> str:
        uri, path = self.prefixes
        if self.new.startswith(uri) and place.startswith(self.new):
            return place  # the new folder is inside the old one, and this is in it already
        if place.startswith(uri):
            return self.new + place.removeprefix(uri)
        if place.startswith(path):
            return self.new + quote(place.removeprefix(path).replace(os.sep, "/"))
        return place


def relocate(engine: sqlalchemy.Engine, location: Location) -> None:
    """Point the records at the artifacts beside the store. Writes nothing if they are right.

    It is one transaction, and two processes write the same values, so it needs no lock.
    """
    with Session(engine, autoflush=False) as session, session.begin():
        for move in list(_moves(session, location)):
            for column in _PATH_COLUMNS:
                inside = (column.startswith(each, autoescape=True) for each in move.prefixes)
                for record in session.query(column.class_).filter(sqlalchemy.or_(*inside)):
                    place = getattr(record, column.key)
                    if not _was_left_behind(record, place, move):
                        setattr(record, column.key, move.applied_to(place))
        session.flush()
        if unquote(str(location.artifacts)) != str(location.artifacts):
            _load_models_through_their_runs(session, location)


def _load_models_through_their_runs(session: Session, location: Location) -> None:
    """MLflow loads a local model in place, and then takes a %20 in its path for a space.

    A model that is addressed by its run is copied to a temporary folder first, which avoids that.
    """
    here = f"{location.artifacts.as_uri()}/"
    inside: Any = SqlModelVersion.storage_location.startswith(here, autoescape=True)
    versions: Any = session.query(SqlModelVersion).filter(inside)
    for version in versions:
        run_id, _, path = version.storage_location.removeprefix(here).partition("/artifacts/")
        if run_id == version.run_id:
            version.storage_location = f"runs:/{run_id}/{path}"


def _moves(session: Session, location: Location) -> Iterator[_Move]:
    here = location.artifacts.as_uri()
    places: dict[Any, str] = {
        each.experiment_id: str(each.artifact_location) for each in session.query(SqlExperiment)
    }
    tags = session.query(SqlExperimentTag).filter_by(key=ARTIFACTS_TAG)
    tagged = {tag.experiment_id for tag in tags}
    found: set[str] = set()
    for number, place in places.items():
        root = place.removesuffix("/0") if number == _DEFAULT else place
        if root in (here, *found) or not (root.startswith("file:") and root.endswith("/artifacts")):
            continue
        if location.file:
            # 0.1.0 set no tag, but MLflow's Default experiment shows where it made the store.
            made_there = number in tagged or places.get(_DEFAULT) == f"{place}/0"
            moved = made_there or _has_runs_in(session, number, location.artifacts)
        else:
            # Other folders may use the same database server, so a copy takes nothing from them.
            moved = not _exists(root) and _has_runs_in(session, number, location.artifacts)
        if moved:
            found.add(root)
            yield _Move(root.removesuffix("artifacts"), here.removesuffix("artifacts"))


def _has_runs_in(session: Session, experiment: int, folder: Path) -> bool:
    runs: Any = session.query(SqlRun.run_uuid).filter_by(experiment_id=experiment)
    return any((folder / run_id).is_dir() for (run_id,) in runs)


def _was_left_behind(record: Any, place: str, move: _Move) -> bool:
    """Whether finished work has its files at the old place only, as when a database moves alone."""
    if isinstance(record, SqlRun) and record.status != "FINISHED":
        return False  # it may be taken up again, and must then write here
    if isinstance(record, SqlExperiment) and place.startswith(f"{move.old}artifacts"):
        return False
    return _exists(place) and not _exists(move.applied_to(place))


def _exists(place: str) -> bool:
    # Path.exists raises if the old place is in a folder that this user may not enter.
    return os.path.exists(local_file_uri_to_path(place))  # type: ignore[no-untyped-call]  # noqa: PTH110
