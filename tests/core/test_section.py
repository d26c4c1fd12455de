import pytest

from outsample import InputError
from outsample.config.schema import Config


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (
            {"seed": "x"},
            "seed: should be a valid integer, unable to parse string as an integer, not 'x'.",
        ),
        ({"modles": []}, 'unknown key "modles". Did you mean "models"?'),
        (
            {"methods": {"cv": {"kind": "kfold", "fold": 3}}},
            'methods.cv: unknown key "fold". Did you mean "folds"?',
        ),
        ({"data": {}}, "data.target: this key is required. Add it."),
        (
            {"tracking": {"uri": ["https://me:secret@host"]}},
            "tracking.uri: should be a valid string.",
        ),
    ],
)
def test_an_error_names_the_key_and_never_a_password(given, message):
    with pytest.raises(InputError) as raised:
        Config.parse({"data": {"target": "y"}} | given)
    assert str(raised.value) == message
