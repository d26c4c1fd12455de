"""From a file to its text."""

import gzip
import logging
import zlib
from pathlib import Path

from bs4 import UnicodeDammit

from outsample.core.errors import InputError

# Tried in this order, unless a byte-order mark names the encoding.
_UNMARKED = ["utf-8", "windows-1252"]
_READ = (*_UNMARKED, "utf-16le", "utf-16be", "utf-32le", "utf-32be")

# It warns of every empty or binary file, for which there is a clearer error.
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)


def read_text(path: Path, max_bytes: int) -> str:
    """The text of a plain or gzipped file, with every line ending in a line feed."""
    too_large = InputError(
        f"the file is larger than the limit of {max_bytes:,} bytes. Use a smaller one."
    )
    try:
        if path.stat().st_size > max_bytes:
            raise too_large
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            content = file.read(max_bytes + 1)
    except FileNotFoundError:
        raise InputError("no such file. Check the path.") from None
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot be read ({cause}). Check the file, or save it again.") from None
    if len(content) > max_bytes:
        raise too_large
    decoded = UnicodeDammit(content, user_encodings=_UNMARKED)
    text = decoded.unicode_markup or ""
    # Any other encoding is the library's guess, which would garble labels without a word.
    if text and (decoded.original_encoding not in _READ or decoded.contains_replacement_characters):
        raise InputError("this is not UTF-8, UTF-16 or Windows text. Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")
