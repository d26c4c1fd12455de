"""Which model is best."""

from typing import TYPE_CHECKING

import pandas as pd

from outsample.metrics.catalog import metric_named

if TYPE_CHECKING:
    from outsample.about import About


def too_many_failed(failed: int, splits: int) -> bool:
    """Past a tenth, the splits that are left are no longer a fair sample."""
    return failed * 10 > splits


def ranking_method(about: "About") -> str | None:
    """The first method that holds rows out."""
    ranks = (label for label, m in about.methods.items() if m.kind not in ("apparent", "test"))
    return next(ranks, None)


def ranked_models(about: "About", estimates: pd.DataFrame) -> list[str]:
    """Best first, by the first metric that any model has a value for. Ties keep their order."""
    columns = (
        estimates[name].tolist() for name in ("model", "method", "metric", "headline", "value")
    )
    method = ranking_method(about)
    values: dict[str, dict[str, float]] = {name: {} for name in about.metrics}
    for model, row_method, metric, headline, value in zip(*columns, strict=True):
        if headline and row_method == method and pd.notna(value):
            values[metric][model] = metric_named(metric).merit(value)
    merit = next(filter(None, values.values()), {})
    # Rounded, so that equal figures that were summed in another order still tie.
    return sorted((m for m in about.models if m in merit), key=lambda m: -float(f"{merit[m]:.12g}"))
