"""A pickle together with the part of our code that it needs, under a package name of its own.

Python imports one package of a name. Under the name `outsample`, a model would meet whichever
version the process has imported already. The name here comes from a digest of the carried code, so
two models share a package only if they carry the same code.
"""

import ast
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from hashlib import sha256
from importlib import import_module
from importlib.util import decode_source, find_spec
from io import BytesIO
from pathlib import Path
from pkgutil import resolve_name
from types import FunctionType, ModuleType
from typing import Any

from outsample.system.pickling import CodePickler

_OURS = "outsample"
_OUR_IMPORT = re.compile(rf"^(\s*from ){_OURS}\b", re.MULTILINE)


@dataclass(frozen=True)
class Bundle:
    pickle: bytes
    package: str
    files: dict[str, str]  # the package's source, by path inside it
    named: set[str]  # the other top-level modules that the pickle names
    imported: set[str]  # and those that the package may import

    def write_package(self, parent: Path) -> Path:
        for name, source in self.files.items():
            file = parent / self.package / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(source, encoding="utf-8")
        return parent / self.package


def bundle(thing: Any, also: str) -> Bundle:
    """`also` is one of our modules that the pickle does not name."""
    # The package's name depends on the modules that the pickle names, so a first pass finds them.
    _, named = _pickle(thing, _OURS)
    files, imported = _sources(filter(_is_ours, {*named, also}))
    package = f"{_OURS}_{sha256(repr(sorted(files.items())).encode()).hexdigest()[:16]}"
    files = {name: _OUR_IMPORT.sub(rf"\1{package}", source) for name, source in files.items()}
    return Bundle(_pickle(thing, package)[0], package, files, _others(named), _others(imported))


def _pickle(thing: Any, package: str) -> tuple[bytes, set[str]]:
    """The pickle, with `package` in place of our name, and the modules that it met."""
    modules: set[str] = set()

    class Pickler(CodePickler):
        def reducer_override(self, part: Any) -> Any:
            if isinstance(part, ModuleType):
                modules.add(part.__name__)
                if _is_ours(part.__name__):
                    return import_module, (package + part.__name__.removeprefix(_OURS),)
            by_value = super().reducer_override(part)
            if by_value is NotImplemented and isinstance(part, type | FunctionType):
                modules.add(part.__module__)
                if _is_ours(part.__module__):
                    module = package + part.__module__.removeprefix(_OURS)
                    return resolve_name, (f"{module}:{part.__qualname__}",)
            return by_value

    stream = BytesIO()
    Pickler(stream).dump(thing)
    return stream.getvalue(), modules


def _sources(modules: Iterable[str]) -> tuple[dict[str, str], set[str]]:
    """The source of these modules and of ours that they import, and every module imported."""
    files = {"__init__.py": '"""The part of outsample that one registered model needs."""\n'}
    waiting, seen = list(modules), {_OURS}
    while waiting:
        name = waiting.pop()
        if name in seen:
            continue
        seen.add(name)
        if not _is_ours(name):
            continue
        spec = find_spec(name)
        assert spec and spec.origin
        source = decode_source(Path(spec.origin).read_bytes())
        path = "/".join(name.split(".")[1:])
        files[f"{path}/__init__.py" if spec.submodule_search_locations else f"{path}.py"] = source
        waiting += [name.rpartition(".")[0], *_imports(ast.parse(source))]
    return files, seen


def _imports(node: ast.AST) -> Iterator[str]:
    """The modules that the code can import when it runs, inside functions too."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and node.module:
        yield node.module
        if _is_ours(node.module) and hasattr(import_module(node.module), "__path__"):
            members = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from filter(find_spec, members)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from _imports(child)


def _is_ours(module: str) -> bool:
    return module.partition(".")[0] == _OURS


def _others(modules: Iterable[str]) -> set[str]:
    return {module.partition(".")[0] for module in modules} - {_OURS}
