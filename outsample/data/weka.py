"""ARFF, the format of Weka and OpenML."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import arff

from outsample.core.decoding import read_text
from outsample.core.errors import InputError
from outsample.core.limits import MAX_TABLE_BYTES
from outsample.data.grid import Row, named_table
from outsample.data.table import RawTable, column_names

_QUOTED = r"""'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+\""""
_ATTRIBUTE = re.compile(rf"\s*@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
_LEVEL = rf"\s*+(?:{_QUOTED}|[^\s,'\"{{}}]++)\s*+"
_LEVELS = re.compile(rf"\{{{_LEVEL}(?:,{_LEVEL})*+\}}")
_PLAIN_TYPE = re.compile(r"(?:numeric|real|integer|string|date)\b|\{", re.IGNORECASE)
_ADVICE = "Correct it, or export the table as CSV."


def read_arff(path: Path) -> RawTable:
    lines = enumerate(read_text(path, MAX_TABLE_BYTES).split("\n"), start=1)
    names, types = _attributes(lines)
    table = named_table(names, _rows(lines, types))
    nominal = (name for name, its in zip(column_names(names), types, strict=True) if its[0] == "{")
    return replace(table, separator=",", categorical=frozenset(nominal))


def _attributes(lines: Iterator[tuple[int, str]]) -> tuple[list[str], list[str]]:
    """The names and types that are declared above @data."""
    names: list[str] = []
    types: list[str] = []
    for line, text in lines:
        start = text.lstrip().lower()
        if start.startswith("@data") and names:
            return names, types
        if not start or start.startswith(("%", "@relation")):
            continue
        found = _ATTRIBUTE.match(text)
        if not (found and _PLAIN_TYPE.match(found[2])):
            raise InputError(
                f"line {line} declares no numeric, nominal, string or date attribute. {_ADVICE}"
            )
        is_quoted = found[1][0] in "'\""
        names.append(re.sub(r"\\(.)", r"\1", found[1][1:-1]) if is_quoted else found[1])
        types.append(found[2])
    raise InputError(f"an ARFF file has @attribute lines and then @data, but not this. {_ADVICE}")


def _rows(lines: Iterator[tuple[int, str]], types: list[str]) -> Iterator[Row]:
    line = 0

    def simplified() -> Iterator[str]:
        # The library knows no dates, and cuts the decimals off an "integer", which Weka keeps.
        # So all is read as text. Levels stay, as a sparse row leaves out the first of them.
        nonlocal line
        yield "@relation table"
        for index, declared in enumerate(types):
            levels = _LEVELS.match(declared)
            yield f"@attribute a{index} {levels[0] if levels else 'string'}"
        yield "@data"
        for line, text in lines:  # noqa: B007
            yield text

    try:
        for cells in arff.load(simplified(), return_type=arff.DENSE_GEN)["data"]:
            yield line, ["" if cell is None else cell for cell in cells]
    except (arff.ArffException, ValueError):
        raise InputError(
            f"line {line} should hold {len(types)} values, each as its @attribute declares it. "
            f"{_ADVICE}"
        ) from None
