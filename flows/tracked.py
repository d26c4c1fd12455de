"""The tracked evaluation, from Python or the command line."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from outsample.core.errors import RunError
from outsample.flows.notifying import Notifier
from outsample.flows.options import Options
from outsample.flows.server import prefect_server

if TYPE_CHECKING:
    import pandas as pd

    from outsample.config.schema import Config
    from outsample.results.result import Result


def evaluate(
    config: "Config | Mapping[str, Any] | str | Path",
    frame: "pd.DataFrame | None" = None,
    *,
    store: str | Path | None = None,
    jobs: int = -1,
    dask: str | None = None,
    reuse: bool = True,
    refit: bool = False,
) -> "Result":
    """Run a config as a Prefect flow, or as a subflow inside one, and store the result in MLflow.

    `frame` takes the place of the config's table. Without `reuse`, no earlier fit is reused. With
    `refit`, `result.model` is the first-ranked model, fitted on all rows but the test set's. If the
    gate, a model or the store fails after fitting, the RunError has the result as its `result`.
    """
    from outsample.config.files import read_config
    from outsample.config.schema import Config

    if isinstance(config, str | Path):
        config = read_config(Path(config))
    elif not isinstance(config, Config):
        config = Config.parse(config)
    return run_tracked(config, frame, Options(store, jobs, dask, reuse, refit=refit))


def run_tracked(config: "Config", frame: "pd.DataFrame | None", options: Options) -> "Result":
    return Notifier.of(config).around(lambda: _run(config, frame, options))


def _run(config: "Config", frame: "pd.DataFrame | None", options: Options) -> "Result":
    with keeping_results() as keep, prefect_server() as connect:
        # These imports take as long as the server's start, so the two overlap.
        from outsample.flows import FLOW_NAME
        from outsample.flows.checking import checked
        from outsample.flows.evaluation import steps
        from outsample.flows.flow_runs import as_flow_run

        try:
            connect()
        except Exception:
            # A mistake in the input is the first thing to report.
            checked(config, options.store, frame)
            raise
        return as_flow_run(
            FLOW_NAME, lambda: steps(config, frame, options, keep), Notifier.of(config)
        )


@contextmanager
def keeping_results() -> Iterator[Callable[[Any], object]]:
    """Gives a function to call with each result. An error after that carries the latest one."""
    kept: deque[Any] = deque(maxlen=1)
    try:
        yield kept.append
    except (RunError, OSError) as error:
        if not kept:
            raise
        failure = error if isinstance(error, RunError) else RunError(str(error))
        failure.result = kept[0]
        raise failure from None
