"""Frames of other libraries, and pandas indexes, as given to `evaluate`."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

from outsample import InputError, evaluate
from outsample.data.from_arrays import dataset_from_arrays
from tests.peers import assert_as_cross_validate

rng = np.random.default_rng(0)
COLUMNS = {
    "weight": rng.normal(size=60),
    "count": [None, *range(59)],
    "breed": rng.choice(["x", "y", "z"], 60),
    "born": [datetime.date(2020, 1 + i % 12, 1) for i in range(60)],
}
Y = 5 + COLUMNS["weight"] + (COLUMNS["breed"] == "y") + rng.normal(size=60)
FRAME = pd.DataFrame(COLUMNS)


@pytest.mark.parametrize(
    ("frame", "column"),
    [(pl.DataFrame, pl.Series), (pa.table, pa.array), (pa.table, lambda v: pa.chunked_array([v]))],
    ids=["polars", "arrow", "chunked"],
)
def test_other_frames_give_what_pandas_gives(frame, column):
    by_name = make_column_transformer((OneHotEncoder(), ["breed"]), ("passthrough", ["weight"]))
    models, farms = ["ridge", make_pipeline(by_name, Ridge())], [f"f{i % 9}" for i in range(60)]
    ours = evaluate(models, frame(COLUMNS), column(Y), groups=column(farms), method="holdout")
    expected = evaluate(models, FRAME, Y, groups=farms, method="holdout")
    assert list(ours.splits["value"]) == pytest.approx(list(expected.splits["value"]))


def test_a_polars_target_keeps_its_name_and_labels():
    y = pl.Series("breed", COLUMNS["breed"], dtype=pl.Categorical)
    dataset = dataset_from_arrays(pl.DataFrame(COLUMNS), y, None, None, None, None)
    assert (dataset.target, dataset.classes) == ("breed", ("x", "y", "z"))


def test_code_written_for_polars_is_given_polars_with_the_same_types():
    X = pl.DataFrame(COLUMNS).cast({"breed": pl.Enum(["z", "y", "x"])})

    def features(frame):
        assert frame.schema == X.schema
        return frame.select("weight", pl.col("count").fill_null(0), pl.col("born").dt.month())

    assert_as_cross_validate(make_pipeline(FunctionTransformer(features), Ridge()), X, Y, "mae")


@pytest.mark.parametrize("name", ["y", "groups", "time"])
def test_the_same_index_in_another_order_is_refused(name):
    arguments = {"y": pd.Series(Y)} | {name: pd.Series(Y)[::-1]}
    with pytest.raises(InputError, match=f"X and {name} have the same index in another order"):
        evaluate("ridge", FRAME, **arguments)


def test_an_unrelated_index_is_paired_by_position():
    y = pd.Series(Y, index=range(160, 100, -1))
    assert list(dataset_from_arrays(FRAME, y, None, None, None, None).y) == list(Y)
