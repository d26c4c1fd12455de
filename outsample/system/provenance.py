"""The code behind a result: installed libraries, and the user's own modules."""

import platform
import re
import site
import sys
import sysconfig
from collections.abc import Iterable
from functools import cache
from hashlib import sha256
from importlib.metadata import Distribution, distributions, version
from pathlib import Path

_LIBRARIES = ("outsample", "scikit-learn", "numpy", "scipy", "pandas", "mlflow", "prefect")
_MAIN = ("__main__", "__mp_main__")


def versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}


def own_modules() -> dict[Path, str]:
    """The imported top-level modules that no installer put in place, by file or folder."""
    return {
        place: name
        for name in list(sys.modules)
        if "." not in name and name not in ("outsample", *_MAIN)
        for place in _places(name)
        if not _is_installed(name, place.parent)
    }


def code_digest() -> str:
    """Changes when any package is installed anew or the user's own code is edited."""
    digest = sha256(f"{sys.version} {_source_digest()}".encode())
    for folder in sorted({*sys.path, *_site_folders()}):
        for package in sorted(Path(folder).glob("*.dist-info")):
            digest.update(f"{package.name} {package.stat().st_mtime_ns}".encode())
    for place in sorted(own_modules()):
        # A module's neighbours count too, since it may import them only while fitting.
        for file in sorted(place.rglob("*.py") if place.is_dir() else place.parent.glob("*.py")):
            digest.update(file.read_bytes())
    return digest.hexdigest()


def library_digest(modules: Iterable[str]) -> str | None:
    """Changes with Python, outsample, and any file of these modules or of what they require.

    None if one of the modules belongs to no installed distribution.
    """
    found = [sys.version, platform.machine(), _source_digest()]
    for name in sorted({*modules} - {"outsample", *sys.stdlib_module_names}):
        owners = [each for place in _places(name) for each in _owners(place.parent).get(name, [])]
        if not owners:
            return None
        found += map(_with_requirements, owners)
    return sha256(repr(found).encode()).hexdigest()


def _places(name: str) -> list[Path]:
    """A top-level module's file, or a package's folders."""
    known = getattr(sys.modules.get(name), "__dict__", {})
    if known.get("__name__") != name:
        return []  # compiled parts of a package may list themselves under a second name
    return [Path(each) for each in known.get("__path__") or [known.get("__file__")] if each]


def _is_installed(name: str, folder: Path) -> bool:
    """A path alone does not tell: links and .pth files put libraries outside `sys.prefix`."""
    return name in sys.stdlib_module_names or _is_pythons(folder) or name in _owners(folder)


@cache
def _is_pythons(folder: Path) -> bool:
    homes = [sysconfig.get_path("stdlib"), *_site_folders()]
    return any(folder.resolve().is_relative_to(Path(home).resolve()) for home in homes)


def _site_folders() -> list[str]:
    return [*site.getsitepackages(), site.getusersitepackages()]


@cache
def _owners(folder: Path) -> dict[str, list[Distribution]]:
    """The distributions that were installed in a folder, by the top-level modules they hold."""
    owners: dict[str, list[Distribution]] = {}
    for package in distributions(path=[str(folder)]):
        for name in set(re.findall(r"^\w+(?=[/.])", package.read_text("RECORD") or "", re.M)):
            owners.setdefault(name, []).append(package)
    return owners


@cache
def _with_requirements(package: Distribution) -> str:
    """An installer's RECORD holds a hash of every file, so it tells two builds of one version."""
    records: dict[str, str] = {}
    waiting = [package]
    while waiting:
        each = waiting.pop()
        if each.name not in records:
            records[each.name] = each.read_text("RECORD") or each.version
            for line in each.requires or []:
                if "extra" not in line.partition(";")[2]:
                    waiting += list(distributions(name=re.split(r"[^\w.-]", line)[0]))[:1]
    return sha256(repr(sorted(records.items())).encode()).hexdigest()


@cache
def _source_digest() -> str:
    """Our version number stays the same between two releases, while the code does not."""
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    return sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
