"""Stored runs side by side: paired where data and splits match, and apart where they do not."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import pandas as pd

from outsample.core.finding import LEAKS
from outsample.core.text import short_id
from outsample.estimates.measurements import own_rows
from outsample.report import tables, words
from outsample.report.answer import first_screen
from outsample.report.blocks import Block, Heading, Paragraph, Remark, Terms
from outsample.report.scores import Scores
from outsample.results.merging import Side, matching, merged
from outsample.results.result import Result, records

Choice = tuple[Result, Sequence[str]]  # a stored result, and the models to take from it


@dataclass(frozen=True)
class Comparison:
    runs: list[Result]
    boards: list[Result]  # one for each set of splits
    unpaired: list[str]  # why two runs have no paired test

    def to_dict(self) -> dict[str, Any]:
        return {
            "estimates": [row for each in self.boards for row in records(each.estimates)],
            "comparisons": [row for each in self.boards for row in records(each.comparisons)],
            "unpaired": self.unpaired,
        }

    def blocks(self) -> Iterator[Block]:
        yield Heading("Runs")
        yield Terms([(_name(run), words.what_was_run_on(run.about)) for run in self.runs])
        for board in self.boards:
            scores = Scores(board)
            if len(scores.ranking) > 1:
                yield from first_screen(board, scores)
            yield from tables.estimates(scores)
            if len(board.comparisons):  # a test set ranks nothing, but its models are paired
                yield from tables.differences(scores, board.comparisons, [scores.metric])
                yield Remark(words.PAIRING)
        yield from map(Paragraph, self.unpaired)
        findings = pd.concat([run.findings for run in self.runs]).drop_duplicates()
        yield from tables.findings(findings[findings["code"].isin(LEAKS)])


def compare(choices: Sequence[Choice]) -> Comparison:
    sides = [
        Side(result, method, {model: f"{model} @{_name(result)}" for model in models})
        for result, chosen in choices
        for method, summary in result.about.methods.items()
        if (models := [m for m in chosen if len(own_rows(result.estimates, m, method))])
    ]
    boards, paired = [], set()
    for group in matching(sides):
        if board := merged(group):
            boards.append(board)
            paired |= set(combinations([side.result.run_id for side in group], 2))
        else:
            boards += filter(None, (merged([side]) for side in group))
    runs = [result for result, _ in choices]
    unpaired = [
        f"No paired test of {_name(a)} and {_name(b)}: {_why_not(a, b)}"
        for a, b in combinations(runs, 2)
        if (a.run_id, b.run_id) not in paired
    ]
    return Comparison(runs, boards, unpaired)


def _why_not(a: Result, b: Result) -> str:
    targets = [{Side(each, method, {}).targets for method in each.about.methods} for each in (a, b)]
    if targets[0].isdisjoint(targets[1]):
        return "their data differ in rows, target, groups or weights. Put the models in one config."
    splits = [{Side(each, method, {}).key for method in each.about.methods} for each in (a, b)]
    if splits[0].isdisjoint(splits[1]):
        return "their splits differ. Give both the same method and seed."
    return "no metric is in every run. Give them the same metrics."


def _name(result: Result) -> str:
    return short_id(result.run_id or "")
