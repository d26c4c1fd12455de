"""JSON Lines: one object for each row."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from outsample.core.decoding import read_text
from outsample.core.errors import InputError
from outsample.core.limits import MAX_TABLE_BYTES
from outsample.data.table import RawTable, check_size, column_names, frame_table

_ADVICE = 'Each line holds one row, such as {"age": 31, "churn": "no"}.'


def read_json_lines(path: Path) -> RawTable:
    # Numbers stay text, as in a CSV file, so that a long id keeps its digits.
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, object_pairs_hook=_flat)
    rows, lines = [], []
    names: set[str] = set()
    for line, text in enumerate(read_text(path, MAX_TABLE_BYTES).split("\n"), start=1):
        if not text.strip():
            continue
        try:
            row = decoder.decode(text)
        except InputError as error:
            raise InputError(f"line {line}: {error}") from None
        except (json.JSONDecodeError, RecursionError) as error:
            cause = getattr(error, "msg", "nested too deeply")
            raise InputError(f"line {line} is not JSON ({cause}). {_ADVICE}") from None
        if not isinstance(row, dict):
            raise InputError(f"line {line} is not a JSON object. {_ADVICE}")
        rows.append(row)
        lines.append(line)
        names.update(row)
        check_size(len(rows), len(names))
    if not names:
        raise InputError(f"the file is empty. {_ADVICE}")
    return replace(frame_table(pd.DataFrame(rows, dtype=object)), lines=np.array(lines))


def _flat(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """The keys of an inner object become columns such as "address.town"."""
    cells = list(_cells(pairs))
    row = dict(cells)
    if len(row) < len(cells):
        column_names([name for name, _ in cells])  # raises, with the repeated name
    return row


def _cells(pairs: list[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
    for name, value in pairs:
        if isinstance(value, dict):
            yield from ((f"{name}.{inner}", cell) for inner, cell in value.items())
        else:
            yield name, value
