import pickle
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from outsample.core.errors import InputError
from outsample.data.dates import as_time
from tests.data.tables import found, loaded, noise


def read(cells, **data):
    return loaded(noise(len(cells), y=np.arange(len(cells)) % 2, v=cells), features="v", **data).X.v


def test_missing_spellings_and_none():
    cells = ["", " ", "NA", "n/a", "NaN", "NULL", "?", "unknown", "None", "a"]
    assert read(cells, missing="unknown").dropna().tolist() == ["None", "a"]


def test_a_missing_code_matches_however_the_number_is_written():
    assert read(["-200", "-200,0", "1,5", "2"], missing=-200).dropna().tolist() == [1.5, 2]


@pytest.mark.parametrize(
    "cells",
    [
        ["1,234.5", "-2"],
        ["1.234,5", "-2"],
        ["1\N{NO-BREAK SPACE}234,5", "\N{MINUS SIGN}2"],
        ["1234,5 €", "-2 €"],
        ["1.2345E3", "-2.0"],
        ["1,234.50", "(2.00)"],
        ["$1,234.50", "($2.00)"],
        ["$ 1,234.50", "$ (2.00)"],
        [Decimal("1234.5"), Decimal(-2)],
    ],
)
def test_numbers_as_people_write_them(cells):
    assert read(cells).tolist() == [1234.5, -2]


def test_a_comma_that_could_be_either_needs_the_setting():
    table = pd.DataFrame({"v": ["1,234", "5", "12,500"], "y": [0, 1, 0]})
    with pytest.raises(InputError, match=r'"1,234".*data\.decimal'):
        loaded(table)
    assert loaded(table, decimal=".").X.v[0] == 1234
    assert loaded(table.assign(w=["0,5", "1", "3"])).X.v[0] == 1.234


@pytest.mark.parametrize("words", [1, 40])
def test_stray_words_among_numbers_name_their_row_and_value(words):
    cells = [f"{i / 7:.2f}" for i in range(100)]
    cells[7 : 7 + words] = ["ask Bob"] * words
    with pytest.raises(InputError, match=r'column "v", row 7 .* "ask Bob".*data\.missing'):
        read(cells)
    assert read(cells, missing="ask Bob").isna().sum() == words
    assert loaded(noise(100, v=cells), drop="v").features == ["x"]


def test_levels_that_are_mostly_numbers_are_categories():
    assert set(read(["2", "3", "4", "5more"] * 10)) == {"2", "3", "4", "5more"}


@pytest.mark.parametrize(
    "spelling",
    ["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m/%d/%y %I:%M %p", "%d %b %Y",
     "%d-%b-%y", "%B %d, %Y", "%a, %d %b %Y", "%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d 02:00+02:00"],
)  # fmt: skip
def test_dates_in_their_usual_spellings(spelling):
    days = pd.to_datetime(["2024-02-01", "1999-01-31", "2011-12-05"])
    assert read(list(days.strftime(spelling))).tolist() == list(days)


def test_day_or_month_first_needs_the_setting_only_when_no_date_tells():
    cells = ["01/02/2024", "03/04/2024"]
    with pytest.raises(InputError, match=r'"01/02/2024".*data\.dayfirst'):
        read(cells)
    assert read(cells, dayfirst=True).dt.month.tolist() == [2, 4]
    assert read(cells, dayfirst=False).dt.month.tolist() == [1, 3]


def test_day_and_month_are_never_swapped_for_one_row():
    with pytest.raises(InputError, match=r'row 2 .*"01/15/2024"'):
        read(["13/01/2024", "14/01/2024", "01/15/2024"])


@pytest.mark.parametrize("cells", [["may", "june"], ["18:00", "19:00"], ["1.2.10", "1.3.11"]])
def test_what_only_resembles_a_date_is_a_category(cells):
    assert read(cells).tolist() == cells


def test_a_time_is_a_date_or_a_number_and_is_never_missing():
    assert as_time(pd.Series([date(2024, 1, 31)]))[0] == np.datetime64("2024-01-31")
    assert as_time(pd.Series([2001, 1999])).tolist() == [2001, 1999]
    with pytest.raises(InputError, match="row 1 is empty"):
        as_time(pd.Series(["2024-01-31", None]))


def test_letter_case_is_merged_and_reported_unless_the_column_is_named_categorical():
    table = noise(v=["AA", "AA", "Aa"] * 20, w=["b", "b", "B", "c"] * 15)
    dataset = loaded(table, categorical="v")
    assert (set(dataset.X.v), set(dataset.X.w)) == ({"AA", "Aa"}, {"b", "c"})
    assert [each.column for each in found(dataset, "labels_merged")] == ["w"]


def test_new_raw_rows_are_cleaned_as_the_table_was():
    table = noise(4, y=[0, 1, 0, 1], x=["1.5", " ", "2", "-9"], zone=["01", "02"] * 2,
                  day=["13/01/2024", "02/03/2024"] * 2, town=["Lima", "Oslo"] * 2)  # fmt: skip
    dataset = loaded(table, categorical="zone", missing=-9)
    clean = pickle.loads(pickle.dumps(dataset.cleaning))
    pd.testing.assert_frame_equal(clean(table), dataset.X)
    new = pd.DataFrame({"TOWN": ["oslo "], "day": ["02/03/2024"], "zone": [2.0], "x": [np.nan]})
    pd.testing.assert_frame_equal(clean(new.set_axis([1])), dataset.X[1:2])
    with pytest.raises(InputError, match='no column "x"'):
        clean(new.drop(columns="x"))


def test_a_list_in_another_column_does_not_turn_decimals_into_thousands(tmp_path):
    table = pd.DataFrame(
        {"v": [8.773, 1.205, 5.831], "ticked": ["1,2", "3", "2,4"], "y": [0, 1, 0]}
    )
    table.to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(InputError, match=r'"8\.773".*data\.decimal'):
        loaded(tmp_path / "t.csv")
    assert loaded(tmp_path / "t.csv", decimal=".").X.v[0] == 8.773
    assert loaded(tmp_path / "t.csv", decimal=",").X.v[0] == 8773


def test_a_short_year_in_front_is_not_taken_for_the_day():
    days = pd.date_range("2019-01-01", periods=200, freq="5D")
    with pytest.raises(InputError, match=r'"19-01-01".*four digits'):
        read(list(days.strftime("%y-%m-%d")))
    assert read(list(days.strftime("%d-%m-%y"))).tolist() == list(days)


@pytest.mark.parametrize("spelling", ["%m/%d/%Y %I:%M:%S %p", "%d %b %Y %I:%M%p"])
def test_every_hour_of_the_twelve_hour_clock(spelling):
    hours = pd.date_range("2024-01-31 00:11", periods=24, freq="h")
    cells = list(hours.strftime(spelling))
    assert read(cells).tolist() == list(hours)
    assert read([cell.lower().replace(" 0", " ") for cell in cells]).tolist() == list(hours)
