"""The report: what it shows, and in which order. A section with nothing to show is left out."""

from outsample.report import analysis_tables, held_out, split_counts, tables, words
from outsample.report.answer import first_screen
from outsample.report.blocks import Block, Paragraph, Remark, Terms
from outsample.report.html import Charts, Part, document
from outsample.report.paper import methods_paragraph
from outsample.report.plots import plots_for
from outsample.report.reproduction import reproduction, stamp
from outsample.report.scores import Scores
from outsample.results.environment import current_environment
from outsample.results.result import Result

_SPREAD = "How the values of single splits vary. This is no confidence interval for the estimate."
_SETTLING = (
    "A line that has gone flat needs no more repeats. Repeats remove the luck of the split, not "
    "the uncertainty that comes from a small table."
)
_RULES = Terms(
    [
        ("simple", "each round's model on all rows, those it trained on included: optimistic"),
        ("oob", "each round's model on the rows that it did not draw"),
        ("loo_boot", "each row's mean over the rounds that left it out: a little pessimistic"),
        ("b632", "0.632 of loo_boot and 0.368 of the training score"),
        ("b632plus", "b632, moved toward loo_boot as far as the model overfits"),
        ("optimism", "the training score, less the optimism seen in the rounds"),
    ]
)


def report_page(result: Result) -> str:
    scores = Scores(result)
    environment = result.environment or current_environment(result.about)
    metrics, plots = list(result.about.metrics), plots_for(scores)
    other_metrics = [name for name in metrics if name != scores.metric]

    def charts(*names: str) -> list[Part]:
        found = [each for name in names if name in plots for each in plots[name](result, scores)]
        return [Charts(found)] if found else []

    def explained(note: Block, *parts: Part) -> list[Part]:
        return [note, *parts] if parts else []

    sections: dict[str, list[Part]] = {
        "Estimates": [
            *tables.estimates(scores),
            *charts("estimates"),
            *tables.train_scores(scores, result.splits, metrics),
            *tables.tuning(scores, result.splits),
        ],
        "Score by period": charts("periods"),
        "Subgroups": [*charts("subgroups"), *analysis_tables.subgroups(result.subgroups, scores)],
        "Importance": [
            *charts("importance"),
            *analysis_tables.importance(result.importance, scores, 50),
        ],
        "Coefficients": [
            *charts("coefficients"),
            *analysis_tables.coefficients(result.coefficients, scores, 300),
        ],
        "More rows": [
            *charts("learning_curve"),
            *analysis_tables.learning_curve(result.learning_curve, scores),
        ],
        "Chance": [*charts("chance"), *analysis_tables.chance(result.chance, scores)],
        "Spread over splits": explained(
            Paragraph(_SPREAD), *charts("spread"), *tables.spread(scores, result.spread)
        ),
        "Paired differences": explained(
            Paragraph(words.PAIRING),
            *charts("differences"),
            *tables.differences(scores, result.comparisons, [scores.metric]),
            *tables.differences(scores, result.comparisons, other_metrics),
        ),
        "How the estimate settles": explained(Paragraph(_SETTLING), *charts("settling")),
        "Bootstrap rules": explained(
            _RULES, *charts("rules"), *tables.bootstrap_rules(scores, metrics)
        ),
    }
    if scores.ranking:
        sections["Held-out predictions"] = [
            held_out.introduction(result, scores),
            *charts("confusion", "roc", "calibration", "decision", "residuals"),
        ]
        worst = "Rows most often wrong" if result.about.data.classes else "Rows furthest off"
        sections[worst] = [*held_out.worst_rows(result, scores)]
    sections["What the splits held"] = [
        *charts("classes", "tested"),
        *split_counts.class_table(result, scores),
        *split_counts.tested_table(result, scores),
    ]
    sections["Findings"] = [b for b in tables.findings(result.findings) if isinstance(b, Terms)]
    sections["Methods"] = [Paragraph(methods_paragraph(result, scores, environment.versions))]
    sections["How to reproduce"] = [*reproduction(result, environment)]
    return document(
        result.about.name,
        [
            Remark(stamp(result, environment)),
            *first_screen(result, scores),
            Remark(words.what_was_run_on(result.about)),
        ],
        {title: parts for title, parts in sections.items() if parts},
    )
