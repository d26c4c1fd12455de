"""From a file to its text."""

import logging
from pathlib import Path

from bs4 import UnicodeDammit

from outsample.core.errors import InputError, reading
from outsample.core.limits import check_bytes

# Tried in this order, unless a byte-order mark names the encoding.
_UNMARKED = ["utf-8", "windows-1252"]
_READ = (*_UNMARKED, "utf-16le", "utf-16be", "utf-32le", "utf-32be")

# It warns of every empty or binary file, for which there is a clearer error.
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)


def read_text(path: Path, max_bytes: int) -> str:
    """The text of a file, with every line ending in a line feed."""
    with reading():
        check_bytes(path.stat().st_size, max_bytes)
        with path.open("rb") as file:
            content = file.read(max_bytes + 1)
    check_bytes(len(content), max_bytes)  # a pipe has no size beforehand
    decoded = UnicodeDammit(content, user_encodings=_UNMARKED)
    text = decoded.unicode_markup or ""
    # Any other encoding is the library's guess, which would garble labels without a word.
    if text and (decoded.original_encoding not in _READ or decoded.contains_replacement_characters):
        raise InputError("this is not UTF-8, UTF-16 or Windows text. Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")
