"""A table that grows, for tests of frozen models and of promotion."""

import numpy as np
import pandas as pd

from outsample.config.schema import Config
from outsample.data.loading import load
from outsample.fitting.planning import make_plan

MOST_ROWS = 4000


def rows(count, drift_from=MOST_ROWS, seed=0):
    """Its first rows. From `drift_from` on, the outcome follows b in place of a."""
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(2, MOST_ROWS)).round(6)
    risk = np.where(np.arange(MOST_ROWS) < drift_from, 2 * a + 0.5 * b, 2.5 * b)
    y = np.where(risk + rng.logistic(size=MOST_ROWS) > 0, "yes", "no")
    plan = rng.choice(["basic", "plus"], MOST_ROWS)
    return pd.DataFrame({"a": a, "b": b, "plan": plan, "y": y}).head(count)


def plan_for(frame, data=None, **keys):
    config = Config.parse({"data": {"target": "y"} | (data or {}), **keys})
    return make_plan(load(config, frame), config)
