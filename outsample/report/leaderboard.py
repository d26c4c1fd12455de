"""The short account of a run, for the terminal, MLflow's description and a notebook."""

from dataclasses import replace

from outsample.report import tables, words
from outsample.report.blocks import Answer, Block, Paragraph
from outsample.report.scores import Scores
from outsample.results.result import Result


def leaderboard_blocks(result: Result) -> list[Block]:
    scores = Scores(result.about, result.estimates)
    # To stay short, details go by model or by metric and method, but not both. The report has all.
    alone = len(scores.models) == 1
    metrics = list(result.about.metrics) if alone else [scores.metric]
    splits = result.splits if alone else result.splits[result.splits["method"] == scores.method]
    spread = replace(result, splits=splits[splits["metric"] == scores.metric]).spread
    return [
        Paragraph(words.what_was_read(result.about.data)),
        *tables.estimates(scores),
        Answer(words.answer(scores, result.comparisons, result.findings)),
        *tables.bootstrap_rules(scores, metrics),
        *tables.spread(scores, spread),
        *tables.train_scores(scores, splits, metrics),
        *tables.tuning(scores, result.splits),
        *tables.findings(result.findings),
    ]
