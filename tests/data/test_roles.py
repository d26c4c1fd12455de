import numpy as np
import pandas as pd
import pytest

from outsample.core.errors import InputError
from tests.data.tables import found, loaded, noise

RANDOM = np.random.default_rng(1)
UNUSABLE = {
    "counter": np.arange(60) + 100,
    "shuffled": RANDOM.permutation(60),
    "filtered": np.sort(RANDOM.choice(100, 60, replace=False)),
    "OrderID": RANDOM.choice(10**9, 60),
    "name": [f"{a}{b}" for a in "abcdef" for b in "ghijklmnop"],
    "remark": [f"this is what customer {i} wrote" if i < 15 else None for i in range(60)],
    "empty": None,
    "constant": 3,
}


@pytest.mark.parametrize("name", UNUSABLE)
def test_an_unusable_column_is_left_out_and_reported_unless_it_is_named(name):
    table = noise(**{name: UNUSABLE[name]})
    dataset = loaded(table)
    assert dataset.features == ["x"]
    assert [each.column for each in found(dataset, "column_left_out")] == [name]
    assert loaded(table, features=[name, "x"]).features == [name, "x"]


def test_measurements_that_resemble_ids_stay():
    table = noise(
        price=np.sort(RANDOM.choice(10**6, 60, replace=False)),
        paid=RANDOM.choice(50, 60),
        region_id=RANDOM.choice(3, 60),
        ticked=["x", None] * 30,
    )
    assert loaded(table).features == ["x", "price", "paid", "region_id", "ticked"]


@pytest.mark.parametrize(
    ("name", "ages"),
    [
        ("years", np.delete(np.arange(21, 66), [3, 9, 10, 25, 31])[np.arange(40) * 7 % 40]),
        ("years", np.delete(np.arange(21, 69), np.arange(2, 48, 6))),
        ("AgeAtEntry", np.arange(40)),
    ],
    ids=["shuffled", "sorted", "a life table"],
)
def test_ages_that_all_differ_are_no_row_counter(name, ages):
    assert loaded(noise(40, **{name: ages})).features == ["x", name]


def test_rows_without_a_target_are_counted_and_keep_their_number():
    dataset = loaded(noise(6, y=["a", None, "b", "?", "a", "b"], n=range(6)))
    assert (list(dataset.rows), dataset.table_rows, dataset.features) == ([0, 2, 4, 5], 6, ["x"])
    assert found(dataset, "rows_without_target")[0].message.endswith(": 2.")


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        ([True, False], (False, True)),
        (["TRUE", "FALSE"], (False, True)),
        (pd.Categorical([10, 2]), (2, 10)),
    ],
)
def test_truth_values_and_codes_keep_their_type_as_classes(labels, classes):
    assert repr(loaded(noise(2, y=labels)).classes) == repr(classes)


def test_time_and_folds_are_no_features_nor_is_a_group_without_time():
    table = noise(shop=list("abc") * 20, year=[2001, 2002] * 30, fold=[0, 1, 2, 3] * 15)
    methods = {"kind": "predefined", "column": "Fold"}
    dataset = loaded(table, group="shop", time="year", methods=methods)
    assert dataset.features == ["x", "shop"]
    assert loaded(table, group="shop", methods=methods).features == ["x", "year"]
    assert list(dataset.groups) == [0, 1, 2] * 20
    assert list(dataset.time) == list(table.year)
    assert list(dataset.folds["Fold"]) == list(table.fold)


@pytest.mark.parametrize("stores", [np.arange(30) + 100, [f"S{i:03}" for i in range(30)]])
def test_the_group_of_a_panel_is_a_category_whatever_it_looks_like(stores):
    table = noise(store_id=np.tile(stores, 2), week=np.repeat([1, 2], 30))
    table["y"] = np.tile(np.arange(30) * 10.0, 2) + table.x
    panel = {"group": "store_id", "time": "week"}
    dataset = loaded(table, **panel)
    assert dataset.features == ["x", "store_id"]
    assert list(dataset.X.store_id) == list(table.store_id.astype(str))
    assert list(dataset.cleaning(table).store_id) == list(dataset.X.store_id)
    assert not found(dataset, "target_leak")
    assert loaded(table, **panel, drop="store_id").features == ["x"]
    assert loaded(table, **panel, drop="x").features == ["store_id", "week"]


def test_long_group_ids_stay_apart_and_rows_without_one_stay_together():
    dataset = loaded(noise(g=[str(2**60), str(2**60 + 1), ""] * 20), group="g")
    assert list(dataset.groups) == [0, 1, 2] * 20
    assert found(dataset, "rows_without_group")


def test_a_test_file_is_cleaned_with_the_table_and_comes_last(tmp_path):
    noise(n=range(60)).to_csv(tmp_path / "train.csv", index=False)
    pd.DataFrame({"Y": ["YES", None, "no"], "X": [7.5, 8, 9]}).to_parquet(tmp_path / "test.parquet")
    dataset = loaded(tmp_path / "train.csv", drop="n", test=str(tmp_path / "test.parquet"))
    assert (dataset.test_rows, dataset.table_rows, dataset.features) == (2, 60, ["x"])
    assert (list(dataset.X.x[-2:]), list(dataset.y[-2:])) == ([7.5, 9], [1, 0])


def test_a_test_file_needs_every_feature(tmp_path):
    noise(z=RANDOM.normal(size=60)).to_csv(tmp_path / "train.csv", index=False)
    noise().to_csv(tmp_path / "test.csv", index=False)
    with pytest.raises(InputError, match=r'data\.test.* no column "z"'):
        loaded(tmp_path / "train.csv", test=str(tmp_path / "test.csv"))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"features": ["x", "y"]}, '"y" is the target'),
        ({"features": "x", "drop": "X"}, "in data.features too"),
        ({"drop": "x"}, "no column is left"),
        ({"group": "z"}, 'data.group: no column "z"'),
    ],
)
def test_roles_that_cannot_hold_are_refused(data, message):
    with pytest.raises(InputError, match=message):
        loaded(noise(), **data)


@pytest.mark.parametrize("style", ["pandas", "R", "text"])
def test_the_row_labels_of_a_resampled_table_are_no_feature_and_hide_no_copies(tmp_path, style):
    table = noise(200, y=["a"] * 100 + ["b"] * 100, z=np.sin(np.arange(200)))
    table = table.sample(300, replace=True, random_state=0)
    draws = zip(table.index, table.groupby(level=0).cumcount(), strict=True)
    labels = {
        "pandas": table.index,
        "R": [f"{row}.{again}" if again else row for row, again in draws],
        "text": [f"r{row}" for row in range(300)],
    }
    table.set_axis(labels[style]).to_csv(tmp_path / "t.csv")
    dataset = loaded(tmp_path / "t.csv")
    assert dataset.features == ["x", "z"]
    assert found(dataset, "copies_kept_together")


def test_a_measurement_in_a_first_column_with_no_name_stays():
    assert loaded(noise(z=range(60)).rename(columns={"x": ""})).features == ["Unnamed: 0"]


def test_postcodes_are_categories_and_no_ids():
    dataset = loaded(noise(600, postcode=10_001 + np.arange(600) % 30), categorical="postcode")
    assert dataset.features == ["x", "postcode"]
    assert not found(dataset, "repeated_id")
