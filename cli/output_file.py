"""An option that names a file to write."""

from argparse import ArgumentTypeError
from collections.abc import Callable
from pathlib import Path

from outsample.core.paths import typed_path


def output_file(*suffixes: str) -> Callable[[str], Path]:
    """An argparse type. It checks the suffix, so that a typo cannot overwrite a table or config."""

    def parse(name: str) -> Path:
        path = typed_path(name)
        if path.suffix.lower() not in suffixes:
            raise ArgumentTypeError(f"give a file name that ends in {' or '.join(suffixes)}")
        if not path.parent.is_dir():
            raise ArgumentTypeError(f"there is no folder {path.parent}; create it first")
        return path

    return parse
