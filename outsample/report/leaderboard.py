"""The short account of a run, for the terminal, MLflow's description and a notebook."""

from typing import TYPE_CHECKING

from outsample.report import tables, words
from outsample.report.blocks import Block, Paragraph
from outsample.report.scores import Scores

if TYPE_CHECKING:
    from outsample.result import Result


def leaderboard_blocks(result: "Result") -> list[Block]:
    scores = Scores(result.about, result.estimates)
    lead = [scores.metric]
    detailed = list(result.about.metrics) if len(scores.models) == 1 else lead
    return [
        Paragraph(words.what_was_read(result.about.data)),
        *tables.estimates(scores),
        Paragraph(" ".join(words.answer(scores, result.comparisons))),
        *tables.bootstrap_rules(scores, detailed),
        *tables.spread(scores, result.spread, lead),
        *tables.train_scores(scores, result.splits, detailed),
        *tables.tuning(scores, result.splits),
        *tables.findings(result.findings),
    ]
