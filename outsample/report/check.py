"""What `outsample check` prints: how the table was read, its findings, and the fits to come."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from rich.cells import cell_len, set_cell_size

from outsample.data.dataset import ColumnUse
from outsample.data.names import quoted
from outsample.plan import Plan

# Past this many columns, only those that are no plain feature are listed.
_MOST_COLUMNS = 200


def check_summary(plan: Plan) -> dict[str, Any]:
    return {
        "data": asdict(plan.about.data),
        "columns": [asdict(each) for each in plan.whole.columns],
        "findings": [asdict(each) for each in plan.findings],
        "models": list(plan.models),
        "methods": {
            label: {"kind": each.config.kind, "splits": len(each.splits), "fits": each.fits}
            for label, each in plan.methods.items()
        },
        "metrics": [metric.name for metric in plan.metrics],
        "fits": plan.fits,
    }


def check_lines(plan: Plan, width: int) -> Iterator[str]:
    for paragraph in _data(plan):
        yield from textwrap.wrap(paragraph, width)
    yield ""
    yield from _columns(plan.whole.columns)
    yield ""
    yield "Findings" if plan.findings else "No findings."
    for finding in plan.findings:
        text = f"{finding.code}: {finding.message}"
        yield from textwrap.wrap(
            text, width, initial_indent="  ", subsequent_indent="    ", break_on_hyphens=False
        )
    yield ""
    yield f"Models: {', '.join(plan.models)}"
    yield f"Metrics: {', '.join(metric.name for metric in plan.metrics)}"
    for label, method in plan.methods.items():
        yield f"Method {label}: {_count(len(method.splits), 'split')}, {_count(method.fits, 'fit')}"
    yield f"{_count(plan.fits, 'fit')} in all."


def _data(plan: Plan) -> Iterator[str]:
    data = plan.about.data
    yield f"{data.source}: {_count(data.rows, 'row')}, {_count(len(data.features), 'feature')}"
    task: str = data.task
    if data.classes:
        task += f" into {quoted(data.classes)}"
    if data.positive is not None:
        task += f"; {quoted([data.positive])} is positive"
    yield f'Target "{data.target}": {task}'
    if data.group is not None:
        yield f'{_count(data.groups or 0, "group")} by "{data.group}"'
    if data.test_rows:
        yield f"{_count(data.test_rows, 'row')} set aside as the test set"


def _columns(columns: Sequence[ColumnUse]) -> Iterator[str]:
    shown = columns
    if len(columns) > _MOST_COLUMNS:
        shown = [each for each in columns if each.role != "feature"][:_MOST_COLUMNS]
    name_width = min(30, max(6, *(cell_len(each.name) for each in shown)))
    yield f"{'column':{name_width}}  kind      missing  distinct  use"
    for each in shown:
        name = set_cell_size(each.name, max(name_width, cell_len(each.name)))
        use = ": ".join(filter(None, (each.role, each.reason)))
        yield f"{name}  {each.kind:8}  {each.missing:7,}  {each.distinct:8,}  {use}"
    if len(shown) < len(columns):
        yield f"and {len(columns) - len(shown):,} more columns, which --json lists"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
