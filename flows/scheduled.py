"""The flow that a schedule starts, each time in a new process."""

import json
import os
import sys
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import Self

from prefect import flow

from outsample.config.files import read_config
from outsample.core.errors import InputError, RunError, one_line
from outsample.core.text import printable
from outsample.flows import FLOW_NAME
from outsample.flows.options import Options

_VARIABLE = "OUTSAMPLE_SERVED"


@dataclass(frozen=True)
class Served:
    """What `serve` was given. Prefect stores parameters, so this travels in the environment."""

    paths: dict[str, str]  # of the configs, by deployment name
    store: str | None
    jobs: int
    dask: str | None

    def to_environment(self) -> dict[str, str]:
        return {_VARIABLE: json.dumps(asdict(self))}

    @classmethod
    def from_environment(cls) -> Self:
        return cls(**json.loads(os.environ[_VARIABLE]))


@flow(name=FLOW_NAME, persist_result=False)
def scheduled(config: str) -> None:
    """Reread a served config and its table, and evaluate it."""
    from outsample.flows.evaluation import steps

    served = Served.from_environment()
    try:
        options = Options(served.store, served.jobs, served.dask)
        result = steps(read_config(Path(served.paths[config])), None, options, lambda result: None)
    except Exception as error:
        _say(config, str(error) if isinstance(error, InputError | RunError) else one_line(error))
        raise
    _say(config, f"finished. {result.link}")


def _say(config: str, text: str) -> None:
    print(
        f"{datetime.now():%Y-%m-%d %H:%M:%S} {config}: {printable(text)}",
        file=sys.stderr,
        flush=True,
    )
