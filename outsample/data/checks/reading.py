"""Findings on how the table was read."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from outsample.core.finding import Finding
from outsample.data.columns import Column
from outsample.data.grouping import Grouping
from outsample.data.identifiers import Unusable
from outsample.data.names import quoted


def left_out_findings(unusable: Mapping[str, Unusable], time: str | None) -> Iterator[Finding]:
    """`time` is the time column, if it is no feature."""
    advice = "data.features overrides this."
    by_reason = defaultdict(list)
    for name, why in unusable.items():
        by_reason[str(why)].append(name)
    if time is not None:
        by_reason["it only puts the rows in order"].append(time)
    for reason, names in by_reason.items():
        # A wide table can have thousands of constant columns.
        if len(names) > 3:
            subjects = {names[0]: f"Each of {quoted(names)}"}
        else:
            subjects = {name: quoted([name]) for name in names}
        for name, subject in subjects.items():
            yield Finding("column_left_out", f"{subject} is left out: {reason}. {advice}", name)


def incomplete_row_findings(target: str, dropped: int, grouping: Grouping) -> Iterator[Finding]:
    if dropped:
        yield Finding(
            "rows_without_target", f'Rows left out for having no "{target}": {dropped:,}.', target
        )
    group = grouping.column
    if group is not None and group.missing:
        treatment = "They may belong together, so they form one group."
        if grouping.inferred is not None:
            treatment = "Each is a group of its own. With data.group set, they form one group."
        yield Finding(
            "rows_without_group",
            f'Rows with no "{group.name}": {group.missing:,}. {treatment}',
            group.name,
        )


def spelling_findings(columns: Sequence[Column]) -> Iterator[Finding]:
    for column in columns:
        if column.respelled:
            yield Finding(
                "labels_merged",
                f'In "{column.name}", {quoted(column.respelled)} joined a label that differs only '
                "in case or spacing. If case matters, list the column under data.categorical.",
                column.name,
            )


def missing_code_findings(columns: Sequence[Column]) -> Iterator[Finding]:
    by_code = defaultdict(list)
    for column in columns:
        if column.kind == "number" and (code := _missing_code(column)):
            by_code[code].append(column.name)
    for code, names in by_code.items():
        yield Finding(
            "missing_code",
            f"{code} stands far from the other values of {quoted(names)}, as a code for missing "
            f"would. If it is one, set data.missing: [{code}] (--missing={code}).",
            names[0],
        )


def _missing_code(column: Column) -> str | None:
    """A recurring negative whole number or row of nines, with a gap between it and the rest."""
    if column.distinct < 4:
        return None
    values = column.values
    low, high = np.nanmin(values), np.nanmax(values)
    if low < 0 and (low % 1 == 0 or _nines(-low)) and (count := np.sum(values == low)) > 1:
        rest = values[values > low]
        gap = rest.min() - low
        # -1 lies next to the counts that it is used with, so only its frequency marks it.
        odd = (
            gap > 5 * np.ptp(rest) / column.distinct or count > 5 * np.sum(rest == rest.min()) > 10
        )
        if gap > np.ptp(rest) or (rest.min() >= 0 and odd):
            return f"{low:.15g}"
    if _nines(high) and np.sum(values == high) > 1:
        rest = values[values < high]
        if high - rest.max() > np.ptp(rest) / 2:
            return f"{high:.15g}"
    return None


def _nines(number: float) -> bool:
    return bool(re.fullmatch(r"99+(\.9+)?", f"{number:.15g}"))
