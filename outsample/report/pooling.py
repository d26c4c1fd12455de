"""Why a figure over all held-out rows and the mean of the splits' own figures can disagree."""

from collections.abc import Iterator

from outsample.metrics.catalog import metric_named
from outsample.metrics.metric import Metric
from outsample.report.scores import Scores

# They disagree from this difference on; for a metric with a unit, from this share of the figure.
_DISAGREE = 0.03


def pooling_notes(scores: Scores) -> Iterator[str]:
    """For the leading model, under the method that ranks."""
    if scores.leader is None:
        return
    means = {row.metric: row.value for row in scores.under_rule("mean", scores.leader)}
    for row in scores.under_rule("pooled", scores.leader):
        metric, show = metric_named(row.metric), scores.formats[row.metric]
        limit = _DISAGREE * (row.value if metric.scale == "error" else 1)
        if abs(row.value - means.get(row.metric, row.value)) > limit:
            yield (
                f"The {row.metric} of {row.model} is {show(row.value)} over all held-out rows, but "
                f"{show(means[row.metric])} as a mean of splits: {_why(metric)}."
            )


def _why(metric: Metric) -> str:
    if metric.name == "r2":
        return "a single split is judged against its own mean, a harder rival than the overall one"
    if metric.name in ("rmse", "rmsle"):
        return "pooling squares the errors across splits, so the worst splits count for more"
    if metric.needs == "ranking":
        return "pooling ranks the predictions of different fits against each other"
    if metric.per_row:
        return "the splits differ in size, and the mean counts a small one as much as a large one"
    return "within one split it is a ratio of few rows, and the mean of ratios is not their total's"
