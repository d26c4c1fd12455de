"""A config checked as far as that can be done without a server."""

import pandas as pd

from outsample.config.schema import Config
from outsample.data.loading import load
from outsample.fitting.plan import Plan, make_plan
from outsample.results.gate import Gate, gate_of
from outsample.results.metadata import describe_plan


def checked(config: Config, frame: pd.DataFrame | None = None) -> tuple[Plan, Gate | None]:
    plan = make_plan(load(config, frame), config)
    return plan, gate_of(config, describe_plan(plan))
