"""Text with no header, and text that is aligned with spaces."""

import numpy as np
import pandas as pd
import pytest

from outsample.core.errors import InputError
from tests.data.tables import TABLE, assert_is_the_table, loaded, noise

RANDOM = np.random.default_rng(1)
NUMBERS = pd.DataFrame(RANDOM.normal(size=(40, 3)).round(2)).assign(y=[1, 0] * 20)
BARE = {
    "numbers": NUMBERS,
    "repeats in the first row": NUMBERS.abs().round().assign(a=1),
    "letters": pd.DataFrame(RANDOM.choice(list("ynt"), (40, 5))),
    "mixed": noise(z=[0.5, 7.25, 3] * 20),
}


@pytest.mark.parametrize("kind", BARE)
@pytest.mark.parametrize("separator", [",", " "])
def test_a_file_with_no_header_says_so_whatever_the_target(tmp_path, kind, separator):
    table = BARE[kind]
    table.to_csv(tmp_path / "t.data", header=False, index=False, sep=separator)
    for target in ("label", str(table.iloc[0, -1]), str(table.iloc[7, 1])):
        with pytest.raises(InputError, match=r"no header.*data\.header: false.*data\.columns"):
            loaded(tmp_path / "t.data", target)


def test_columns_without_a_header_are_numbered_from_1(tmp_path):
    NUMBERS.to_csv(tmp_path / "t.csv", header=False, index=False)
    NUMBERS.to_excel(tmp_path / "t.xlsx", header=False, index=False)
    dataset = loaded(tmp_path / "t.csv", 4, header=False, test=str(tmp_path / "t.xlsx"))
    assert dataset.features == ["1", "2", "3"]
    assert list(dataset.X["2"]) == list(NUMBERS[1]) * 2


@pytest.mark.parametrize(
    "above", ["", "Rows of 2024\n", "# made, by hand\n", "size,town,day,churn\n"]
)
def test_columns_can_be_named(tmp_path, above):
    text = above + TABLE.to_csv(header=False, index=False)
    (tmp_path / "t.csv").write_text(text, encoding="utf-8")
    assert_is_the_table(loaded(tmp_path / "t.csv", "churn", columns=list(TABLE)))
    with pytest.raises(InputError, match=r"data\.columns: the table has 4 columns, not 2"):
        loaded(tmp_path / "t.csv", "churn", columns=["size", "churn"])


def test_names_replace_those_of_a_header(tmp_path):
    TABLE.to_csv(tmp_path / "t.csv", header=list("abcd"), index=False)
    assert_is_the_table(loaded(tmp_path / "t.csv", "churn", columns=list(TABLE), header=True))


@pytest.mark.parametrize(
    "names", [[0, 1, 2, 3], [0, 1, 2, "y"], [2019, 2020, 2024, 2025], [0.4, 0.5, 0.7, "y"]]
)
def test_numbers_can_be_names(tmp_path, names):
    NUMBERS.to_csv(tmp_path / "t.csv", header=names, index=False)
    assert len(loaded(tmp_path / "t.csv", names[-1])) == 40


def test_a_header_that_looks_like_values_can_be_declared(tmp_path):
    NUMBERS.to_csv(tmp_path / "t.csv", header=[0.4, 0.5, 0.7, 1], index=False)
    assert loaded(tmp_path / "t.csv", "1", header=True).features == ["0.4", "0.5", "0.7"]


def test_a_test_file_with_no_header_says_so(tmp_path):
    NUMBERS.to_csv(tmp_path / "a.csv", index=False)
    NUMBERS.to_csv(tmp_path / "b.csv", index=False, header=False)
    with pytest.raises(InputError, match=r"^b\.csv: the file seems to have no header"):
        loaded(tmp_path / "a.csv", test=str(tmp_path / "b.csv"))


def test_numbers_as_numpy_aligns_them(tmp_path):
    np.savetxt(tmp_path / "t.dat", NUMBERS, fmt="%8.2f", header="a b c y")
    dataset = loaded(tmp_path / "t.dat", 4, header=False)
    np.testing.assert_array_equal(dataset.X, NUMBERS[[0, 1, 2]])


def test_spaces_tabs_and_quotes_in_one_file(tmp_path):
    lines = [
        f'{x:<7}{y}   {x * 2:.0f}.  {y}\t"a {y}"\n'
        for x, y in zip(NUMBERS[0], NUMBERS.y, strict=True)
    ]
    (tmp_path / "t.data").write_text("".join(lines))
    dataset = loaded(tmp_path / "t.data", 2, header=False)
    assert (list(dataset.X["1"]), set(dataset.X["5"])) == (list(NUMBERS[0]), {"a 0", "a 1"})


SPACED = noise(
    **{"net fee paid": [1.5, np.nan, 20] * 20, "net town": ["New York, US", "Rome, IT"] * 30}
)


@pytest.mark.parametrize("index", [True, False])
def test_names_and_cells_with_spaces_as_pandas_aligns_them(tmp_path, index):
    SPACED.to_string(tmp_path / "t.txt", index=index)
    pd.testing.assert_frame_equal(loaded(tmp_path / "t.txt").X, SPACED.drop(columns="y"))


def test_the_first_word_of_a_long_cell_stays_in_its_column(tmp_path):
    table = noise(rooms=["A1", "B7 B8 B9", "C2"] * 20, last=["u", "", "w"] * 20)
    table.to_string(tmp_path / "t.txt", index=False)
    assert list(loaded(tmp_path / "t.txt").X.rooms) == list(table.rooms)


def test_cells_that_are_flush_left(tmp_path):
    rows = [list(SPACED), *SPACED.astype(str).fillna("").to_numpy()]
    (tmp_path / "t.txt").write_text("".join("{:8}{:5}{:14}{:13}\n".format(*row) for row in rows))
    pd.testing.assert_frame_equal(loaded(tmp_path / "t.txt").X, SPACED.drop(columns="y"))


def test_lines_that_do_not_align_are_not_cut_by_position(tmp_path):
    (tmp_path / "t.txt").write_text("x  z  y\n1.25  20  a\n3  b\n400.5  1  a\n")
    with pytest.raises(InputError, match="line 3 has 2 cells"):
        loaded(tmp_path / "t.txt")


@pytest.mark.parametrize("separator", [" ", "\t", ","])
def test_row_labels_as_r_writes_them(tmp_path, separator):
    rows = [['"x"', '"y"'], *([f'"{i + 1}"', str(x), f'"{y}"'] for i, x, y in noise().itertuples())]
    (tmp_path / "t.txt").write_text("".join(separator.join(row) + "\n" for row in rows))
    assert loaded(tmp_path / "t.txt").X.equals(noise()[["x"]])
