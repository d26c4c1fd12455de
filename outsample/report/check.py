"""What `outsample check` prints: how the table was read, its findings, and the fits to come."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any

import pandas as pd

from outsample.core.text import count, listed
from outsample.data.dataset import ColumnUse
from outsample.fitting.findings import planned_findings
from outsample.fitting.plan import Plan
from outsample.models.model import Model
from outsample.report import tables
from outsample.report.blocks import Block, Cell, Heading, Number, Paragraph, Remark, Table
from outsample.report.words import method_title, what_was_read
from outsample.results.metadata import describe_plan
from outsample.splits.derived import INNER_FOLDS

# Past this many columns, only those that are no plain feature are listed.
_MOST_COLUMNS = 200
_LONG_SEARCH = 1_000  # fits


def check_summary(plan: Plan) -> dict[str, Any]:
    return {
        "data": asdict(describe_plan(plan).data),
        "columns": [asdict(each) for each in plan.whole.columns],
        "findings": [asdict(each) for each in planned_findings(plan)],
        "models": list(plan.models),
        "searches": {
            name: {"candidates": len(model.candidates), "fits": _search_fits(plan, model)}
            for name, model in plan.models.items()
            if model.candidates
        },
        "methods": {
            name: {
                "kind": each.config.kind,
                "splits": len(each.splits),
                "fits": plan.fits_under(each),
            }
            for name, each in plan.methods.items()
        },
        "metrics": [metric.name for metric in plan.metrics],
        "fits": plan.fits,
    }


def check_blocks(plan: Plan) -> Iterator[Block]:
    about = describe_plan(plan)
    yield Paragraph(what_was_read(about.data))
    yield Heading("Columns")
    yield from _columns(plan.whole.columns)
    yield from tables.findings(pd.DataFrame(list(planned_findings(plan))))
    stops = any(each.splits.stops_early for each in plan.methods.values())
    most = "at most " if stops or any(model.races for model in plan.models.values()) else ""
    yield Heading(f"{most}{count(plan.fits, 'fit')} in all".capitalize())
    metrics = [metric.name for metric in plan.metrics]
    yield Paragraph(f"Models: {listed(list(plan.models))}. Metrics: {listed(metrics)}.")
    for name, method in about.methods.items():
        fits = plan.fits_under(plan.method(name))
        yield Paragraph(f"{method_title(name, method)}: {most}{count(fits, 'fit')}.")
    for model in plan.models.values():
        if model.candidates:
            yield Paragraph(_search(plan, model))


def _search(plan: Plan, model: Model) -> str:
    candidates, fits = count(len(model.candidates), "candidate"), _search_fits(plan, model)
    if model.races:
        return f"{model.name} races {candidates}: at most {fits:,} fits under all methods."
    text = (
        f"{model.name} tries {candidates} on {INNER_FOLDS} inner folds and refits the best: "
        f"{model.fits:,} fits for each split, and {fits:,} under all methods."
    )
    if fits > _LONG_SEARCH and not model.quick:
        raced = replace(model, config=model.config.model_copy(update={"search": "race"}))
        text += (
            f" With search: race it takes at most {_search_fits(plan, raced):,}, and fewer as poor "
            "candidates are dropped."
        )
    return text


def _search_fits(plan: Plan, model: Model) -> int:
    return sum(method.fits(model) for method in plan.with_test.values())


def _columns(columns: Sequence[ColumnUse]) -> Iterator[Block]:
    shown = columns
    if len(columns) > _MOST_COLUMNS:
        shown = [each for each in columns if each.role != "feature"][:_MOST_COLUMNS]
    rows: list[list[Cell]] = [
        [
            each.name,
            each.kind,
            Number(f"{each.missing:,}"),
            Number(f"{each.distinct:,}"),
            each.role,
            each.reason.removeprefix("it is ").removeprefix("it holds "),
        ]
        for each in shown
    ]
    yield Table(["column", "kind", "missing", "distinct", "use", ""], rows)
    if len(shown) < len(columns):
        yield Remark(f"--json lists the other {count(len(columns) - len(shown), 'column')} too.")
