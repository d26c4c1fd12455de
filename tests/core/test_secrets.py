from collections import namedtuple
from functools import partial
from types import SimpleNamespace

import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import Pipeline

from outsample.core.errors import InputError, one_line
from outsample.core.secrets import errors_masked, is_secret_name, masked, secrets_in

SECRET_NAMES = """
api_key apikey apiKey X-Api-Key OPENAI_API_KEY clf__api_key api_key_2 api_keys key license_key
token hf_token accessToken X-Auth-Token password db_passwd PWD passphrase client_secret secret
aws_secret_access_key Authorization auth credentials Cookie Ocp-Apim-Subscription-Key webhook
"""
ORDINARY_NAMES = """
max_tokens max_new_tokens token_pattern tokenizer tokens n_tokens key_column keys keywords monkey
pad_token eos_token_id sort_key primary_key api_key_env password_file secret_name author passes
passthrough n_passes bypass secretary vect__token_pattern random_state
"""


def test_names_tell_secrets_from_ordinary_parameters():
    assert [name for name in SECRET_NAMES.split() if not is_secret_name(name)] == []
    assert [name for name in ORDINARY_NAMES.split() if is_secret_name(name)] == []


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("see https://ann:p@ss/w@db.test/x now", "see https://ann:***@db.test/x now"),
        ("redis://:opensesame@cache:6379", "redis://:***@cache:6379"),
        ("https://0123456789abcdef0123456789@git.test/a", "https://***@git.test/a"),
        ("https://a.test/v1?key=abc&n=2&sig=x%2B", "https://a.test/v1?key=***&n=2&sig=***"),
        ("Server=a;Uid=ann;Pwd={se;same};Port=1", "Server=a;Uid=ann;Pwd=***;Port=1"),
        ("Client(dsn='host=a password=sesame')", "Client(dsn='host=a password=***')"),
        ("Client(api_key='open sesame', retries=3)", "Client(api_key='***', retries=3)"),
        ('{"token": "sesame", "n": "2"}', '{"token": "***", "n": "2"}'),
        ("['X-Api-Key: sesame', 'X-Trace: on']", "['X-Api-Key: ***', 'X-Trace: on']"),
        ("Authorization: Token sesame", "Authorization: ***"),
        ("sent Bearer abc123def", "sent Bearer ***"),
        ("refused sk-proj-Ab3dEf6hIj9kLm2nOp", "refused ***"),
    ],
)
def test_a_secret_that_its_form_gives_away_is_masked(text, shown):
    assert masked(text) == shown


@pytest.mark.parametrize(
    "text",
    [
        "https://ann@db.test:5000/a?max_tokens=5",
        "select * from a join b on a.account_key=b.account_key where token = 'word'",
        "Client(api_key=None, token_pattern='a+')",
        "AuthorizationError: try again",
        "Bearer bonds, and sk-learn-is-not-its-name",
    ],
)
def test_ordinary_text_is_unchanged(text):
    assert masked(text) == text


def test_secrets_are_found_wherever_parameters_keep_them():
    cycle = SimpleNamespace(password=b"in bytes")
    cycle.itself = cycle
    params = {
        "options": [{"headers": {"X-Api-Key": "in a dict", "Accept": "text/csv"}}],
        "pairs": [("Authorization", "in a pair")],
        "credentials": SimpleNamespace(value="in an object"),
        "login": namedtuple("Login", "user password")("ann", "in a tuple"),
        "send": partial(print, token="in a partial"),
        "url": "postgresql://ann:in a URL@db.test/a",
        "arguments": ["--quiet", "--api-key", "in a command", "--model", "small"],
        "client": cycle,
        "password": 20240229,
        "use_auth_token": True,
        "class_weight": {"secret": 3, "public": 1},
        "steps": Pipeline([("auth", CountVectorizer())]).named_steps,
    }
    places = ["a dict", "a pair", "an object", "a tuple", "a partial", "a URL", "bytes"]
    places.append("a command")
    assert secrets_in(params) == {"20240229", *(f"in {place}" for place in places)}


@pytest.mark.parametrize(
    ("secret", "text", "shown"),
    [
        ("Bearer sesame", "the token sesame has expired", "the token *** has expired"),
        ("a/b c+d", "GET /a%2Fb%20c%2Bd failed", "GET /*** failed"),
        ("one\ntwo\\", r"got 'one\ntwo\\'", "got '***'"),
        ("abcdefghijklmnopqrstuvwxyz", "no key like abcdefghijklmn*", "no key like ****"),
        ("age", "age is not average", "*** is not average"),
    ],
)
def test_a_known_secret_is_masked_however_it_is_quoted(secret, text, shown):
    assert masked(text, [secret]) == shown


@pytest.mark.parametrize("kept", [3, 11, 12, 20])
def test_a_secret_is_masked_where_a_long_error_was_cut_inside_it(kept):
    secret = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    line = one_line(ValueError("x" * (300 - kept) + secret))
    assert masked(line, [secret]).endswith("x***...")


def test_an_input_error_loses_the_secrets_that_it_quotes():
    with pytest.raises(InputError, match=r"^got \*\*\*$"), errors_masked({"token": "sesame"}):
        raise InputError("got sesame")
