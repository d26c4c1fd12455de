"""A config checked as far as that can be done without a run."""

from pathlib import Path

import pandas as pd

from outsample.config.schema import Config
from outsample.data.loading import load
from outsample.fitting.plan import Plan
from outsample.flows.lineup import line_up
from outsample.results.gate import Gate
from outsample.results.metadata import describe_plan


def checked(
    config: Config, store: str | Path | None, frame: pd.DataFrame | None = None
) -> tuple[Plan, Gate | None]:
    dataset = load(config, frame)
    lineup = line_up(config, dataset, store, tracked=False)
    plan = lineup.plan(dataset)
    return plan, lineup.gate(describe_plan(plan))
