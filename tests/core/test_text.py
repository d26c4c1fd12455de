import math

import pytest

from outsample.core.text import number_format


@pytest.mark.parametrize(
    ("value", "has_unit", "text"),
    [
        (0.75, False, "0.750"),
        (-1e-9, False, "0.000"),
        (0.99962, False, "0.9996"),
        (1.0, False, "1.000"),
        (54.3219, True, "54.32"),
        (68826.4, True, "68,826"),
        (0.00012344, True, "0.0001234"),
        (1.23449e-12, True, "1.234e-12"),
        (-3.2e25, False, "-3.2e+25"),
        (math.nan, True, "n/a"),
    ],
)
def test_a_figure_keeps_the_digits_that_matter(value, has_unit, text):
    assert number_format([value], has_unit)(value) == text
