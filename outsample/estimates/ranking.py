"""Which model is best."""

from typing import TYPE_CHECKING

import pandas as pd

from outsample.metrics.catalog import metric_named

if TYPE_CHECKING:
    from outsample.results.metadata import RunMetadata


def too_many_failed(failed: int, splits: int) -> bool:
    """Past a tenth, the splits that are left are no longer a fair sample."""
    return failed * 10 > splits


def ranking_method(about: "RunMetadata") -> str | None:
    """The first method that holds rows out."""
    ranks = (label for label, m in about.methods.items() if m.kind not in ("apparent", "test"))
    return next(ranks, None)


def ranking_values(
    about: "RunMetadata", estimates: pd.DataFrame, method: str | None
) -> tuple[str, dict[str, float]]:
    """The first metric that any model has a value for under the method, and those values."""
    names = ("model", "method", "metric", "headline", "value")
    values: dict[str, dict[str, float]] = {name: {} for name in about.metrics}
    for model, row_method, metric, headline, value in zip(
        *(estimates[name].tolist() for name in names), strict=True
    ):
        if headline and row_method == method and pd.notna(value):
            values[metric][model] = value
    return max(values.items(), key=lambda item: bool(item[1]))


def ranked_models(about: "RunMetadata", estimates: pd.DataFrame) -> list[str]:
    """Best first. Ties keep their order."""
    name, values = ranking_values(about, estimates, ranking_method(about))
    # Rounded, so that equal figures that were summed in another order still tie.
    merit = {model: float(f"{metric_named(name).merit(v):.12g}") for model, v in values.items()}
    return sorted((model for model in about.models if model in merit), key=lambda m: -merit[m])
