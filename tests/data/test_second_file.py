import numpy as np
import pandas as pd
import pytest

from tests.data.tables import found, loaded_with_test_file


def flats(rows, seed):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "area": random.lognormal(4, 0.5, rows).round(1),
            "warmth": random.normal(19, 3, rows).round(1),
            "change": random.normal(0, 0.05, rows).round(4),
            "fees": random.lognormal(3, 1, rows).round(2) * (random.random(rows) < 0.4),
            "heating": random.choice(["gas", "oil", "wood"], rows),
            "lift": random.choice(2, rows),
            "street": [
                f"{chr(97 + n % 26) * (1 + n // 26)} road" for n in random.zipf(1.6, rows) % 200
            ],
            "y": random.lognormal(6, 0.4, rows).round(),
        }
    )


CHANGES = {
    "square feet": ("area", lambda t: t.area * 10.764, "unit"),
    "fahrenheit": ("warmth", lambda t: t.warmth * 1.8 + 32, "unit"),
    "per cent": ("change", lambda t: t.change * 100, "unit"),
    "cents among zeros": ("fees", lambda t: t.fees * 100, "unit"),
    "the target in thousands": ("y", lambda t: t.y / 1000, "unit"),
    "one spelling": ("heating", lambda t: t.heating.replace("gas", "mains"), '"mains", where'),
    "other codes": ("lift", lambda t: t.lift + 1, '"2", where'),
    "words for codes": ("lift", lambda t: t.lift.map({0: "no", 1: "yes"}), "levels"),
    "empty": ("heating", lambda t: None, "missing in 100% of the rows, against 0%"),
    "half empty": ("area", lambda t: t.area.where(t.index % 2 == 0), "missing in 50%"),
}


@pytest.mark.parametrize("name", CHANGES)
def test_the_column_that_differs_is_named_with_the_cause(tmp_path, name):
    column, change, cause = CHANGES[name]
    dataset = loaded_with_test_file(
        tmp_path, flats(400, 0), flats(200, 1).assign(**{column: change})
    )
    (finding,) = found(dataset, "test_file_differs")
    assert finding.column == column
    assert cause in finding.message


@pytest.mark.parametrize("rows", [3, 15, 400])
def test_samples_of_one_population_do_not_differ(tmp_path, rows):
    for seed in range(1, 6):
        dataset = loaded_with_test_file(tmp_path, flats(100, 0), flats(rows, seed))
        assert not found(dataset, "test_file_differs")


def test_a_later_file_may_have_later_months(tmp_path):
    months = np.repeat(np.arange(1, 9), 50)
    table = flats(400, 0).assign(month=months, day=months * 30)
    table, later = table[:300], table[300:]
    assert not found(loaded_with_test_file(tmp_path, table, later, time="day"), "test_file_differs")
