"""The code behind a result: library versions, and the user's own modules."""

import platform
import site
import sys
import sysconfig
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

_LIBRARIES = ("outsample", "scikit-learn", "numpy", "scipy", "pandas", "mlflow", "prefect")


def versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}


def own_modules() -> dict[Path, str]:
    """The imported top-level modules that no installer put in place, by file or folder."""
    installed = (sysconfig.get_path("stdlib"), *_site_folders())
    names: dict[str, str] = {}
    for name, module in list(sys.modules.items()):
        if "." not in name and name not in ("outsample", "__main__", "__mp_main__"):
            known = getattr(module, "__dict__", {})
            places = known.get("__path__") or filter(None, [known.get("__file__")])
            names.update(dict.fromkeys(places, name))
    return {Path(place): name for place, name in names.items() if not place.startswith(installed)}


def code_digest() -> str:
    """Changes when any package is installed anew or the user's own code is edited."""
    digest = sha256(sys.version.encode())
    for folder in _site_folders():
        for package in sorted(Path(folder).glob("*.dist-info")):
            digest.update(f"{package.name} {package.stat().st_mtime_ns}".encode())
    for place in sorted(own_modules()):
        # A module's neighbours count too, since it may import them only while fitting.
        for file in sorted(place.rglob("*.py") if place.is_dir() else place.parent.glob("*.py")):
            digest.update(file.read_bytes())
    return digest.hexdigest()


def _site_folders() -> list[str]:
    return [*site.getsitepackages(), site.getusersitepackages()]
