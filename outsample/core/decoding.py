"""From a file to its text."""

import gzip
import zlib
from pathlib import Path

from charset_normalizer import from_bytes

from outsample.core.errors import InputError

# With every code page on offer, a Western file with few accents is taken for another script.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]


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
    match = from_bytes(content, cp_isolation=ENCODINGS, threshold=10).best()
    if match is None:
        raise InputError("this is not UTF-8, UTF-16 or Windows text. Save it as UTF-8.")
    return str(match).replace("\r\n", "\n").replace("\r", "\n")
