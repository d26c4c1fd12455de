"""Where the store is, and how to speak of it without its password. Imports no MLflow."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from outsample.core.errors import InputError
from outsample.core.paths import typed_path
from outsample.core.secrets import masked, url_secret_spans

_SQLITE = "sqlite:///"
_SQLITE_FILE = re.compile(r"sqlite(?:\+pysqlite)?:///(?!:memory:)(.+)", re.DOTALL)
# A scheme has two letters or more, since one letter is a Windows drive.
_NO_PATH = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:|.*://|databricks$")
_LACKS_A_SCHEME = re.compile(r"[^/\\:]+:\d+(/|$)|[^/\\:]{2,}:.*@")


def home() -> Path:
    """The folder of the default store, the embedded Prefect server's files and stored fits."""
    return Path.cwd() / "mlruns"


@dataclass(frozen=True)
class Location:
    uri: str = field(repr=False)

    def __str__(self) -> str:
        """The URI without its password. It is left out, not masked, so that links still work."""
        shown = self.uri
        for start, end in reversed(self._secret_spans):
            shown = re.sub("[:=]$", "", shown[:start]) + shown[end:]
        return shown

    @property
    def file(self) -> Path | None:
        """The database, if it is SQLite's."""
        if not self.uri.startswith(_SQLITE):
            return None
        return Path(unquote(self.uri.removeprefix(_SQLITE)))

    @property
    def is_database(self) -> bool:
        """Whether we open the database ourselves, with no tracking server in front of it."""
        return self.uri.startswith(("sqlite", "postgresql", "mysql", "mssql"))

    @property
    def is_http(self) -> bool:
        return self.uri.startswith(("http://", "https://"))

    @property
    def is_databricks(self) -> bool:
        return self.uri == "databricks" or self.uri.startswith("databricks://")

    @property
    def artifacts(self) -> Path:
        """Where a new experiment's artifacts go when no server decides that."""
        return (self.file.parent if self.file else home()) / "artifacts"

    def scrub(self, text: str) -> str:
        """Text from another library, with the password masked."""
        passwords = [self.uri[start:end] for start, end in self._secret_spans]
        # With an unescaped @ or / in it, a driver takes a piece for the host, and quotes that.
        pieces = [piece for password in passwords for piece in re.split("[@/#?]", password)]
        return masked(text, [*passwords, *pieces])

    @property
    def _secret_spans(self) -> list[tuple[int, int]]:
        return [] if self.file else list(url_secret_spans(self.uri))


def locate(*choices: str | Path | None) -> Location:
    """The first store named, else MLFLOW_TRACKING_URI, else the one in mlruns/.

    A plain path is a SQLite file, or the folder that holds mlflow.db.
    """
    uri = str(next(filter(None, [*choices, os.environ.get("MLFLOW_TRACKING_URI")]), home()))
    if uri.startswith("file:"):
        raise InputError(
            f"{uri}: MLflow no longer writes to file stores. Give a folder, sqlite:///FILE or a "
            "server's address."
        )
    if uri.partition(":")[0] == "databricks-uc":
        raise InputError(
            f"{uri} is a model registry, which holds no runs. Give databricks as the store: its "
            "models go to Unity Catalog."
        )
    if sqlite := _SQLITE_FILE.fullmatch(uri):
        return in_file(Path(unquote(sqlite[1])))
    if re.match(r"sqlite(\+\w+)?:", uri):
        raise InputError(f"{Location(uri)} names no SQLite file. Write sqlite:///FILE.")
    if "://" not in uri and _LACKS_A_SCHEME.match(uri):
        raise InputError("a tracking server's address starts with http:// or https://.")
    if _NO_PATH.match(uri):
        return Location(uri)
    path = typed_path(uri)
    return in_file(path if path.is_file() or path.suffix == ".db" else path / "mlflow.db")


def is_default(location: Location) -> bool:
    """Whether a command here finds this store without being told."""
    try:
        return location == locate()
    except InputError:  # MLFLOW_TRACKING_URI is unusable, which is why another store was named
        return False


def in_file(path: Path) -> Location:
    return Location(_SQLITE + sqlite_path(path))


def sqlite_path(path: Path) -> str:
    """A path as it is written in a SQLAlchemy URL."""
    return path.resolve().as_posix().replace("%", "%25").replace("?", "%3F")
