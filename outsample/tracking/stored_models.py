"""Loading a model that MLflow keeps, to be scored as it is."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import mlflow.pyfunc
from mlflow.types import DataType

from outsample.core.errors import InputError, RunError, one_line
from outsample.data.seen_rows import SeenRows
from outsample.models.loaded import Loaded
from outsample.tracking.calls import our_call
from outsample.tracking.layout import FEATURES_KEY, SEEN_ROWS_FILE
from outsample.tracking.model_uris import download, numbered
from outsample.tracking.store import Store


@contextmanager
def stored_model(
    store: Callable[[], Store], pinned: Mapping[str, str], uri: str
) -> Iterator[Loaded]:
    """`pinned` says which version some aliases stand for. The model works only inside the block."""
    uri = numbered(pinned.get(uri, uri), store)
    with TemporaryDirectory() as folder, _its_code_forgotten(Path(folder)):
        try:
            with our_call():
                local = download(uri, store, folder)
                model = mlflow.pyfunc.load_model(local, suppress_warnings=True)
        except (InputError, RunError):
            raise
        except Exception as error:
            raise InputError(f"cannot load {uri}: {one_line(error)}") from None
        seen = Path(local, SEEN_ROWS_FILE)
        yield Loaded(
            _with_probabilities(model),
            uri,
            SeenRows.load(seen) if seen.exists() else None,
            *_columns(model),
        )


def _with_probabilities(model: Any) -> Any:
    """MLflow's wrapper of a classifier gives only its labels."""
    with suppress(NotImplementedError):
        if len(getattr(raw := model.get_raw_model(), "classes_", ())):
            return raw
    return model


def _columns(model: Any) -> tuple[dict[str, Any] | None, frozenset[str]]:
    """Those that it takes, each with its dtype, and those that it can do without."""
    if own := (model.metadata.metadata or {}).get(FEATURES_KEY):
        return dict.fromkeys(own), frozenset()
    schema = model.metadata.get_input_schema()
    if schema is None or schema.is_tensor_spec() or not schema.has_input_names():
        return None, frozenset()
    types = {
        each.name: each.type.to_numpy() if isinstance(each.type, DataType) else None
        for each in schema.inputs
    }
    return types, frozenset(schema.optional_input_names())


@contextmanager
def _its_code_forgotten(folder: Path) -> Iterator[None]:
    """MLflow puts a model's code first on the path, where a worker would take it for ours."""
    path = list(sys.path)
    try:
        yield
    finally:
        sys.path[:] = path
        for name, module in list(sys.modules.items()):
            if str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(folder)):
                del sys.modules[name]
