"""The summary of a run, for the terminal, MLflow's description and a notebook."""

from dataclasses import replace

from outsample.report import analysis_tables, tables, words
from outsample.report.answer import first_screen
from outsample.report.blocks import Block, Paragraph
from outsample.report.scores import Scores
from outsample.results.result import Result


def leaderboard_blocks(result: Result) -> list[Block]:
    scores = Scores(result)
    # To stay short, several models get details only for the ranking metric and method. The HTML
    # report has them all.
    one_model = len(scores.models) == 1
    metrics = list(result.about.metrics) if one_model else [scores.metric]
    splits = result.splits if one_model else result.splits[result.splits["method"] == scores.method]
    spread = replace(result, splits=splits[splits["metric"] == scores.metric]).spread
    return [
        *first_screen(result, scores),
        Paragraph(words.what_was_run_on(result.about)),
        *tables.estimates(scores),
        *tables.against_reference(scores, result.comparisons),
        *tables.bootstrap_rules(scores, metrics),
        *tables.spread(scores, spread),
        *tables.train_scores(scores, splits, metrics),
        *tables.tuning(scores, result.splits),
        *analysis_tables.in_short(result, scores),
        *tables.findings(result.findings),
    ]
