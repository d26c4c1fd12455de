"""Read the table."""

import pandas as pd
from prefect import get_run_logger

from outsample.config.schema import Config
from outsample.data import loading
from outsample.data.dataset import Dataset
from outsample.tasks.step import step


@step("load")
def load(config: Config, frame: pd.DataFrame | None) -> Dataset:
    data = loading.load(config, frame)
    get_run_logger().info("%s: %d rows, %d features", data.source, len(data), len(data.features))
    return data
