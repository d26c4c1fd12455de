"""A table inside a zip or gzip file."""

import gzip
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from lzma import LZMAError
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO
from zipfile import BadZipFile, ZipFile

from outsample.core.errors import InputError, reading
from outsample.core.limits import MAX_TABLE_BYTES, check_bytes
from outsample.data.formats import GZIP, SUFFIXES, ZIP
from outsample.data.names import quoted

_NOTES = re.compile(r"read_?me|licen[sc]e|changelog", re.IGNORECASE)
_NOT_IN_WINDOWS_NAMES = re.compile(r'[\x00-\x1f\\:*?"<>|]')


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """The file itself, or a temporary copy of the table that it holds."""
    if path.is_dir() or path.suffix.lower() not in (ZIP, GZIP):
        yield path
        return
    with TemporaryDirectory() as folder:
        with reading():
            if path.suffix.lower() == ZIP:
                path = _unzip(path, Path(folder))
            if path.suffix.lower() == GZIP:
                path = _gunzip(path, Path(folder))
        yield path


def _gunzip(path: Path, folder: Path) -> Path:
    with gzip.open(path) as packed:
        # A gzip file does not tell its size. Seeking finds it, and keeps nothing on the way.
        check_bytes(packed.seek(MAX_TABLE_BYTES + 1), MAX_TABLE_BYTES)
        packed.seek(0)
        return _copy(packed, path.stem, folder)


def _unzip(path: Path, folder: Path) -> Path:
    try:
        with ZipFile(path) as archive:
            names = [name for name in archive.namelist() if not _is_clutter(name)]
            table = _only_table(names)
            labels = [name for name in names if name.lower().endswith(".sas7bcat")]
            wanted = [archive.getinfo(name) for name in (table, *labels)]
            # No more is unpacked than a member says it holds.
            check_bytes(sum(member.file_size for member in wanted), MAX_TABLE_BYTES)
            copies = []
            for member in wanted:
                with archive.open(member.filename) as packed:
                    copies.append(_copy(packed, PurePosixPath(member.filename).name, folder))
            return copies[0]
    except (BadZipFile, LZMAError, RuntimeError) as error:
        raise InputError(
            f"the zip file cannot be unpacked ({error}). Unpack it, and name the table inside."
        ) from None


def _is_clutter(name: str) -> bool:
    """Folders, and the hidden files that macOS and Excel leave."""
    return name.endswith("/") or PurePosixPath(name).name.startswith((".", "~$"))


def _only_table(names: list[str]) -> str:
    tables = [
        name
        for name in names
        if PurePosixPath(name.lower().removesuffix(GZIP)).suffix in SUFFIXES
        and not _NOTES.match(PurePosixPath(name).name)
    ]
    # Beside a table in another format, a .txt file is its description.
    found = [name for name in tables if not name.lower().endswith(".txt")] or tables or names
    if len(found) != 1:
        raise InputError(
            f"the zip file should hold one table, but it holds {quoted(found) or 'nothing'}. "
            "Unpack it, and name the table."
        )
    return found[0]


def _copy(packed: IO[bytes] | BufferedIOBase, name: str, folder: Path) -> Path:
    copy = folder / _NOT_IN_WINDOWS_NAMES.sub("_", name)
    with copy.open("wb") as file:
        shutil.copyfileobj(packed, file)
    return copy
