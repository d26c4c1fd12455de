"""Small tables, and the shortest way to load one."""

import numpy as np
import pandas as pd

from outsample.config.schema import Config
from outsample.data.loading import load

TABLE = pd.DataFrame(
    {
        "size": [1234.5, 2.25, np.nan, 17.0, 0.5, 8.75],
        "town": ["Málaga", "Köln, Süd", "None", "Málaga", np.nan, "None"],
        "day": pd.to_datetime(["2024-01-31", "2024-02-01", "2024-03-04"] * 2).as_unit("us"),
        "churn": ["no", "yes", "no", "no", "yes", "no"],
    }
)


def assert_is_the_table(dataset):
    pd.testing.assert_frame_equal(dataset.X.rename(columns=str.lower), TABLE.drop(columns="churn"))
    assert [dataset.classes[code] for code in dataset.y] == list(TABLE.churn)
    assert list(dataset.rows) == list(range(6))


def loaded(source, target="y", methods=None, **data):
    """`source` is a DataFrame or a path."""
    frame = source if isinstance(source, pd.DataFrame) else None
    path = {} if frame is not None else {"path": str(source)}
    return load(Config.parse({"data": {"target": target} | path | data, "methods": methods}), frame)


def noise(rows=60, **columns):
    """A measurement `x` and unrelated classes `y`, with any further columns."""
    random = np.random.default_rng(0)
    plain = {"x": random.normal(size=rows).round(3), "y": random.choice(["no", "yes"], rows)}
    return pd.DataFrame(plain | columns)


def loaded_with_test_file(folder, table, test, **data):
    table.to_csv(folder / "train.csv", index=False)
    test.to_csv(folder / "test.csv", index=False)
    return loaded(folder / "train.csv", test=str(folder / "test.csv"), **data)


def found(dataset, code):
    return [finding for finding in dataset.findings if finding.code == code]
