import numpy as np
import pandas as pd
import pytest

from tests.data.tables import found, loaded

# Target, rows, and the findings on leaks that are due.
TABLES = {
    "breast-cancer.csv": ("Class", 699, []),
    "chess.csv": ("class", 3196, []),
    "hypothyroid.csv": ("status", 3163, ["duplicate_rows"]),
    "mushroom.csv": ("class", 8124, []),
    "soybean.csv": ("class", 683, []),
    "vehicle.csv": ("Class", 846, []),
    "titanic.csv": ("Survived", 891, []),
    "penguins.csv": ("species", 344, []),
    "winequality-red.csv": ("quality", 1599, []),
    "telco-churn.csv": ("Churn", 7043, []),
    "house-prices-train.csv": ("SalePrice", 1460, []),
    "bike-day.csv": ("cnt", 731, ["target_leak", "dates_without_time"]),
    "sleepstudy.csv": ("Reaction", 180, []),
    "Auto.csv": ("mpg", 397, []),
    "AirQualityUCI.csv": ("CO(GT)", 9357, ["dates_without_time", "missing_code"]),
    "ENB2012_data.xlsx": ("Y1", 768, ["target_leak"]),
    "california-housing.csv": ("median_house_value", 20640, []),
}
ALARMS = ("target_leak", "duplicate_rows", "repeated_id", "dates_without_time", "missing_code")


@pytest.fixture
def table(shared):
    return lambda name, **data: loaded(shared / "data" / name, TABLES[name][0], **data)


@pytest.mark.parametrize("name", TABLES)
def test_each_goes_in_with_only_its_target_and_raises_no_false_alarm(table, name):
    dataset = table(name)
    alarms = [each.code for each in dataset.findings if each.code in ALARMS]
    assert (len(dataset), alarms) == TABLES[name][1:]
    assert dataset.group == {"sleepstudy.csv": "Subject"}.get(name)


@pytest.mark.parametrize("name", [name for name in TABLES if name.endswith(".csv")])
def test_two_random_halves_do_not_differ(shared, tmp_path, name):
    header, *lines = (shared / "data" / name).read_text(encoding="utf-8").splitlines()
    shuffled = np.random.default_rng(0).permutation(lines)
    for file, half in zip(("a.csv", "b.csv"), np.array_split(shuffled, 2), strict=True):
        (tmp_path / file).write_text("\n".join([header, *half]), encoding="utf-8")
    dataset = loaded(tmp_path / "a.csv", TABLES[name][0], test=str(tmp_path / "b.csv"), group=False)
    assert dataset.test_rows
    assert not found(dataset, "test_file_differs")


@pytest.mark.parametrize(
    ("name", "column", "kind", "missing"),
    [
        ("telco-churn.csv", "TotalCharges", "number", 11),
        ("Auto.csv", "horsepower", "number", 5),
        ("house-prices-train.csv", "MasVnrType", "category", 8),
        ("AirQualityUCI.csv", "Date", "date", 0),
    ],
)
def test_awkward_columns(table, name, column, kind, missing):
    use = next(each for each in table(name).columns if each.name == column)
    assert (use.kind, use.missing, use.role) == (kind, missing, "feature")


def test_air_quality_loses_the_rows_whose_target_is_the_missing_code(table, shared):
    raw = pd.read_csv(shared / "data/AirQualityUCI.csv", sep=";", decimal=",").dropna(how="all")
    dataset = table("AirQualityUCI.csv", missing=[-200])
    assert (len(dataset), dataset.y[0]) == ((raw["CO(GT)"] != -200).sum(), 2.6)
    assert not found(dataset, "missing_code")


def test_the_known_leaks_are_named(table):
    assert '"casual" and "registered"' in found(table("bike-day.csv"), "target_leak")[0].message
    assert found(table("ENB2012_data.xlsx"), "target_leak")[0].column == "Y2"


def test_the_wine_copies_stay_together(table):
    assert len(set(table("winequality-red.csv").groups)) == 1599 - 240
    assert table("breast-cancer.csv").groups is None
