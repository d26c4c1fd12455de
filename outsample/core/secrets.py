"""Finding keys, tokens and passwords, and masking them in text. docs/mlflow.md gives the rules."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache, partial
from itertools import pairwise
from types import FunctionType, ModuleType
from typing import Any
from urllib.parse import quote, unquote

from outsample.core.errors import InputError

MASK = "***"

# Names are matched in snake case, so that apiKey, X-Api-Key and API_KEY are alike.
_SURE_NAME = re.compile(
    r"pass_?(word|wd|phrase)|secret(?!ar)|credential|authori[sz]ation"
    r"|(^|_)(pwd|pass|pw|o?auth|bearer|creds|cookies?|jwt|webhook|odbc_connect)_?\d*$"
    r"|(api|access|account|auth|private|refresh|session|subscription)_?(key|token)"
)
_LIKELY_NAME = re.compile(r"(^|_)key_?\d*$|token_?\d*$")
_ORDINARY_NAME = re.compile(
    # Where a secret is kept, or something about one.
    r"_(file|path|dir|env|var|variable|name|columns?|cols?|field|length|type|id)$"
    # A count, a tokenizer's special word, or a key in the sense of a table or a dict.
    r"|(^|_)(n|num|max|min|per|bos|cls|end|eos|mask|oov|pad|sep|start|stop|unk)_token$"
    r"|(^|_)(cache|column|feature|foreign|group|id|index|input|join|label|merge|output|partition"
    r"|primary|row|sort|target|text|time)_key$"
)

_URL = re.compile(r"://[^\s'\"]+")
_USER = re.compile(r"://(?P<user>[^/:]*)(?::(?P<password>.*))?@", re.DOTALL)
_QUERY = re.compile(r"[?&;#](?P<name>[\w.-]+)=(?P<value>[^&;]*)")
_SETTING = re.compile(
    r"""(?<![\w.-])(?P<name>[\w-]+)(?:["']?\s*[=:]\s*b?(["'])(?P<quoted>.*?)\2"""
    r"""|=(?P<bare>\{[^}]*\}|[^\s;&,'"()]+))"""
)
_HEADER = re.compile(
    r"(?i)(?<![\w-])(?P<name>authorization|cookie|\w+(?:-\w+)+): (?P<value>[^'\"\r\n]+)"
)
_TOKEN = re.compile(
    r"(?<=Bearer )(?=\S*\d)[\w.~+/=-]{6,}"
    r"|\b(?:sk-|hf_|gh[pos]_|github_pat_|glpat-|xox[abp]-|AKIA|AIza|eyJ)(?=\S*[A-Z])[\w.-]{16,}"
    r"|(?<=hooks\.slack\.com/services/)[\w/]+"
)

_LONGEST_USER = 19  # a longer user name in a URL is taken for a token
_MAX_DEPTH = 20
# Libraries shorten long values, so a piece of this length is masked wherever it is.
_PIECE = 12
# A shorter secret is masked only as a whole word: "age" must leave "average" readable.
_SHORTEST_INSIDE_A_WORD = 6


def is_secret_name(name: object) -> bool:
    """Whether a parameter, header or tag of this name holds a secret."""
    return _matches(str(name), _SURE_NAME) or _matches(str(name), _LIKELY_NAME)


def could_be_secret(value: Any) -> bool:
    """Under a secret's name, None, a flag or a small number is still an ordinary setting."""
    if isinstance(value, int):
        return value >= 1000
    return isinstance(value, str) and len(value) > 0


def secrets_in(thing: Any) -> frozenset[str]:
    """The secrets in parameters, or in an estimator and all that it holds."""
    return frozenset(filter(None, _secrets(thing, False, _MAX_DEPTH, {})))


def masked(text: str, secrets: Collection[str] = ()) -> str:
    """The text without these secrets, and without those that its own form gives away."""
    spans = list(_evident_spans(text))
    for spelling in {spelling for secret in secrets for spelling in _spellings(secret)}:
        spans += _spans_of(spelling, text)
    pieces: list[str] = []
    done = 0
    for start, end in sorted(spans):
        if start > done or not pieces:
            pieces += [text[done:start], MASK]
        done = max(done, end)
    return "".join(pieces) + text[done:]


@contextmanager
def errors_masked(thing: Any) -> Iterator[None]:
    """Mask the thing's secrets in every InputError."""
    try:
        yield
    except InputError as error:
        raise InputError(masked(str(error), secrets_in(thing))) from None


def url_secret_spans(url: str) -> Iterator[tuple[int, int]]:
    """Where one URL holds a secret. A password may hold an unescaped @ or /."""
    if found := _USER.search(url):
        if len(found["user"]) > _LONGEST_USER and found["user"].replace("_", "").isalnum():
            yield found.span("user")
        if found["password"]:
            yield found.span("password")
    for pair in _QUERY.finditer(url, found.end() if found else 0):
        if pair["value"] and _is_secret_in_a_query(pair["name"]):
            yield pair.span("value")


def _is_secret_in_a_query(name: str) -> bool:
    return is_secret_name(name) or name.lower().endswith(("sig", "signature"))


@lru_cache(maxsize=4096)
def _matches(name: str, pattern: re.Pattern[str]) -> bool:
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[\W_]+", "_", name).lower().strip("_")
    return bool(pattern.search(words)) and not _ORDINARY_NAME.search(words)


def _secrets(thing: Any, named: bool, depth: int, seen: dict[Any, Any]) -> Iterator[str]:
    """`named` says that the thing is, or is inside, the value of a secret's name."""
    if isinstance(thing, bytes):
        thing = thing.decode(errors="replace")
    if named and could_be_secret(thing):
        yield str(thing)
    if isinstance(thing, str):
        yield from (thing[start:end] for start, end in _evident_spans(thing))
        if re.match(r"[\w+.-]+://", thing):  # all of it is a URL, spaces and quotes included
            yield from (thing[start:end] for start, end in url_secret_spans(thing))
    elif depth and not isinstance(thing, int | float | None) and (id(thing), named) not in seen:
        seen[id(thing), named] = thing  # kept, so that no other object gets its id
        if hasattr(type(thing), "fit"):  # a pipeline's step may well be called "token"
            named = False
        for is_named, part in _parts(thing):
            yield from _secrets(part, named or is_named, depth - 1, seen)


def _parts(thing: Any) -> Iterator[tuple[bool, Any]]:
    """What a thing holds, each part with whether it has a secret's name."""
    if isinstance(thing, list | tuple | set | frozenset):
        for name, part in zip(getattr(thing, "_fields", ()), thing, strict=False):
            yield is_secret_name(name), part
        for flag, part in pairwise(thing):  # a command line
            if isinstance(flag, str) and flag.startswith("--") and "=" not in flag:
                yield is_secret_name(flag), part
        for part in thing:
            yield False, part
            if isinstance(part, list | tuple) and len(part) == 2 and isinstance(part[0], str):
                yield _matches(part[0], _SURE_NAME), part[1]  # a header, as a pair
    elif isinstance(thing, partial):
        yield from [(False, thing.args), (False, thing.keywords)]
    elif not isinstance(thing, type | ModuleType | FunctionType):
        entries = thing if isinstance(thing, Mapping) else getattr(thing, "__dict__", {})
        for name, part in list(entries.items()):
            yield isinstance(name, str) and is_secret_name(name), part


def _evident_spans(text: str) -> Iterator[tuple[int, int]]:
    """Secrets in URLs, settings such as password=... and headers, and tokens of a known form."""
    for url in _URL.finditer(text):
        for start, end in url_secret_spans(url[0]):
            yield url.start() + start, url.start() + end
    position = 0
    while setting := _SETTING.search(text, position):
        position = setting.end("name")  # a value may hold further settings
        value = "quoted" if setting["bare"] is None else "bare"
        is_json = text[position] == '"'
        if setting[value] not in ("", "None", "True", "False") and (
            _matches(setting["name"], _SURE_NAME) or (is_json and is_secret_name(setting["name"]))
        ):
            yield setting.span(value)
    for header in _HEADER.finditer(text):
        if is_secret_name(header["name"]):
            yield header.span("value")
    yield from (token.span() for token in _TOKEN.finditer(text))


def _spellings(secret: str) -> set[str]:
    """The ways in which a repr, a URL or an error may write it."""
    bare = re.sub(r"(?i)^(bearer|basic|token) ", "", secret)
    written = {secret, bare, " ".join(secret.split()), repr(secret)[1:-1], json.dumps(secret)[1:-1]}
    return (written | {quote(secret, safe="", errors="replace"), unquote(secret)}) - {""}


def _spans_of(secret: str, text: str) -> Iterator[tuple[int, int]]:
    if len(secret) < _SHORTEST_INSIDE_A_WORD:
        words = re.finditer(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", text)
        yield from (word.span() for word in words)
        return
    size = min(len(secret), _PIECE)
    pieces = {secret[start : start + size] for start in range(len(secret) - size + 1)}
    for start in range(len(text) - size + 1):
        if text[start : start + size] in pieces:
            yield start, start + size
    for cut in re.finditer(r"\.\.\.", text):
        for length in range(3, size):
            if text.endswith(secret[:length], 0, cut.start()):
                yield cut.start() - length, cut.start()
