import numpy as np
import pandas as pd
import pytest

from outsample.core.errors import InputError
from outsample.data.target import encode_target


@pytest.mark.parametrize(
    ("values", "positive"),
    [
        (["Yes", "Yes", "No"], "Yes"),
        ([1.0, 1.0, 0.0], 1),
        ([True, True, False], True),
        (["ill", "well", "well"], "ill"),
        (pd.array([4, 2, 2], dtype="Int64"), 4),
        ([1, 2, 2], 2),
        ([2, 4, 4], 4),
        ([-1, 0, 0], 0),
        (["9", "10", "10"], "10"),
    ],
)
def test_the_positive_class_is_the_larger_number_or_true_or_yes_else_the_rarer(values, positive):
    target = encode_target(pd.Series(values))
    assert [target.classes[code] for code in target.y] == list(values)
    assert target.classes[target.positive] == positive
    assert type(target.classes[target.positive]) is type(positive)


def test_a_named_positive_class_matches_in_any_case():
    assert encode_target(pd.Series(["No", "Yes"]), positive="no").positive == 0
    decomposed = "Si\N{COMBINING ACUTE ACCENT}"
    assert encode_target(pd.Series(["no", "sí"]), positive=decomposed).positive == 1


def test_few_whole_numbers_are_classes_and_say_so():
    ratings = pd.Series([3, 4, 5] * 5)
    assert encode_target(ratings).classes == (3, 4, 5)
    assert [each.code for each in encode_target(ratings).findings] == ["task_inferred"]
    assert not encode_target(ratings, task="regression").classes
    assert not encode_target(ratings + 0.5).classes
    assert not encode_target(pd.Series(np.arange(500) % 50)).classes


@pytest.mark.parametrize(
    ("first", "rows", "amounts"),
    [
        (0, [109, 65, 22, 3, 1], True),  # Bortkiewicz's deaths by horse kick
        (0, [57, 203, 383, 525, 532, 408, 273, 139, 45, 27, 10, 4, 0, 1, 1], True),  # alpha decays
        (0, [400, 20, 45, 50, 30, 12, 4, 1], True),  # extra zeros
        (1, [300, 120, 40, 9, 2], True),
        (0, [80, 80, 80, 2], False),  # one rare class
        (0, [164, 55, 36, 35, 13], False),
        (1, [900, 300, 10, 200, 30, 4], False),
        (3, [10, 53, 681, 638, 199, 18], False),  # grades
    ],
)
def test_counts_with_a_thin_tail_are_amounts(first, rows, amounts):
    values = pd.Series(np.repeat(first + np.arange(len(rows)), rows))
    target = encode_target(values)
    assert (not target.classes) == amounts
    assert ("taken as amounts" in target.findings[0].message) == amounts
    assert encode_target(values, task="classification").classes


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (["a", "a"], {}, "single class"),
        ([1.0, np.inf, 2.0], {}, "row 1"),
        (["a", "b"], {"task": "regression"}, "regression needs numbers"),
        (["a", "b"], {"positive": "c"}, 'no class "c"'),
        ([f"name {i}" for i in range(50)], {}, "50 classes in 50 rows"),
    ],
)
def test_a_target_that_cannot_be_learned_is_refused(values, options, message):
    with pytest.raises(InputError, match=message):
        encode_target(pd.Series(values), **options)
