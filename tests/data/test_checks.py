from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
import pytest

from outsample.core.finding import Code
from tests.data.tables import found, loaded, loaded_with_test_file, noise


def measurements(rows=300, columns=8):
    values = np.random.default_rng(2).normal(size=(rows, columns))
    return pd.DataFrame(values).add_prefix("m")


@pytest.mark.parametrize("name", ["iris", "diabetes", "wine", "breast_cancer"])
def test_sound_tables_raise_nothing(name):
    assert loaded(f"sklearn:{name}", "target").findings == ()


@pytest.mark.parametrize(
    "leak",
    [
        lambda t: t.y.map({"yes": "closed", "no": "open"}),
        lambda t: (t.y == "yes") * 10 + t.x,
        lambda t: t.x.where(t.y == "yes"),
        lambda t: (t.y == "yes") ^ (t.index < 2),
    ],
    ids=["renamed", "threshold", "missing for one class", "nearly a copy"],
)
def test_a_column_that_gives_away_the_class(leak):
    table = noise(300).assign(status=leak)
    assert [each.column for each in found(loaded(table), "target_leak")] == ["status"]


@pytest.mark.parametrize(
    ("state", "values"),
    [
        ("filled", np.arange(400) % 7 * 1.5),
        ("filled", ["moved", "price"] * 200),
        ("filled", pd.date_range("2024-01-01", periods=400)),
        ("empty", np.arange(400) % 7 * 1.5),
    ],
)
def test_a_column_that_is_filled_or_empty_for_most_of_one_class_only(state, values):
    table = noise(400, closed=values)
    marked = (table.y == "yes") & (table.index % 10 < 7)
    table["closed"] = table.closed.where(marked if state == "filled" else ~marked)
    (finding,) = found(loaded(table), "target_leak")
    assert finding.message.startswith(f'"closed" is {state} for ')
    assert 'where "y" is "yes", and for no other row' in finding.message


def test_gaps_that_are_unrelated_to_a_rare_class_are_no_leak():
    random = np.random.default_rng(3)
    gappy = measurements(columns=200).mask(random.random((300, 200)) < np.linspace(0, 1, 200))
    assert not found(loaded(gappy.assign(y=np.arange(300) < 9)), "target_leak")


@pytest.mark.parametrize("leak", [np.log, lambda y: 2 * y + 1])
def test_a_column_that_gives_away_the_amount_is_named_once(leak):
    table = measurements().assign(y=lambda t: np.exp(2 * t.pop("m0")), z=lambda t: leak(t.y))
    assert [each.column for each in found(loaded(table), "target_leak")] == ["z"]


@pytest.mark.parametrize("columns", [8, 1000])
def test_a_weighted_sum_is_named_by_its_terms(columns):
    table = measurements(columns=columns).assign(y=lambda t: (t.m1 - 2 * t.m4 + t.m6).round(2))
    table.loc[:9, "m4"] = np.nan
    (finding,) = found(loaded(table), "target_leak")
    assert 'sum of "m1", "m4" and "m6" reproduces' in finding.message


@pytest.mark.parametrize("rows", [12, 40])
def test_many_noise_columns_are_no_leak(rows):
    assert not found(loaded(measurements(rows, 2000), "m0"), "target_leak")


def test_the_order_of_a_sorted_table_is_no_leak():
    assert not found(loaded(noise(200, z=list("ab") * 100).sort_values("y")), "target_leak")


def test_copies_stay_together_even_when_numbered():
    table = pd.concat([noise(z=measurements(60).m0)] * 2).assign(n=range(120))
    dataset = loaded(table)
    assert list(dataset.groups) == [*range(60)] * 2
    assert found(dataset, "copies_kept_together")
    apart = loaded(table, duplicates="apart")
    assert apart.groups is None
    assert found(apart, "duplicate_rows")


def coarse(kind, rows, seed=0):
    """Independent rows of few values, whose columns depend on each other."""
    random = np.random.default_rng(seed)
    hidden = random.normal(size=rows)

    def graded(*edges):
        return np.digitize(hidden + random.normal(size=rows), edges)

    height = (170 + 6 * hidden).round()
    tables = {
        "bands": {"height": height, "band": height // 10, "smokes": random.choice(2, rows)},
        "survey": {f"q{i}": graded(-1.5, -0.5, 0.5, 1.5) for i in range(5)},
        "one-hot": pd.get_dummies(random.choice(6, rows)).assign(floor=random.choice(15, rows)),
    }
    return pd.DataFrame(tables[kind]).assign(y=graded(0))


@pytest.mark.parametrize("rows", [300, 3000])
@pytest.mark.parametrize("kind", ["bands", "survey", "one-hot"])
def test_rows_that_coincide_by_chance_raise_no_alarm(tmp_path, kind, rows):
    table, test = coarse(kind, rows), coarse(kind, rows, seed=1)
    assert table.duplicated().mean() > 0.01
    assert len(table.merge(test))
    dataset = loaded_with_test_file(tmp_path, table, test)
    assert dataset.groups is None
    assert not found(dataset, "duplicate_rows")


@pytest.mark.parametrize("kind", ["bands", "survey", "one-hot"])
def test_a_coarse_table_that_was_appended_to_itself(kind):
    dataset = loaded(pd.concat([coarse(kind, 300)] * 2))
    assert found(dataset, "duplicate_rows")


def test_a_few_copies_among_measurements():
    table = measurements().assign(y=noise(300).y)
    (finding,) = found(loaded(pd.concat([table, table[:5]])), "duplicate_rows")
    assert finding.message.startswith("5 of 305 rows")


def test_coincidences_are_kept_together_only_on_request():
    table = noise(x=[1, 2, 3] * 20)
    assert loaded(table).groups is None
    assert len(set(loaded(table, duplicates="together").groups)) == 6


def test_rows_of_the_test_file_that_are_in_the_table(tmp_path):
    dataset = loaded_with_test_file(tmp_path, noise(), noise()[:3])
    assert "3 of the 3 rows of data.test" in found(dataset, "duplicate_rows")[-1].message


def test_dates_with_no_time():
    table = noise(day=pd.date_range("2024-01-01", periods=60))
    assert found(loaded(table), "dates_without_time")
    assert not found(loaded(table, time="day"), "dates_without_time")


@pytest.mark.parametrize("code", [-200, -9, 999])
def test_a_likely_code_for_missing(code):
    table = noise(age=[code] * 4 + [*range(20, 76, 2)] * 2)
    assert f"[{code}]" in found(loaded(table), "missing_code")[0].message
    assert not found(loaded(table, missing=code), "missing_code")


def test_ordinary_extremes_are_no_code_for_missing():
    table = noise(celsius=[*range(-5, 25)] * 2, percent=[*range(70, 100)] * 2)
    assert not found(loaded(table), "missing_code")


def test_every_code_is_in_the_manual():
    page = (Path(__file__).parents[2] / "docs/findings.md").read_text(encoding="utf-8")
    assert [code for code in get_args(Code) if f"| `{code}` |" not in page] == []
