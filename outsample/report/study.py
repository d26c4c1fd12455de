"""A study's result, in words and tables."""

from collections.abc import Iterator

import pandas as pd

from outsample.core.text import NO_VALUE, count, number_format
from outsample.metrics.catalog import metric_named
from outsample.report.blocks import Answer, Block, Heading, Paragraph, Remark, Table
from outsample.study.trials import StudyResult


def study_blocks(result: StudyResult) -> Iterator[Block]:
    about, study = result.about, result.about.config["study"]
    yield Paragraph(
        f"{about.data.source}: {count(study['repeats'], 'sample')} of {study['sample_size']:,} "
        f"rows out of {result.table_rows:,}. The truth for each is its model's score on the rest."
    )
    for (model, metric), rows in result.summary.groupby(["model", "metric"], sort=False):
        yield Heading(f"{model}: {metric}")
        yield from _section(result, rows, has_unit=metric_named(metric).scale == "error")
    yield Remark(
        "bias is the mean of estimate - truth, sd the estimate's spread between samples, and rmse "
        "its typical distance from the truth. covers is how often the 95% interval held the truth."
    )


def _section(result: StudyResult, rows: pd.DataFrame, has_unit: bool) -> Iterator[Block]:
    methods, repeats = result.about.methods, result.about.config["study"]["repeats"]
    names = [
        f"{method} {rule}" if methods[method].traits.with_replacement else method
        for method, rule in zip(rows["method"], rows["rule"], strict=True)
    ]
    rows = rows.assign(name=names).dropna(subset=["bias", "sd"]).sort_values("rmse")
    if rows.empty:
        yield Paragraph("No figures: the fits failed, or the metric is undefined on these samples.")
        return
    show = number_format(rows["rmse"] * 10, has_unit)
    yield Table(
        ["method", "bias", "sd", "rmse", "covers", "fits"],
        [
            [
                f"{row.name} ({row.samples} of {repeats})" if row.samples < repeats else row.name,
                f"+{show(row.bias)}" if row.bias > 0 else show(row.bias),
                show(row.sd),
                show(row.rmse),
                NO_VALUE if pd.isna(row.coverage) else f"{row.coverage:.0%}",
                f"{row.fits:,}",
            ]
            for row in rows.itertuples()
        ],
    )
    closest, least_biased, least_variable = (
        rows.loc[rows[column].abs().idxmin()] for column in ("rmse", "bias", "sd")
    )
    yield Answer(
        [
            f"Closest to the truth, which averages {show(closest['truth'])}: {closest['name']}.",
            f"Least biased: {least_biased['name']}, but biases within "
            f"{show(2 * least_biased['bias_se'])} of zero are noise.",
            f"Least variable: {least_variable['name']}, with a bias of "
            f"{show(least_variable['bias'])}.",
        ]
    )
