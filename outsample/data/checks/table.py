"""All findings that follow from the table alone, leaks first."""

from collections.abc import Iterator, Mapping

from outsample.core.finding import Finding
from outsample.data.checks.dependence import copy_findings, date_findings, repeated_id_findings
from outsample.data.checks.leaks import leak_findings
from outsample.data.checks.reading import (
    incomplete_row_findings,
    left_out_findings,
    missing_code_findings,
    spelling_findings,
)
from outsample.data.checks.second_file import second_file_findings
from outsample.data.columns import Column
from outsample.data.copies import Copies
from outsample.data.dataset import Dataset
from outsample.data.grouping import Grouping
from outsample.data.identifiers import Unusable
from outsample.data.roles import Roles


def table_findings(
    dataset: Dataset,
    columns: Mapping[str, Column],
    roles: Roles,
    left_out: Mapping[str, Unusable],
    copies: Copies,
    grouping: Grouping,
    rows_without_target: int,
) -> Iterator[Finding]:
    target, features = columns[roles.target], [columns[name] for name in dataset.features]
    # A group is known in advance, however much it says about the target.
    suspects = [each for each in features if each.name != roles.panel]
    yield from leak_findings(suspects, target, dataset.y, bool(dataset.classes))
    yield from copy_findings(copies, dataset.groups, dataset.test_rows)
    yield from repeated_id_findings(grouping)
    if roles.time is None:
        # Leaving out a date does not make the rows independent.
        yield from date_findings([each for each in columns.values() if each is not target])
    yield from second_file_findings([target, *features], dataset.test_rows, roles.time is not None)
    yield from missing_code_findings([target, *features])
    yield from incomplete_row_findings(roles.target, rows_without_target, grouping)
    yield from spelling_findings([target, *features])
    ordering_only = not roles.features and roles.time not in dataset.features
    yield from left_out_findings(left_out, roles.time if ordering_only else None)
